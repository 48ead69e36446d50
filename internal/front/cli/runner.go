package cli

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/front/tui"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// jobFlags adds those of every command that starts a run or continues one.
func (a *app) jobFlags(cmd *cobra.Command) {
	a.engineFlags(cmd)
	a.agentFlags(cmd)
	a.jsonFlag(cmd, "write the run's events to stdout, as they are in the journal")
	cmd.Flags().BoolVar(&a.park, "park", false, "with nobody to ask, stop with status 3 until approve or reject, in place of a no")
	cmd.Flags().BoolVar(&a.detach, "detach", false, "go on in the background, and park at any question")
	cmd.MarkFlagsMutuallyExclusive("json", "detach")
}

// again returns the flags that a later command on the run would need.
func (a *app) again() []string {
	flags := a.engineAgain()
	if a.target.Workflow != "" {
		flags = append(flags, "--workflow", absolute(a.target.Workflow))
	}
	return flags
}

// do carries out a job. Stdin is what the command has read, for a process in the background to read again.
func (a *app) do(ctx context.Context, job *session.Job, stdin []byte) error {
	a.source = job.Source
	onWorkers := a.Cluster.HasWorkers()
	if id := detachedID(); id != "" {
		job.ID = id
	} else if a.detach && !onWorkers {
		return a.handOver(ctx, job, stdin)
	}
	defer job.Close()
	if err := job.Prepare(ctx); err != nil {
		return err
	}
	if a.cmd.Flags().Changed("model") && len(job.ModelKept) > 0 {
		steps := clip.Line(strings.Join(job.ModelKept, ","), 200)
		note("note: an agent that is under way keeps its model; to start it afresh on %s, stop and add --redo %s", a.Engine.Model, steps)
	}
	if !a.detach || !onWorkers {
		return a.watch(ctx, job)
	}
	if err := job.Submit(ctx); err != nil {
		return err
	}
	return a.leave(job, "Once a worker has begun, follow it with")
}

// watch runs a job that is prepared, and concludes it.
func (a *app) watch(ctx context.Context, job *session.Job) error {
	a.park = a.park || a.detach || job.Options.Park
	job.Options.Park = a.park
	if job.Agent != nil || job.Program != nil && isTerminal(os.Stdin) {
		job.Options.Approver = a.terminalApprover(job)
	}
	end := ending{quiet: a.json, flags: a.again()}
	if job.Agent != nil {
		end.text = true
		end.flags = append(a.agentAgain(), end.flags...)
		end.more = watchRefusals(job)
	}
	switch {
	case a.json:
		job.Options.Observe(a.printEvent)
	case job.Agent != nil:
		return a.watchTask(ctx, job, end)
	case canRedraw(os.Stderr):
		progress := a.showProgress()
		job.Options.Observe(progress.Event)
		if job.Program != nil {
			job.Program.Stderr = progress
		}
	}
	result, err := job.Run(ctx)
	if a.json && job.Unchanged != nil {
		a.printEvent(*job.Unchanged) // no event was added, and this one has the result
	}
	return a.conclude(result, err, end)
}

// watchTask shows a task as the chat would, or else as lines of a log.
func (a *app) watchTask(ctx context.Context, job *session.Job, end ending) error {
	note("astralis in %s, mode %s", job.Agent.Workspace(), job.Agent.Permissions().Name())
	if a.showContext || !ownsTerminal() {
		log := &activity.Log{Out: os.Stderr, Context: a.showContext, Expanded: job.Env.Settings.ExpandedToolCalls}
		job.Options.OnDelta = log.Delta
		job.Options.Observe(log.Event)
		result, err := job.Run(ctx)
		return a.conclude(result, err, end)
	}
	result, err := tui.Watch(ctx, job)
	note("")
	end.quiet = canRedraw(os.Stdout) && bytes.HasPrefix(result.Output, []byte(`"`)) // a reply has been shown there
	return a.conclude(result, err, end)
}

// terminalApprover returns one that asks on the terminal, or nil if there is none.
func (a *app) terminalApprover(job *session.Job) astralis.Approver {
	terminal := ask.Open()
	if terminal == nil {
		return nil
	}
	terminal.Dir = job.Session.Dir
	return func(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
		defer a.hideProgress()()
		return terminal.Approve(ctx, q)
	}
}

// maxUnasked is how many refused calls are listed.
const maxUnasked = 5

// watchRefusals collects the calls of a task that are refused for want of a person, and
// returns the function that lists them, if there are any.
func watchRefusals(job *session.Job) (report func()) {
	var items feed.Feed
	var lines []string
	job.Options.Observe(func(e journal.Event) {
		answered, ok := items.Add(&e).(feed.Answered)
		if !ok || answered.Decode().Approver != coder.Nobody {
			return
		}
		q := answered.Decode().Question
		remedy := "--park waits for your answer"
		if flags := job.Agent.Remedy(q); flags != nil {
			remedy = session.Quote(flags...) + " would allow it"
		}
		line := fmt.Sprintf("  %s %s (%s)", q.Tool, clip.Line(tool.Describe(q.Tool, q.Args).Target, 100), remedy)
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	})
	return func() {
		if len(lines) > maxUnasked {
			lines = append(lines[:maxUnasked], fmt.Sprintf("  and %d more", len(lines)-maxUnasked))
		}
		if len(lines) > 0 {
			note("refused, since there was no terminal to ask on:\n%s", strings.Join(lines, "\n"))
		}
	}
}
