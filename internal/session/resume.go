package session

import (
	"context"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis"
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
	switch remote, onWorkers := isOnTemporal(j.place), j.Session.Cluster.HasWorkers(); {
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
