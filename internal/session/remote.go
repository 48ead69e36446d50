package session

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/cluster/client"
	"github.com/astralis-go/astralis/internal/outcome"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/journal"
)

// prepareRemote finds the code that the workers must have, and connects to them. It
// checks no key, since they have their own.
func (j *Job) prepareRemote(ctx context.Context) (err error) {
	s, past := j.Session, j.past
	s.Observers = nil // the worker that leads the run observes it
	run := client.Run{Ref: cluster.Ref{Run: j.ID}, Source: j.Source, Store: s.Shared(), Past: past}
	if past == nil {
		j.Env, err = s.setupFor(j.Source)
	} else {
		run.Store = j.place.Shared()
		j.Env, err = s.Setup()
	}
	if err != nil {
		return err
	}
	j.Options = s.WorkflowOptions(j.Env)
	j.Options.Choices = j.choices
	if j.Source != "" {
		program, err := s.Build(ctx, j.Source, nil)
		if err != nil {
			return err
		}
		if run.Workflow, run.Ref.Code, err = identify(ctx, program); err != nil {
			return err
		}
	}
	switch {
	case past == nil:
		j.Options.Source, j.Options.Cwd = j.Source, s.Dir
	case j.Source == "":
		run.Workflow = past.Start.Workflow
		run.Ref.Code, run.Ref.Keep = past.Launch.Code, true
		s.note("note: the run keeps its code, %s; to move it to other code, add --workflow FILE", run.Ref.Code)
	case run.Workflow != past.Start.Workflow:
		return fmt.Errorf("run %s is of the workflow %q, and %s is %q", j.ID, past.Start.Workflow, j.Source, run.Workflow)
	case run.Ref.Code != past.Launch.Code:
		s.note("note: %s has changed, so the run moves from the code %s to %s", j.Source, past.Launch.Code, run.Ref.Code)
	}
	j.remote, err = s.Cluster.Dial(ctx, run)
	return err
}

// identify returns the name of a program's workflow, and the hash of its code.
func identify(ctx context.Context, program *Program) (workflow, code string, err error) {
	hello, err := program.Describe(ctx)
	if err != nil {
		return "", "", err
	}
	code, err = program.Code(ctx)
	return hello.Workflow, code, err
}

// Submit is Run for a job that workers do, but returns once they have the order.
func (j *Job) Submit(ctx context.Context) error {
	err := j.submit(ctx)
	if err == nil {
		j.remote.NoteUnserved(ctx)
	}
	return err
}

// submit keeps the user's choices apart from the config, since a zero among them is still a choice.
func (j *Job) submit(ctx context.Context) error {
	chosen, opts := j.Session.Engine, j.Options
	order := cluster.Order{Budget: opts.Budget, Observability: chosen.Observability}
	if opts.Retries > 0 || chosen.Retries != nil {
		order.Retries = new(opts.Retries)
	}
	opts.Budget = chosen.Budget
	opts.Park = true // no worker has anyone to ask
	order.Job.Input, order.Job.Options = string(j.input), opts
	if j.past == nil {
		runs.MarkOwn(j.runsDir, j.ID, j.Source)
	}
	return j.remote.Submit(ctx, order)
}

// runRemote submits the job, and follows the run until the workers are done with it.
// OnEvent is given only the events that the run did not have before.
func (j *Job) runRemote(ctx context.Context) (Result, error) {
	if err := j.submit(ctx); err != nil {
		return Result{}, err
	}
	before := len(cmp.Or(j.past, new(journal.Run)).Events)
	local := runs.Run{Path: j.Path()} // Wait keeps it up to date
	ended := make(chan error, 1)
	go func() { ended <- j.remote.Wait(ctx, "") }()
	going := func() bool { return len(ended) == 0 }
	for going() && j.events() <= before {
		time.Sleep(pollEvery)
	}
	untaken := map[string]bool{}
	for _, receipt := range j.remote.Receipts {
		if !receipt.Early && !receipt.Repeated {
			untaken[receipt.Question.StepID] = true
		}
	}
	var closing *journal.Event
	result, err := follow(ctx, local, going, func(e journal.Event) {
		if e.Type.RunStatus() != journal.StatusRunning {
			closing = &e
		}
		if e.Seq > before && (e.Type == journal.TypeApproval || e.Type == journal.TypeAnswerRefused) {
			delete(untaken, e.StepID)
		}
		if e.Seq > before && j.Options.OnEvent != nil {
			j.Options.OnEvent(e)
		}
	})
	gaveUp := <-ended
	now := peek(local.Path)
	switch {
	case ctx.Err() != nil:
		return Result{RunID: j.ID}, ErrLeftGoing
	case gaveUp != nil && now.Events <= before:
		return Result{}, gaveUp
	case gaveUp != nil && now.Status == journal.StatusRunning:
		err = gaveUp
	case now.Events == 0:
		return Result{}, &astralis.InterruptedError{Reason: journal.Canceled, Message: "the run was canceled before it began"}
	case result.Journal != "" && closing != nil: // someone else's order may have begun since
		result, err = outcome.Of(result, closing)
		if closing.Seq <= before {
			j.Unchanged = closing
		}
	}
	for _, id := range slices.Sorted(maps.Keys(untaken)) {
		j.Session.note("note: step %s has not taken your answer. Unless the run is canceled, it will if it asks the same again.", id)
	}
	return result, err
}
