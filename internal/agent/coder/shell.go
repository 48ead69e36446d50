package coder

import (
	"os"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

// SandboxConfig returns the sandbox that the settings ask for.
func SandboxConfig(workspace string, s settings.Sandbox) sandbox.Config {
	c := sandbox.Config{Workspace: workspace, Network: s.Network, ReadOnly: s.ReadOnly, Writable: s.Writable, Env: map[string]string{}}
	for _, variable := range s.Env {
		if name, value, given := strings.Cut(variable, "="); given {
			c.Env[name] = value
		} else {
			c.EnvAllow = append(c.EnvAllow, name)
		}
	}
	return c
}

// openSandbox sets up the sandbox, and starts no process.
func (c *Coder) openSandbox() {
	box := SandboxConfig(c.workspace, c.opts.Settings.Sandbox)
	for _, dir := range c.addedFolders() {
		if err := sandbox.CheckAdded(dir); err != nil {
			c.warn(err)
		} else {
			box.Added = append(box.Added, dir)
		}
	}
	journals := c.realRunsDir()
	exposed := slices.ContainsFunc(append([]string{c.workspace}, box.Added...), func(dir string) bool { return strings.HasPrefix(journals, dir+"/") })
	if c.opts.Shelf.RunsDir != "" && exposed && os.MkdirAll(journals, 0o700) == nil { // the run reports a failure
		box.ReadOnly = append(slices.Clip(box.ReadOnly), journals)
	}
	c.boxConfig = box
	c.box, c.noBox = sandbox.New(box)
}

// addedFolders returns the folders that the user has opened outside the workspace, each once.
func (c *Coder) addedFolders() []string {
	folders := slices.Compact(slices.Sorted(slices.Values(c.opts.AddDirs)))
	return slices.DeleteFunc(folders, func(dir string) bool { return strings.HasPrefix(dir+"/", c.workspace+"/") })
}

// sandboxProblem returns why commands can't be contained, or nil.
func (c *Coder) sandboxProblem() error {
	if c.noBox != nil {
		return c.noBox
	}
	return c.box.Check()
}

// hasNoSandbox reports whether every command runs outside the sandbox.
func (c *Coder) hasNoSandbox() bool { return c.Permissions().Unbound || c.sandboxProblem() != nil }

// bash returns the shell tool, for the task or turn that e watches.
func (c *Coder) bash(e *evidence) tool.Tool {
	return tool.AgentBash(c.workspace, c.box, tool.AgentBashOptions{
		BashOptions: tool.BashOptions{Timeout: c.opts.ShellTimeout},
		Outside:     c.hasNoSandbox,
		Locks:       e.locks,
	})
}

func (c *Coder) shellRule(r tool.Request) tool.Decision {
	var args tool.BashArgs
	if err := jsonx.Unmarshal(r.Args, &args); err != nil {
		return tool.Refuse(err.Error())
	}
	p := c.Permissions()
	action, question := p.Shell, "Run this command in the sandbox?"
	markers := redact.Markers(args.Command)
	switch {
	case action == mode.Deny:
	case len(markers) > 0:
		return refuseMarker(markers[0])
	case p.Unbound:
		question = "Run this command, with no sandbox?"
	case args.LeaveSandbox != "":
		action, question = mode.AskFirst, "Run this command OUTSIDE the sandbox, with all your rights? The model's reason: "+args.LeaveSandbox
	case c.sandboxProblem() != nil:
		c.warnOfSandbox.Do(func() { c.warn(c.sandboxProblem()) })
		action, question = mode.AskFirst, "Run this command OUTSIDE the sandbox, with all your rights? There is no sandbox here; `astralis doctor` says why."
	case len(args.Unlock) > 0:
		action, question = mode.AskFirst, args.UnlockQuestion()
	case action == mode.AskFirst && c.isAllowed(args.Command):
		action = mode.Allow
	}
	return c.decide(action, "running commands", question)
}

// shellRemedy returns the flags under which the command in question would have run unasked.
func (c *Coder) shellRemedy(q journal.Question) []string {
	switch {
	case c.Containable(q) != "":
		return []string{"--mode", string(mode.Sandboxed)}
	case c.Permissions().Unbound:
		return []string{"--shell-policy", string(mode.Allow)}
	}
	return []string{"--mode", string(mode.Unbound)}
}

// AllowCommand lets exactly this command run unasked in the sandbox, from now on
// and in the user's settings.
func (c *Coder) AllowCommand(command string) error {
	c.mu.Lock()
	c.commands = append(c.commands, command)
	c.mu.Unlock()
	return settings.Update(func(s *settings.Settings) error {
		if !slices.Contains(s.AllowCommands, command) {
			s.AllowCommands = append(s.AllowCommands, command)
		}
		return nil
	})
}

// Containable returns the command that a question is about, if it would run in the
// sandbox with every lock in place. Only such a one is let through by AllowCommand,
// or by mode sandboxed.
func (c *Coder) Containable(q journal.Question) (command string) {
	var args tool.BashArgs
	if q.Tool != "bash" || jsonx.Unmarshal(q.Args, &args) != nil {
		return ""
	}
	if args.LeaveSandbox != "" || len(args.Unlock) > 0 || c.hasNoSandbox() {
		return ""
	}
	return args.Command
}

// isAllowed reports whether the user has allowed a command, or each one of a chain.
func (c *Coder) isAllowed(command string) bool {
	c.mu.Lock()
	allowed := slices.Clone(c.commands)
	c.mu.Unlock()
	if slices.Contains(allowed, command) {
		return true
	}
	check := func(allowed []string, command string) bool {
		return tool.Policy{"bash": tool.CommandRule{Commands: allowed}}.Check("bash", tool.BashArgs{Command: command}) == nil
	}
	// One with quotes or the like counts only as a whole.
	return check(slices.DeleteFunc(allowed, func(one string) bool { return !check([]string{one}, one) }), command)
}
