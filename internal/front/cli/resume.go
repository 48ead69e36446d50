package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/session"
)

// A resumer is a runner for a run that has begun.
type resumer struct {
	runner
	target  session.Target
	choices astralis.Choices
}

// command completes cmd, which calls act once the flags are read.
func (r *resumer) command(cmd *cobra.Command, act func(context.Context) error) *cobra.Command {
	var input inputFlags
	r.register(cmd)
	cmd.Flags().StringVar(&r.workflow, "workflow", "", "the workflow's `file` or folder, if it has moved or the journal is not your own")
	input.register(cmd, "the input again, if a secret was redacted from it")
	cmd.Args = needs(1, 1)
	cmd.ValidArgsFunction = r.completeRuns
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		r.target = session.Target{Ref: args[0], Workflow: r.workflow}
		if r.choices.Input, err = input.read(); err != nil {
			return err
		}
		return act(cmd.Context())
	}
	return readsRuns(cmd)
}

func (a *app) resumeCommand() *cobra.Command {
	r := &resumer{runner: runner{app: a}}
	var supplied []string
	cmd := &cobra.Command{
		Use:   "resume RUN",
		Short: "Continue a run that was killed, stopped or failed",
		Long: `Continue a run in its own journal. Nothing that finished is done or paid for again,
and the error that ended the run is tried again.

A task takes its mode from this command and your settings, and never from the journal.`,
	}
	r.command(cmd, func(ctx context.Context) error {
		r.choices.Supply = map[string]json.RawMessage{}
		for _, pair := range supplied {
			id, value, _ := strings.Cut(pair, "=")
			if !json.Valid([]byte(value)) {
				return fmt.Errorf(`--supply %s is not STEP=JSON, as in --supply '2={"id":7}'`, pair)
			}
			r.choices.Supply[id] = json.RawMessage(value)
		}
		job, err := a.Resume(ctx, r.target, r.choices)
		if err != nil {
			return err
		}
		return r.do(ctx, job, r.choices.Input)
	})
	a.workersFlags(cmd)
	cmd.Flags().StringSliceVar(&r.choices.Redo, "redo", nil, "run this `step` afresh, even though it may have acted")
	cmd.Flags().StringSliceVar(&r.choices.Keep, "keep", nil, "keep the finished effects in this `step`, although an earlier result has changed")
	cmd.Flags().StringArrayVar(&supplied, "supply", nil, "give a step its result in place of running it, as `STEP=JSON`")
	return cmd
}

func (a *app) answerCommand(use, short string, approved bool) *cobra.Command {
	r := &resumer{runner: runner{app: a}}
	var steps []string
	decision := astralis.Decision{Approved: approved, Approver: "command line"}
	cmd := r.command(&cobra.Command{Use: use, Short: short}, func(ctx context.Context) error {
		job, err := a.Answer(ctx, r.target, r.choices, decision, steps)
		if several, ok := errors.AsType[*session.WhichStepError](err); ok {
			for _, q := range several.Waiting {
				note("%s", ask.Show(q))
			}
		}
		if err != nil {
			return err
		}
		return r.do(ctx, job, r.choices.Input)
	})
	a.workersFlags(cmd)
	cmd.Flags().StringSliceVar(&steps, "step", nil, "the `step` to answer, where several wait")
	cmd.Flags().StringVar(&decision.Note, "note", "", "a `reason` to go with the answer")
	return cmd
}

func (a *app) replayCommand() *cobra.Command {
	r := &resumer{runner: runner{app: a}}
	var from string
	cmd := &cobra.Command{
		Use:   "replay RUN",
		Short: "Run today's code on a run's recorded answers, offline",
		Long: `Run today's code on the answers that a run recorded. It needs no key, calls no model,
tool or Do body, and leaves the journal as it is. It prints the result, or stops at
the first step that differs and shows the difference. For a chat, it replays every turn
and prints the last reply.

With --from, it replays up to that step and goes live from there, as a new run.
The flags for models, budgets and modes apply only then.`,
	}
	r.command(cmd, func(ctx context.Context) error {
		if from == "" {
			return r.replay(ctx)
		}
		job, err := a.Fork(ctx, r.target, r.choices, from)
		if err != nil {
			return err
		}
		return r.do(ctx, job, r.choices.Input)
	})
	cmd.Flags().StringVar(&from, "from", "", "the id or the name of the `step` to go live at")
	return cmd
}

func (r *resumer) replay(ctx context.Context) error {
	if err := refuse(r.cmd, "applies only with --from", "detach", "json", "park", "model", "input", "input-file"); err != nil {
		return err
	}
	replayed, err := r.Replay(ctx, r.target)
	if replayed.ForkAt == "" {
		return r.conclude(replayed.Result, err, ending{text: replayed.OfAgent, replay: true})
	}
	printError(err)
	flags := append([]string{"--from", replayed.ForkAt}, r.again()...)
	note("to go live from there: %s", r.commandOn("replay", replayed.RunID, flags...))
	note("journal: %s", replayed.Journal)
	return exitStatus(statusFailed)
}
