package coder

import (
	"context"
	"errors"
	"fmt"

	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// inspects reports whether commands run with the user's folders read-only.
func (c *Coder) inspects() bool { return c.Permissions().Shell == mode.Inspect }

// canInspect reports whether mode read-only has a shell, with the given permissions. It needs
// the sandbox, and must not give back the commands or the reads that the user has restricted.
func (c *Coder) canInspect(p mode.Permissions) bool {
	restricted := c.opts.NoInspecting || c.opts.Permissions.Shell == mode.Deny || p.Read != mode.Allow
	return !restricted && c.sandboxProblem() == nil
}

// inspectRule judges a command in mode read-only.
func (c *Coder) inspectRule(args tool.BashArgs) tool.Decision {
	if args.LeaveSandbox != "" || len(args.Unlock) > 0 {
		return c.refuseByMode("leaving the sandbox or unlocking anything")
	}
	return tool.Allow()
}

// inspecting is the key that marks the context of a command of which undo keeps no record.
type inspecting struct{}

// unlessInspecting returns the tool that is recorded for undo, except that a read-only
// command goes to the plain one. The mode is read once, so that no command escapes both.
func (c *Coder) unlessInspecting(recorded, plain tool.Tool) tool.Tool {
	either := recorded
	either.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		if tool.KindOf(plain.Name) == tool.KindExecute && c.runsReadOnly(ctx) {
			return plain.Run(context.WithValue(ctx, inspecting{}, true), call)
		}
		return recorded.Run(ctx, call)
	}
	return either
}

// runsReadOnly reports whether the command of a call must change nothing.
func (c *Coder) runsReadOnly(ctx context.Context) bool {
	return ctx.Value(inspecting{}) != nil || c.inspects()
}

// stopJobsThatWrite ends the jobs that the given permissions would not let start, and says so.
func (c *Coder) stopJobsThatWrite(p mode.Permissions) {
	if p.Shell != mode.Inspect && p.Shell != mode.Deny {
		return
	}
	for _, job := range c.StopJobs(func(job tool.Job) bool { return !job.ReadOnly }) {
		c.warn(fmt.Errorf("mode %s has stopped %s, since it could change files", p.Name(), job))
	}
}

// StayReadOnly limits the agent to mode read-only if a task began in it, since that one's model was told
// that commands can change nothing. [Coder.Resume] calls it, and so does whoever shows the mode before that.
func (c *Coder) StayReadOnly(task *journal.Run) error {
	var brief Brief
	_ = jsonx.Unmarshal(task.Start.Input, &brief) // a resume reports one that can't be read
	p := c.Permissions()
	if !brief.ReadOnly || p.Shell == mode.Inspect || p.Shell == mode.Deny {
		return nil
	}
	c.warn(errors.New("this task began in mode read-only, so its commands stay read-only; to change files, start a new task"))
	return c.SetPermissions(p.LimitedTo(mode.ReadOnly))
}
