package cli

import (
	"bytes"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/front/tui"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/view/activity"
)

// jobFlags adds those of every command that starts a run or continues one.
func (a *app) jobFlags(cmd *cobra.Command) {
	a.engineFlags(cmd)
	a.agentFlags(cmd)
	set := cmd.Flags()
	a.jsonFlag(cmd, "write the run's events to stdout, as they are in the journal")
	set.BoolVar(&a.park, "park", false, "with nobody to ask, stop with status 3 until approve or reject, in place of a no")
	set.BoolVar(&a.detach, "detach", false, "go on in the background, and park at any question")
	cmd.MarkFlagsMutuallyExclusive("json", "detach")
}

// again returns the flags that a later command on the run would need.
func (a *app) again() []string {
	flags := a.engineAgain()
	if a.target.Workflow != "" {
		flags = append(flags, "--workflow", absolute(a.target.Workflow))
	}
	if a.park {
		flags = append(flags, "--park")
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
	if a.json {
		job.Options.Observe(a.printEvent)
	}
	watch := a.watchWorkflow
	if job.Agent != nil {
		watch = a.watchTask
	}
	end := ending{quiet: a.json, flags: a.again()}
	result, err := watch(ctx, job, &end)
	if a.json && job.Unchanged != nil {
		a.printEvent(*job.Unchanged) // no event was added, and this one has the result
	}
	return a.conclude(result, err, end)
}

func (a *app) watchWorkflow(ctx context.Context, job *session.Job, _ *ending) (session.Result, error) {
	if canRedraw(os.Stderr) && !a.json {
		progress := a.showProgress()
		defer a.endProgress()
		job.Options.Observe(progress.Event)
		if job.Program != nil {
			job.Program.Stderr = progress
		}
	}
	if job.Program != nil && isTerminal(os.Stdin) {
		job.Options.Approver = a.terminalApprover(job)
	}
	return job.Run(ctx)
}

// watchTask runs a task, and adds to end what a task has to say.
func (a *app) watchTask(ctx context.Context, job *session.Job, end *ending) (session.Result, error) {
	job.Options.Approver = a.terminalApprover(job)
	refused := &unasked{agent: job.Agent}
	job.Options.Observe(refused.event)
	end.text = true
	end.flags = append(a.agentAgain(), end.flags...)
	end.more = refused.report
	if a.json {
		return job.Run(ctx)
	}
	note("astralis in %s, mode %s", job.Agent.Workspace(), job.Agent.Permissions().Name())
	if a.showContext || !ownsTerminal() {
		log := &activity.Log{Out: os.Stderr, Context: a.showContext, Expanded: job.Env.Settings.ExpandedToolCalls}
		job.Options.OnDelta = log.Delta
		job.Options.Observe(log.Event)
		return job.Run(ctx)
	}
	result, err := tui.Watch(ctx, job)
	note("")
	end.quiet = canRedraw(os.Stdout) && bytes.HasPrefix(result.Output, []byte(`"`)) // a reply has been shown there
	return result, err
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
