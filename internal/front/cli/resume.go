package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/journal"
)

// A sequel is a job on a run that has begun.
type sequel struct {
	job
	input inputFlags
}

func (s *sequel) register(cmd *cobra.Command) {
	s.job.register(cmd)
	cmd.Flags().StringVar(&s.workflow, "workflow", "", "the workflow's `file` or folder, if it has moved or the journal is not your own")
	s.input.register(cmd, "the input again, if a secret was redacted from it")
	cmd.Args, cmd.ValidArgsFunction = needs(1, 1), s.completeRuns
	beforeRun(cmd, func() (err error) {
		if s.workflow != "" {
			if s.workflow, err = filepath.Abs(s.workflow); err != nil {
				return err
			}
		}
		s.choices.Input, err = s.input.read()
		return err
	})
}

// A past is a run, and where its code is.
type past struct {
	*journal.Run
	path string
	// source is the absolute path of the workflow, or empty for a task, and for a run that keeps its workers' code.
	source string
	// own is true if the user started it, so that it can be taken at its word.
	own bool
}

func (s *sequel) open(ref string) (past, error) {
	run, path, err := s.load(ref)
	if err != nil {
		return past{}, err
	}
	p := past{Run: run, path: path, own: runs.IsOwn(path, run.Start.Source)}
	switch name := run.Start.Workflow; {
	case name == coder.ChatWorkflow:
		err = fmt.Errorf("run %s %w", run.ID, errChat)
	case name == coder.UndoWorkflow:
		err = fmt.Errorf("run %s is an undo: undo it, or undo the run that it was for again", run.ID)
	case name == coder.TaskWorkflow:
	case s.workflow != "":
		p.source = s.workflow
	case s.remote.address != "" && (!p.own || !exists(run.Start.Source)): // workers have the code that it had
	case !p.own || run.Start.Source == "":
		err = fmt.Errorf("run %s was not started here by this command, so it does not get to choose what code runs: name its workflow, %q, with --workflow FILE", run.ID, name)
	case !exists(run.Start.Source):
		err = fmt.Errorf("the workflow of run %s is no longer at %s: name it with --workflow FILE", run.ID, run.Start.Source)
	default:
		p.source = run.Start.Source
	}
	return p, err
}

// enter moves to the folder that a run works on, which its relative paths start from.
func (a *app) enter(p *past, ref string) (err error) {
	switch here := runs.SameFolder(a.shelf().Dir, p.Start.Cwd); {
	case !p.own && p.source == "" && (!here || !exists(ref)):
		return fmt.Errorf("run %s was not started by you: to let it change %s, go there and name its journal by its path", p.ID, p.Start.Cwd)
	case here || !p.own:
		return nil
	case !exists(p.Start.Cwd) && exists(ref):
		note("note: %s has gone, so this folder stands for it", p.Start.Cwd)
		return nil
	case !exists(p.Start.Cwd):
		path, err := filepath.Abs(p.path)
		return cmp.Or(err, fmt.Errorf("the folder of run %s, %s, has gone: if it was moved, go there and name the run as %s", p.ID, p.Start.Cwd, quote([]string{path})))
	}
	if p.path, err = filepath.Abs(p.path); err != nil {
		return err
	}
	if err := a.moveTo(p.Start.Cwd); err != nil {
		return fmt.Errorf("the folder of run %s can't be entered: %w", p.ID, err)
	}
	note("note: working in %s, as the run did", p.Start.Cwd)
	return nil
}

// carryOn resumes a run.
func (s *sequel) carryOn(ctx context.Context, p past, ref string) error {
	switch {
	case s.remote.address != "":
		return s.resubmit(ctx, p)
	case journal.IsCopy(p.path):
		return errOnTemporal(p.ID)
	case p.Status == journal.StatusRunning:
		return errStillGoing(p.ID)
	}
	if err := s.enter(&p, ref); err != nil {
		return err
	}
	if err := s.checkParkedCalls(p); err != nil {
		return err
	}
	if detached, err := s.handOver(ctx, p.ID, p.path, s.choices.Input); detached {
		return err
	}
	if s.engine.set.Changed("model") {
		s.noteKeptModels(p.Run)
	}
	// A run that was willing to wait still is.
	s.park = s.park || p.Status == journal.StatusParked || p.WasAnswered()
	s.was = p.Launch.Budget
	if s.json && p.Status == journal.StatusDone && len(s.choices.Redo)+len(s.choices.Supply) == 0 {
		s.printEvent(*p.Last()) // no event is added, and this one has the result
	}
	p.Run = nil // whoever resumes it reads it again, under the lock
	if p.source != "" {
		return s.onWorkflow(ctx, p.source, func(program *launcher.Program, opts astralis.Options) (launcher.Result, error) {
			return program.Resume(ctx, p.path, opts)
		})
	}
	s.choices.AskAgain = !p.own // a journal can't speak for the user
	env, err := s.env(setup.Options{})
	if err != nil {
		return err
	}
	return s.onTask(ctx, env, func(ctx context.Context, agent *coder.Coder, opts astralis.Options) (coder.Result, error) {
		return agent.Resume(ctx, p.path, opts)
	})
}

// checkParkedCalls refuses a task that is not the user's if it has a tool call that would
// be entered again: it takes that journal's word for how far the call had come.
func (s *sequel) checkParkedCalls(p past) error {
	if p.own || p.source != "" {
		return nil
	}
	for step := range p.Root.Descendants() {
		if call := step.OpenCall(); call != nil && call.Parked && !slices.Contains(s.choices.Redo, step.ID) {
			return fmt.Errorf("run %s was not started by you, so it can't vouch for the tool call that step %s is in the middle of: resume it with --redo %s", p.ID, step.ID, step.ID)
		}
	}
	return nil
}

// noteKeptModels tells a user who names a model which steps will not use it.
func (s *sequel) noteKeptModels(run *journal.Run) {
	var kept []string
	for step := range run.Root.Descendants() {
		if step.Kind == journal.KindAgent && step.Status() != journal.StatusDone && len(step.Actions) > 1 && !slices.Contains(s.choices.Redo, step.ID) {
			kept = append(kept, step.ID)
		}
	}
	if len(kept) > 0 {
		note("note: an agent that is under way keeps its model; to start it afresh on %s, stop and add --redo %s", s.engine.model, clip.Line(strings.Join(kept, ","), 200))
	}
}

func errStillGoing(runID string) error {
	return fmt.Errorf("run %s is still going: follow it with attach, or stop it with cancel", runID)
}

func (a *app) resumeCommand() *cobra.Command {
	s := &sequel{job: job{app: a}}
	var supplied []string
	cmd := &cobra.Command{
		Use:   "resume RUN",
		Short: "Continue a run that was killed, stopped or failed",
		Long: `Continue a run in its own journal. Nothing that finished is done or paid for again,
and the error that ended the run is tried again.

A task takes its mode from this command and your settings, and never from the journal.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			s.choices.Supply = map[string]json.RawMessage{}
			for _, pair := range supplied {
				id, value, _ := strings.Cut(pair, "=")
				if s.choices.Supply[id] = json.RawMessage(value); !json.Valid([]byte(value)) {
					return fmt.Errorf(`--supply %s is not STEP=JSON, as in --supply '2={"id":7}'`, pair)
				}
			}
			p, err := s.open(args[0])
			if err != nil {
				return err
			}
			return s.carryOn(cmd.Context(), p, args[0])
		},
	}
	s.register(cmd)
	s.registerRemote(cmd)
	cmd.Flags().StringSliceVar(&s.choices.Redo, "redo", nil, "run this `step` afresh, even though it may have acted")
	cmd.Flags().StringSliceVar(&s.choices.Keep, "keep", nil, "keep the finished effects in this `step`, although an earlier result has changed")
	cmd.Flags().StringArrayVar(&supplied, "supply", nil, "give a step its result in place of running it, as `STEP=JSON`")
	return cmd
}

func (a *app) answerCommand(approved bool) *cobra.Command {
	s := &sequel{job: job{app: a}}
	var steps []string
	decision := astralis.Decision{Approved: approved, Approver: "command line"}
	cmd := &cobra.Command{Use: "reject RUN", Short: "Answer no to a parked run, and continue it"}
	if approved {
		cmd = &cobra.Command{Use: "approve RUN", Short: "Answer yes to a parked run, and continue it"}
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, err := s.open(args[0])
		if err != nil {
			return err
		}
		waiting := p.Waiting()
		if s.remote.address != "" && p.Status == journal.StatusRunning {
			waiting = cluster.Waiting(p.Run)
		}
		switch {
		case len(waiting) == 0:
			return fmt.Errorf("run %s is not waiting for an answer: it is %s", p.ID, p.Status)
		case len(steps) == 0 && len(waiting) == 1:
			steps = []string{waiting[0].StepID}
		case len(steps) == 0:
			for _, q := range waiting {
				note("%s", ask.Show(q))
			}
			return fmt.Errorf("%d steps are waiting: choose with --step ID", len(waiting))
		}
		s.choices.Answers = map[string]astralis.Decision{}
		for _, id := range steps {
			s.choices.Answers[id] = decision
			if step := p.Step(id); step != nil && step.Lapsed() {
				note("note: the question of step %s lapsed at %s, so the run goes on as if nobody had answered", id, step.Deadline.Local().Format(time.DateTime))
			}
		}
		return s.carryOn(cmd.Context(), p, args[0])
	}
	s.register(cmd)
	s.registerRemote(cmd)
	cmd.Flags().StringSliceVar(&steps, "step", nil, "the `step` to answer, where several wait")
	cmd.Flags().StringVar(&decision.Note, "note", "", "a `reason` to go with the answer")
	return cmd
}
