package coder

import (
	"slices"

	"github.com/astralis-go/astralis/internal/agent/mode"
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
	case p.Shell == mode.Inspect:
		return c.inspectRule(args)
	case p.Unbound:
		return c.decide(p.Shell, "running commands", "Run this command, with no sandbox?")
	case args.LeaveSandbox != "" && c.opts.Origin != "":
		return tool.Refuse(staysInSandbox)
	case args.LeaveSandbox != "":
		return tool.Ask(outside + "The model's reason: " + args.LeaveSandbox)
	case c.sandboxProblem() != nil:
		c.warnOfSandbox.Do(func() { c.warn(c.sandboxProblem()) })
		return tool.Ask(outside + "There is no sandbox here; `astralis doctor` says why.")
	case slices.ContainsFunc(args.Unlock, c.isProtected):
		return refuseProtected()
	case len(c.withoutDotGit(args).Unlock) > 0:
		return tool.Ask(c.withoutDotGit(args).UnlockQuestion())
	case p.Shell == mode.AskFirst && c.isAllowed(args.Command):
		return tool.Allow()
	}
	return c.decide(p.Shell, "running commands", "Run this command in the sandbox?")
}

// SandboxedCommand returns the command that a question is about, if it would run in the
// sandbox with every lock in place. Only such a one is let through by a rule,
// or by mode sandboxed.
func (c *Coder) SandboxedCommand(q journal.Question) (command string) {
	args, sandboxed := c.sandboxedArgs(q.Tool, q.Args)
	if !sandboxed || len(args.Unlock) > 0 {
		return ""
	}
	return args.Command
}

// sandboxedArgs returns the arguments of a call, if it is a command, and whether it
// would run in the sandbox. Only locks are left in Unlock.
func (c *Coder) sandboxedArgs(name string, raw []byte) (args tool.BashArgs, sandboxed bool) {
	isCommand := tool.KindOf(name) == tool.KindExecute && jsonx.Unmarshal(raw, &args) == nil
	return c.withoutDotGit(args), isCommand && args.LeaveSandbox == "" && !c.hasNoSandbox()
}
