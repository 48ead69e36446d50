package coder

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/agent/seen"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/tool"
)

// policy returns the rules that allow a call, ask about it or refuse it. Each reads
// the permissions as the call is made. It also returns the tools edit and write,
// which work together with their rules. Files are those that the model has seen.
func (c *Coder) policy(extras []tool.Tool, files *seen.Files) (policy tool.Policy, edit, write tool.Tool) {
	policy = tool.Policy{}
	for _, t := range extras {
		policy[t.Name] = tool.RuleFunc(c.extraRule)
	}
	bounds := fileBoundsOf(c)
	for _, name := range []string{"read", "ls", "find", "grep"} {
		policy[name] = tool.All(bounds.readable(), tool.RuleFunc(c.readRule))
	}
	edit, policy["edit"] = c.withDryRun(tool.Edit(), bounds.writable())
	write, policy["write"] = c.withDryRun(c.checkedWrite(files), bounds.writable())
	write.Preview = tool.Write().Preview // whoever is asked sees all that the call would replace
	for _, name := range []string{"edit", "write"} {
		policy[name] = tool.All(policy[name], tool.RuleFunc(c.protectedRule))
	}
	policy["bash"] = tool.All(tool.RuleFunc(c.gitRule), tool.RuleFunc(c.shellRule))
	policy["recall"] = tool.Unrestricted{}
	policy[fetchTool] = tool.RuleFunc(fetchRule)
	policy["todo"] = tool.Unrestricted{}
	return policy, edit, withRefusals(write)
}

// Permissions returns those in effect: the user's, unless a turn holds the agent read-only.
func (c *Coder) Permissions() mode.Permissions {
	c.mu.Lock()
	p := c.permissions
	held := c.holds > 0
	c.mu.Unlock()
	if !held {
		return p
	}
	p = p.LimitedTo(mode.ReadOnly)
	if !c.canInspect(p) {
		p.Shell = mode.Deny
	}
	return p
}

// ChosenPermissions returns the user's, whether or not a turn holds the agent read-only.
func (c *Coder) ChosenPermissions() mode.Permissions {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.permissions
}

// holdReadOnly limits the agent to mode read-only until release is first called. The user's
// mode stays as it is, and jobs that are running go on.
func (c *Coder) holdReadOnly() (release func()) {
	add := func(holds int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.holds += holds
	}
	add(1)
	return sync.OnceFunc(func() { add(-1) })
}

// isHeld reports whether a turn holds the agent read-only.
func (c *Coder) isHeld() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.holds > 0
}

// SetPermissions changes them, from the next tool call on. It refuses to let
// commands run unasked in a sandbox that does not work. Mode read-only may be left with no shell.
func (c *Coder) SetPermissions(p mode.Permissions) error {
	if p.Shell == mode.Inspect && !c.canInspect(p) {
		p.Shell = mode.Deny
	}
	if p.Shell == mode.Allow && !p.Unbound {
		if err := c.sandboxProblem(); err != nil {
			return fmt.Errorf("mode %s needs the sandbox: %w", p.Name(), err)
		}
	}
	defer c.stopJobsThatWrite(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.permissions = p
	c.shellByDefault = false
	return nil
}

// setFirstPermissions applies the options. A default that needs the sandbox gives
// way where there is none.
func (c *Coder) setFirstPermissions() error {
	p := c.opts.Permissions
	if c.opts.ShellByDefault && p.Shell == mode.Allow && c.sandboxProblem() != nil {
		p.Shell = mode.AskFirst
		c.warnOfSandbox.Do(func() {
			c.warn(fmt.Errorf("%w. Until then the mode is %s, and each command asks first", c.sandboxProblem(), p.Name()))
		})
	}
	err := c.SetPermissions(p)
	c.shellByDefault = c.opts.ShellByDefault
	return err
}

// Nobody is the approver on record of a question that there was nobody to ask.
const Nobody = "deny-all"

// refuseUnasked is the approver of a run that has nobody to ask.
func refuseUnasked(context.Context, astralis.Question) (astralis.Decision, error) {
	return astralis.Decision{Approver: Nobody, Note: "this needs a yes, and there is nobody to ask. " +
		"Do the rest of the task, and say at the end that this is left"}, nil
}

// decide returns the decision for a permission. What names the kind of call in a refusal.
func (c *Coder) decide(permission mode.Permission, what, question string) tool.Decision {
	switch permission {
	case mode.Allow:
		return tool.Allow()
	case mode.AskFirst:
		return tool.Ask(question)
	}
	return c.refuseByMode(what)
}

func (c *Coder) refuseByMode(what string) tool.Decision {
	if c.Permissions() != c.ChosenPermissions() {
		return tool.Refuse("this turn is read-only for now, and does not allow " + what + "; do not try another way")
	}
	return tool.Refuse(fmt.Sprintf("mode %s does not allow %s; do not try another way, and tell the user what is left to do", c.Permissions().Name(), what))
}

// extraRule judges a call of an MCP tool, or of a mod's.
func (c *Coder) extraRule(r tool.Request) tool.Decision {
	if markers := redact.Markers(string(r.Args)); len(markers) > 0 {
		return refuseMarker(markers[0])
	}
	switch {
	case !slices.Contains(c.opts.Settings.AllowTools, r.Tool):
		return c.decide(c.extraPermission(), "calling "+r.Tool, "Call "+r.Tool+"? It runs outside the sandbox.")
	case c.isHeld():
		return tool.Ask("Call " + r.Tool + "? This turn is read-only, but nothing keeps that tool from making changes.")
	}
	return tool.Allow()
}

// extraPermission returns the permission for MCP tools and those of mods. Neither the sandbox
// nor undo covers them, so only the user's own choice lets them run unasked.
func (c *Coder) extraPermission() mode.Permission {
	shell := c.Permissions().Shell
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case shell == mode.Inspect:
		return mode.Deny
	case c.shellByDefault && shell == mode.Allow:
		return mode.AskFirst
	}
	return shell
}

// forbids reports whether every call of the named tool would be refused.
func (c *Coder) forbids(name string) bool {
	p := c.Permissions()
	switch tool.KindOf(name) {
	case tool.KindAgent, tool.KindFetch, tool.KindRecall, tool.KindTodo:
		return false
	case tool.KindRead, tool.KindSearch:
		return p.Read == mode.Deny
	case tool.KindEdit:
		return p.Write == mode.Deny
	case tool.KindExecute:
		return p.Shell == mode.Deny
	}
	return c.extraPermission() == mode.Deny && !slices.Contains(c.opts.Settings.AllowTools, name)
}

// refuseMarker refuses a call whose arguments hold the marker of a redacted secret.
func refuseMarker(marker string) tool.Decision {
	return tool.Refuse(marker + " stands for a value that was hidden from you, and passing it on could destroy that value; leave it out")
}
