package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/cluster/client"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/journal"
)

// prepareRemote finds the code that the workers must have, and connects to them. It
// checks no key, since they have their own.
func (j *Job) prepareRemote(ctx context.Context) (err error) {
	s, p := j.Session, j.past
	s.Observers = nil // the worker that leads the run observes it
	if p == nil {
		j.Env, err = s.setupFor(j.Source)
	} else {
		j.Env, err = s.Setup()
	}
	if err != nil {
		return err
	}
	j.Options = s.WorkflowOptions(j.Env)
	j.Options.Choices = j.choices
	var workflow string
	if j.Source != "" {
		program, err := s.Build(ctx, j.Source, nil)
		if err != nil {
			return err
		}
		if workflow, j.code, err = identify(ctx, program); err != nil {
			return err
		}
	}
	switch {
	case p == nil:
		j.Options.Source, j.Options.Cwd = j.Source, s.Dir
		j.remote, err = s.Cluster.Begin(ctx, s.Shared(), j.ID, workflow)
		return err
	case j.Source == "":
		j.code = p.Launch.Code
		s.note("note: the run keeps its code, %s; to move it to other code, add --workflow FILE", j.code)
	case workflow != p.Start.Workflow:
		return fmt.Errorf("run %s is of the workflow %q, and %s is %q", p.ID, p.Start.Workflow, j.Source, workflow)
	case j.code != p.Launch.Code:
		s.note("note: %s has changed, so the run moves from the code %s to %s", j.Source, p.Launch.Code, j.code)
	}
	j.remote, err = s.Cluster.Join(ctx, p.place.Shared(), p.Run)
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
	var past *journal.Run
	if j.past != nil {
		past = j.past.Run
	} else {
		markOwn(j.runsDir, j.ID, j.Source)
	}
	err := j.remote.Submit(ctx, cluster.Ref{Run: j.ID, Code: j.code, Keep: j.Source == ""}, order, past)
	if errors.Is(err, client.ErrGoing) {
		return errStillGoing(j.ID)
	}
	return err
}

// runRemote submits the job, and follows the run until the workers are done with it.
// OnEvent is given only the events that the run did not have before.
func (j *Job) runRemote(ctx context.Context) (Result, error) {
	if err := j.submit(ctx); err != nil {
		return Result{}, err
	}
	var before int
	if j.past != nil {
		before = len(j.past.Events)
	}
	ended := make(chan error, 1)
	go func() { ended <- j.remote.Wait(ctx) }()
	going := func() bool { return len(ended) == 0 }
	for going() && j.Events(ctx) <= before {
		time.Sleep(pollEvery)
	}
	untaken := maps.Clone(j.choices.Answers)
	var closing *journal.Event
	result, err := follow(ctx, runs.Run{Path: j.Path()}, going, func(e journal.Event) {
		if e.Type.RunStatus() != journal.StatusRunning {
			closing = &e
		}
		if e.Seq > before && e.Type == journal.TypeApproval {
			delete(untaken, e.StepID)
		}
		if e.Seq > before && j.Options.OnEvent != nil {
			j.Options.OnEvent(e)
		}
	})
	gaveUp := <-ended
	now := peek(ctx, j.Path())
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
		result.Output, err = outcomeOf(closing)
		if closing.Seq <= before {
			j.Unchanged = closing
		}
	}
	for _, id := range slices.Sorted(maps.Keys(untaken)) {
		j.Session.note("note: step %s has not taken your answer. Unless the run is canceled, it will if it asks the same again.", id)
	}
	return result, err
}
