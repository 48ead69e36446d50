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

// A runner shows a job on the terminal, puts its questions to the user, and says how it
// ended. It is the same whether the job starts a run or continues one.
type runner struct {
	*app
	json, park, detach bool
	// workflow is the code that the user has named for a run that has begun.
	workflow string
	// afterSuccess, if set, has more to say about a task that succeeds.
	afterSuccess func(runID string)
}

func (r *runner) register(cmd *cobra.Command) {
	r.engineFlags(cmd)
	r.agentFlags(cmd)
	set := cmd.Flags()
	set.BoolVar(&r.json, "json", false, "write the run's events to stdout, as they are in the journal")
	set.BoolVar(&r.park, "park", false, "with nobody to ask, stop with status 3 until approve or reject, in place of a no")
	set.BoolVar(&r.detach, "detach", false, "go on in the background, and park at any question")
	cmd.MarkFlagsMutuallyExclusive("json", "detach")
}

// again returns the flags that a later command on the run would need.
func (r *runner) again() []string {
	flags := r.engineAgain()
	if r.workflow != "" {
		flags = append(flags, "--workflow", absolute(r.workflow))
	}
	if r.park {
		flags = append(flags, "--park")
	}
	return flags
}

// do carries out a job. Stdin is what the command has read, for a process in the background to read again.
func (r *runner) do(ctx context.Context, job *session.Job, stdin []byte) error {
	r.source = job.Source
	onWorkers := r.Cluster.HasWorkers()
	if id := detachedID(); id != "" {
		job.ID = id
	} else if r.detach && !onWorkers {
		return r.handOver(ctx, job, stdin)
	}
	defer job.Close()
	if err := job.Prepare(ctx); err != nil {
		return err
	}
	if r.cmd.Flags().Changed("model") && len(job.ModelKept) > 0 {
		steps := clip.Line(strings.Join(job.ModelKept, ","), 200)
		note("note: an agent that is under way keeps its model; to start it afresh on %s, stop and add --redo %s", r.Engine.Model, steps)
	}
	if !r.detach || !onWorkers {
		return r.watch(ctx, job)
	}
	if err := job.Submit(ctx); err != nil {
		return err
	}
	return r.leave(job, "Once a worker has begun, follow it with")
}

// watch runs a job that is prepared, and concludes it.
func (r *runner) watch(ctx context.Context, job *session.Job) error {
	r.park = r.park || r.detach || job.Options.Park
	job.Options.Park = r.park
	if r.json {
		job.Options.Observe(r.printEvent)
	}
	watch := r.watchWorkflow
	if job.Agent != nil {
		watch = r.watchTask
	}
	end := ending{quiet: r.json, flags: r.again()}
	result, err := watch(ctx, job, &end)
	if r.json && job.Unchanged != nil {
		r.printEvent(*job.Unchanged) // no event was added, and this one has the result
	}
	return r.conclude(result, err, end)
}

func (r *runner) watchWorkflow(ctx context.Context, job *session.Job, _ *ending) (session.Result, error) {
	if canRedraw(os.Stderr) && !r.json {
		progress := r.showProgress()
		defer r.endProgress()
		job.Options.Observe(progress.Event)
		if job.Program != nil {
			job.Program.Stderr = progress
		}
	}
	if job.Program != nil && isTerminal(os.Stdin) {
		job.Options.Approver = r.terminalApprover(job)
	}
	return job.Run(ctx)
}

// watchTask runs a task, and adds to end what a task has to say.
func (r *runner) watchTask(ctx context.Context, job *session.Job, end *ending) (session.Result, error) {
	job.Options.Approver = r.terminalApprover(job)
	refused := &unasked{agent: job.Agent}
	job.Options.Observe(refused.event)
	end.text = true
	end.flags = append(r.agentAgain(), end.flags...)
	end.more = func(succeeded bool) {
		if succeeded && r.afterSuccess != nil {
			r.afterSuccess(job.ID)
		}
		refused.report()
	}
	if r.json {
		return job.Run(ctx)
	}
	note("astralis in %s, mode %s", job.Agent.Workspace(), job.Agent.Permissions().Name())
	if r.showContext || !ownsTerminal() {
		log := &activity.Log{Out: os.Stderr, Context: r.showContext, Expanded: job.Env.Settings.ExpandedToolCalls}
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
func (r *runner) terminalApprover(job *session.Job) astralis.Approver {
	terminal := ask.Open()
	if terminal == nil {
		return nil
	}
	terminal.Dir = job.Session.Dir
	return func(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
		defer r.hideProgress()()
		return terminal.Approve(ctx, q)
	}
}
