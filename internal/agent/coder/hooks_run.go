package coder

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/hook"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/tool"
)

// A hook such as "make lint" runs files that the model can edit. So it has the rights of
// the model's own commands and no more: it leaves the sandbox only in mode unbound.

// The bounds on what is kept of one run of a hook.
const (
	maxHookOutput  = 4 << 10
	maxHookDiffs   = 6 << 10
	maxHookChanges = 10
)

const noSandboxForHooks = "it can't run, since there is no sandbox here. " +
	"`astralis doctor` says why; only mode unbound runs hooks without one"

// runHook runs a hook, and journals how that went. A hook that fails, or is interrupted,
// is no error: the event says so.
func (r *changeRecorder) runHook(ctx context.Context, h hook.Hook, input hookInput) (hook.Event, error) {
	c := r.coder
	run := hook.Event{Point: h.Point, Command: c.asJournaled(h)}
	if !c.Permissions().Unbound && c.sandboxProblem() != nil {
		run.Failure = noSandboxForHooks
		return run, astralis.Record(ctx, run)
	}
	input.Hook = h.Point
	shell, err := r.hookShell(input)
	if err != nil {
		return run, err
	}
	args, _ := jsonx.Marshal(tool.BashArgs{Command: h.Command}) // plain data

	earlier := len(r.recordsFrom(0))
	began := time.Now()
	result, err := shell.Run(ctx, tool.Call{Args: args, MaxBytes: maxHookOutput})
	run.DurationMs = time.Since(began).Milliseconds()

	c.describeHook(ctx, &run, result, err)
	if h.Point != hook.BeforeTool { // which can change nothing
		r.addChanges(ctx, &run, r.recordsFrom(earlier))
	}
	return run, astralis.Record(ctx, run)
}

// hookShell returns the shell for one run of a hook. What it is about reaches the hook
// only in variables and on its input, so no name or argument can become code.
func (r *changeRecorder) hookShell(input hookInput) (tool.Tool, error) {
	line, err := jsonx.Marshal(input)
	if err != nil {
		return tool.Tool{}, err
	}
	return r.unaskedShell(tool.AgentBashOptions{
		BashOptions: tool.BashOptions{Timeout: r.coder.hookTimeout()},
		Env:         []string{"ASTRALIS_HOOK=" + string(input.Hook), "ASTRALIS_TOOL=" + input.Tool, "ASTRALIS_FILE=" + input.File},
		Stdin:       string(line) + "\n",
	}, input.Hook == hook.BeforeTool), nil
}

// unaskedShell returns a shell for a hook or the check, about which nobody is asked. It can change
// files if the model can, unless readOnly is set, and undo knows of what it changes.
func (r *changeRecorder) unaskedShell(options tool.AgentBashOptions, readOnly bool) tool.Tool {
	c := r.coder
	unbound := c.Permissions().Unbound
	readOnly = !unbound && (readOnly || c.inspects() || c.Permissions().Write == mode.Deny)
	options.Outside = func() bool { return unbound }
	options.Prepare = func(_ context.Context, launch *tool.Launch) error {
		c.confine(launch, r, readOnly)
		c.network.connectUnasking(launch)
		return nil
	}
	shell := tool.AgentBash(c.workspace, c.box, options)
	if !readOnly {
		shell = r.amongJobs(c.git.recording(shell))
	}
	return r.goingFirst(c.hidingSecrets(shell))
}

func (c *Coder) hookTimeout() time.Duration {
	return cmp.Or(c.opts.ShellTimeout, tool.DefaultBashTimeout)
}

// describeHook fills in how a hook ended and what it printed, from what its shell returned.
func (c *Coder) describeHook(ctx context.Context, run *hook.Event, result tool.Result, err error) {
	var details tool.BashDetails
	_ = jsonx.Unmarshal(result.Details, &details) // there are none if it did not start
	run.Sandboxed = details.Sandboxed
	switch {
	case details.TimedOut:
		run.Failure = fmt.Sprintf("killed after %v", c.hookTimeout())
	case err != nil && ctx.Err() != nil:
		run.Failure = "interrupted"
	case err != nil:
		run.Failure = c.secrets.Current().Text(err.Error())
	case details.ExitCode != 0:
		run.Failure = fmt.Sprint("exit status ", details.ExitCode)
	}
	if details.StdoutBytes > 0 {
		repeated := fmt.Sprintf("[exit code %d]\n", details.ExitCode)
		run.Output = strings.TrimSpace(strings.Replace(result.Text, repeated, "", 1))
	}
}

// addChanges fills in the files that a hook changed, from its records. The diffs come from undo's
// copies, since the hook could have left a link to any file in the place of one.
func (r *changeRecorder) addChanges(ctx context.Context, run *hook.Event, records []changes.Record) {
	if len(changedIn(records)) == 0 {
		return
	}
	summary := changes.Summarize(ctx, r.opts, records)
	run.More = summary.More
	room := maxHookDiffs
	if r.coder.Permissions().Read != mode.Allow {
		room = 0 // a diff would be a read
	}
	for _, file := range summary.Files {
		if file.Ignored {
			continue
		}
		if len(run.Changes) == maxHookChanges {
			run.More++
			continue
		}
		change := hook.Change{Path: string(file.Path)}
		if diff := r.coder.secrets.Current().Text(file.Diff); len(diff) <= room && file.Status == changes.Modified {
			change.Diff = diff
			room -= len(diff)
		}
		run.Changes = append(run.Changes, change)
	}
}
