package coder

import (
	"slices"

	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// shellRule judges a command. In every mode but unbound, one that would run outside
// the sandbox or take off a lock needs a yes.
func (c *Coder) shellRule(r tool.Request) tool.Decision {
	var args tool.BashArgs
	if err := jsonx.Unmarshal(r.Args, &args); err != nil {
		return tool.Refuse(err.Error())
	}
	const outside = "Run this command OUTSIDE the sandbox, with all your rights? "
	p := c.Permissions()
	markers := redact.Markers(args.Command)
	switch {
	case p.Shell == mode.Deny:
		return c.refuseByMode("running commands")
	case len(markers) > 0:
		return refuseMarker(markers[0])
	case p.Unbound:
		return c.decide(p.Shell, "running commands", "Run this command, with no sandbox?")
	case args.LeaveSandbox != "":
		return tool.Ask(outside + "The model's reason: " + args.LeaveSandbox)
	case c.sandboxProblem() != nil:
		c.warnOfSandbox.Do(func() { c.warn(c.sandboxProblem()) })
		return tool.Ask(outside + "There is no sandbox here; `astralis doctor` says why.")
	case len(args.Unlock) > 0:
		return tool.Ask(args.UnlockQuestion())
	case p.Shell == mode.AskFirst && c.isAllowed(args.Command):
		return tool.Allow()
	}
	return c.decide(p.Shell, "running commands", "Run this command in the sandbox?")
}

// AllowCommand lets exactly this command run unasked in the sandbox, from now on
// and in the user's settings.
func (c *Coder) AllowCommand(command string) error {
	c.mu.Lock()
	c.allowedCommands = append(c.allowedCommands, command)
	c.mu.Unlock()
	return settings.Update(func(s *settings.Settings) error {
		if !slices.Contains(s.AllowCommands, command) {
			s.AllowCommands = append(s.AllowCommands, command)
		}
		return nil
	})
}

// SandboxedCommand returns the command that a question is about, if it would run in the
// sandbox with every lock in place. Only such a one is let through by AllowCommand,
// or by mode sandboxed.
func (c *Coder) SandboxedCommand(q journal.Question) (command string) {
	args, sandboxed := c.sandboxedArgs(q.Tool, q.Args)
	if !sandboxed || len(args.Unlock) > 0 {
		return ""
	}
	return args.Command
}

// sandboxedArgs returns the arguments of a call, if it is a command, and whether it would run in the sandbox.
func (c *Coder) sandboxedArgs(name string, raw []byte) (args tool.BashArgs, sandboxed bool) {
	isCommand := tool.KindOf(name) == tool.KindExecute && jsonx.Unmarshal(raw, &args) == nil
	return args, isCommand && args.LeaveSandbox == "" && !c.hasNoSandbox()
}

// isAllowed reports whether the user has allowed a command, or each one of a chain.
func (c *Coder) isAllowed(command string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	// An allowed command with quotes or the like counts only as a whole, and not in a chain.
	simple := slices.DeleteFunc(slices.Clone(c.allowedCommands), func(one string) bool { return !isMadeOf(one, one) })
	return slices.Contains(c.allowedCommands, command) || isMadeOf(command, simple...)
}

// isMadeOf reports whether a [tool.CommandRule] for the given commands admits command.
func isMadeOf(command string, commands ...string) bool {
	policy := tool.Policy{"bash": tool.CommandRule{Commands: commands}}
	return policy.Check("bash", tool.BashArgs{Command: command}) == nil
}
