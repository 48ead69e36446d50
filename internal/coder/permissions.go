package coder

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/jsonx"
	"github.com/astralis-go/astralis/internal/mode"
	"github.com/astralis-go/astralis/internal/redact"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// Permissions returns those in effect.
func (c *Coder) Permissions() mode.Permissions {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.permissions
}

// SetPermissions changes them, from the next tool call on. It refuses to let
// commands run unasked in a sandbox that does not work.
func (c *Coder) SetPermissions(p mode.Permissions) error {
	if p.Shell == mode.Allow && !p.Unbound {
		if err := c.sandboxProblem(); err != nil {
			return fmt.Errorf("mode %s needs the sandbox: %w", p.Name(), err)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.permissions = p
	return nil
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
// sandbox. Only such a one is let through by AllowCommand, or by mode sandboxed.
func (c *Coder) Containable(q journal.Question) (command string) {
	var args tool.BashArgs
	if q.Tool != "bash" || jsonx.Unmarshal(q.Args, &args) != nil || args.LeaveSandbox != "" || c.Permissions().Unbound || c.sandboxProblem() != nil {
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

func (c *Coder) decide(action mode.Action, what, question string) tool.Decision {
	switch action {
	case mode.Allow:
		return tool.Allow()
	case mode.AskFirst:
		return tool.Ask(question)
	}
	return tool.Refuse(fmt.Sprintf("mode %s does not allow %s; do not try another way, and tell the user what is left to do", c.Permissions().Name(), what))
}

func (c *Coder) readRule(r tool.Request) tool.Decision {
	return c.decide(c.Permissions().Read, "reading files", fmt.Sprintf("Let %s look at %s?", r.Tool, r.Path))
}

func (c *Coder) writeRule(r tool.Request) tool.Decision {
	return c.decide(c.Permissions().Write, "changing files", fmt.Sprintf("Change %s?", r.Path))
}

func (c *Coder) shellRule(r tool.Request) tool.Decision {
	var args tool.BashArgs
	if err := jsonx.Unmarshal(r.Args, &args); err != nil {
		return tool.Refuse(err.Error())
	}
	p := c.Permissions()
	action, question := p.Shell, "Run this command in the sandbox?"
	switch {
	case action == mode.Deny:
	case strings.Contains(args.Command, redact.Marker):
		return tool.Refuse(holdsMarker)
	case p.Unbound:
		question = "Run this command, with no sandbox?"
	case args.LeaveSandbox != "":
		action, question = mode.AskFirst, "Run this command OUTSIDE the sandbox, with all your rights? The model's reason: "+args.LeaveSandbox
	case c.sandboxProblem() != nil:
		c.warnOfSandbox.Do(func() { c.warn(c.sandboxProblem()) })
		action, question = mode.AskFirst, "Run this command OUTSIDE the sandbox, with all your rights? There is no sandbox here; `astralis doctor` says why."
	case action == mode.AskFirst && c.isAllowed(args.Command):
		action = mode.Allow
	}
	return c.decide(action, "running commands", question)
}

func (c *Coder) extraRule(r tool.Request) tool.Decision {
	p := c.Permissions()
	if bytes.Contains(r.Args, []byte(redact.Marker)) {
		return tool.Refuse(holdsMarker)
	}
	if slices.Contains(c.opts.Settings.AllowTools, r.Tool) {
		return tool.Allow()
	}
	return c.decide(p.Shell, "calling "+r.Tool, "Call "+r.Tool+"? It runs outside the sandbox.")
}

const holdsMarker = redact.Marker + " stands for a value that was hidden from you, and passing it on could destroy that value; leave it out"
