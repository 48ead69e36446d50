package session

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/cluster/client"
	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/journal"
)

// Resume returns the job of continuing a run in its own journal.
func (s Session) Resume(ctx context.Context, target Target, choices astralis.Choices) (*Job, error) {
	j, err := s.open(ctx, target, true)
	if err != nil {
		return nil, err
	}
	return j, j.admit(choices)
}

// admit refuses a run that can't go on from here, and otherwise readies its job to resume it.
func (j *Job) admit(choices astralis.Choices) error {
	j.choices = choices
	switch remote, onWorkers := peek(j.place.Path).Remote && !j.place.InDatabase(), j.Session.Cluster.HasWorkers(); {
	case remote && onWorkers:
		return nil
	case remote:
		return errOnTemporal(j.ID)
	case onWorkers:
		return fmt.Errorf("run %s was not started with --temporal, so it can't go on there: leave the flag out", j.ID)
	case j.past.Status == journal.StatusRunning:
		return fmt.Errorf("run %s %w", j.ID, client.ErrGoing)
	}
	if err := j.enter(); err != nil || j.Source != "" {
		return err
	}
	return vetTask(j.past, j.place.Path, &j.choices) // so that nothing is started for a run that will be refused
}

func errOnTemporal(runID string) error {
	return fmt.Errorf("run %s is on Temporal or in a database: add --temporal ADDRESS, or the --runs-dir of its database", runID)
}

// carryOver gives the job what it keeps of the run so far, and lets the rest go: whoever
// resumes the run reads it again, under the lock.
func (j *Job) carryOver() {
	p := j.past
	j.past = nil
	j.Options.Choices = j.choices
	// The user's caps outrank the run's, which outrank the config's.
	j.Options.Budget = j.Session.Engine.Budget.Or(p.Launch.Budget).Or(j.Options.Budget)
	// A run that was willing to wait still is.
	j.Options.Park = p.Status == journal.StatusParked || resume.Read(p).Answered
	if p.Status == journal.StatusDone && len(p.FailedItems())+len(j.choices.Redo)+len(j.choices.Supply) == 0 {
		j.Unchanged = p.Last()
	}
	for step := range p.Root.Descendants() {
		underWay := step.Kind == journal.KindAgent && step.Status() != journal.StatusDone && len(step.Actions) > 1
		if underWay && !slices.Contains(j.choices.Redo, step.ID) {
			j.ModelKept = append(j.ModelKept, step.ID)
		}
	}
}

// A WhichStepError is for an answer that names no step, to a run in which several wait.
type WhichStepError struct{ Waiting []journal.Question }

func (e *WhichStepError) Error() string {
	return fmt.Sprintf("%d steps are waiting: choose with --step ID", len(e.Waiting))
}

// Answer is Resume for a parked run, with one decision for the questions of the given
// steps. With no steps, it is for the only question, or else the error is a [*WhichStepError].
func (s Session) Answer(ctx context.Context, target Target, choices astralis.Choices, decision astralis.Decision, steps []string) (*Job, error) {
	j, err := s.open(ctx, target, true)
	if err != nil {
		return nil, err
	}
	waiting := j.past.Waiting()
	if s.Cluster.HasWorkers() && j.past.Status == journal.StatusRunning {
		waiting = cluster.Waiting(j.past)
	}
	switch {
	case len(waiting) == 0:
		return nil, fmt.Errorf("run %s is not waiting for an answer: it is %s", j.ID, j.past.Status)
	case len(steps) == 0 && len(waiting) > 1:
		return nil, &WhichStepError{waiting}
	case len(steps) == 0:
		steps = []string{waiting[0].StepID}
	}
	choices.Answers = map[string]astralis.Decision{}
	state := resume.Read(j.past)
	for _, id := range steps {
		choices.Answers[id] = decision
		if step := state.Step(id); step.Lapsed() {
			s.note("note: the question of step %s lapsed at %s, so the run goes on as if nobody had answered", id, step.Deadline.Local().Format(time.DateTime))
		}
	}
	return j, j.admit(choices)
}
