package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/session"
)

// continuesRun completes a command whose job, on a run that has begun, comes from newJob.
// With no job, the command is over.
func (a *app) continuesRun(cmd *cobra.Command, newJob func(context.Context) (*session.Job, error)) {
	var input inputFlags
	a.jobFlags(cmd)
	a.keepRepliesFlag(cmd)
	cmd.Flags().StringVar(&a.target.Workflow, "workflow", "", "the workflow's `file` or folder, if it has moved or the journal is not your own")
	input.register(cmd, "the input again, if a secret was redacted from it")
	a.takesRuns(cmd, 1, 1)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		a.target.Ref = args[0]
		if a.choices.Input, err = input.read(); err != nil {
			return err
		}
		job, err := newJob(cmd.Context())
		if job == nil || err != nil {
			return err
		}
		return a.do(cmd.Context(), job, a.choices.Input)
	}
}

func (a *app) resumeCommand(cmd *cobra.Command) {
	var supplied []string
	cmd.Long = `Continue a run in its own journal. Nothing that finished is done or paid for again,
and the error that ended the run is tried again. So are the failed items of a fan-out
that went on past them, once the run has ended.

A task takes its mode from this command and your settings, and never from the journal.`
	a.continuesRun(cmd, func(ctx context.Context) (*session.Job, error) {
		a.choices.Supply = map[string]json.RawMessage{}
		for _, pair := range supplied {
			id, value, _ := strings.Cut(pair, "=")
			if !json.Valid([]byte(value)) {
				return nil, fmt.Errorf(`--supply %s is not STEP=JSON, as in --supply '2={"id":7}'`, pair)
			}
			a.choices.Supply[id] = json.RawMessage(value)
		}
		if over, err := a.requeued(ctx); over {
			return nil, err
		}
		return a.Resume(ctx, a.target, a.choices)
	})
	a.workersFlags(cmd)
	cmd.Flags().StringSliceVar(&a.choices.Redo, "redo", nil, "run this `step` afresh, even though it may have acted")
	cmd.Flags().StringSliceVar(&a.choices.Keep, "keep", nil, "keep the finished effects in this `step`, although an earlier result has changed")
	cmd.Flags().StringArrayVar(&supplied, "supply", nil, "give a step its result in place of running it, as `STEP=JSON`")
}

func (a *app) replayCommand(cmd *cobra.Command) {
	var from string
	var waiting bool
	cmd.Long = `Run today's code on the answers that a run recorded. It needs no key, calls no model,
tool or Do body, and leaves the journal as it is. It prints the result, or stops at
the first step that differs and shows the difference. For a chat, it replays every turn
and prints the last reply.

With --from, it replays up to that step and goes live from there, as a new run.
The flags for models, budgets and modes apply only then.

With --waiting, it tries a workflow on each of its runs that has not ended, and lists
those that would stop. It writes nothing. The exit status is then 0 if all would go on,
1 if some would not, and 2 if they could not be tried.`
	cmd.Example = `  astralis replay last --from summarise
  astralis replay --waiting workflow.go --keep-replies --runs-dir postgres://app@db/app`
	a.continuesRun(cmd, func(ctx context.Context) (*session.Job, error) {
		if waiting {
			return nil, a.rehearse(ctx, a.target.Ref)
		}
		if from == "" {
			return nil, a.replay(ctx)
		}
		return a.Fork(ctx, a.target, a.choices, from)
	})
	cmd.Flags().StringVar(&from, "from", "", "the id or the name of the `step` to go live at")
	cmd.Flags().BoolVar(&waiting, "waiting", false, "try the workflow that is named on all its runs that have not ended")
}

func (a *app) replay(ctx context.Context) error {
	if err := a.refuse("applies only with --from", "detach", "json", "park", "model", "input", "input-file", "keep-replies"); err != nil {
		return err
	}
	replayed, err := a.Replay(ctx, a.target)
	end := ending{text: replayed.OfAgent, unseen: replayed.OfAgent, replay: true}
	if replayed.ForkAt != "" {
		flags := append([]string{"--from", replayed.ForkAt}, a.again()...)
		end.more = func() { note("to go live from there: %s", a.commandOn("replay", replayed.RunID, flags...)) }
	}
	return a.conclude(replayed.Result, err, end)
}
