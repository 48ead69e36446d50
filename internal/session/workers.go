package session

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/cluster/client"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/worker"
	"github.com/astralis-go/astralis/journal"
)

// This file acts on a run that a service or "astralis worker" has, without running its code.

// isServed reports whether workers may take a run from its folder or database.
func isServed(run *journal.Run, place runs.Run) bool {
	return place.InDatabase() || run.Start.Code != "" && !peek(place.Path).Remote
}

// onlyWorkersHaveCode reports whether a run is served, and this command has no code that it may run for it.
func onlyWorkersHaveCode(run *journal.Run, place runs.Run, target Target) bool {
	source := run.Start.Source
	return isServed(run, place) && target.Workflow == "" && (!exists(source) || !runs.IsOwn(place.Path, source))
}

// Requeue leaves a run for a worker to resume, and returns its id, if only workers have its
// code. Otherwise the id is empty, and the run is for [Session.Resume].
func (s Session) Requeue(ctx context.Context, target Target, choices astralis.Choices) (runID string, _ error) {
	if s.Cluster.HasWorkers() {
		return "", nil
	}
	place, err := s.Locate(ctx, target.Ref)
	if err != nil {
		return "", err
	}
	// Only the first event is needed to tell, and most runs are not served.
	events, err := place.Read(ctx, 0)
	if err != nil {
		return "", err
	}
	defer events.Close()
	run := new(journal.Run)
	if first, err := events.Next(); err != nil || run.Add(first) != nil || !onlyWorkersHaveCode(run, place, target) {
		return "", nil //nolint:nilerr // a resume reports it
	}
	run, err = place.Load(ctx)
	if err != nil {
		return "", err
	}
	if run.Status == journal.StatusDone && len(run.FailedItems())+len(choices.Redo)+len(choices.Supply) == 0 {
		return "", fmt.Errorf("run %s is done, so there is nothing for a worker to resume", run.ID)
	}
	err = worker.Requeue(ctx, place.Served(), run.ID, choices)
	if errors.Is(err, journal.ErrLocked) {
		err = fmt.Errorf("run %s %w", run.ID, client.ErrGoing)
	}
	return run.ID, err
}

// cancelPatience is how long a worker has to stop a run.
const cancelPatience = 30 * time.Second

// cancelServed asks whoever has a run to cancel it, and waits for that. No process is signaled, since
// it may be on another machine, and has other runs.
func cancelServed(ctx context.Context, run *journal.Run, place runs.Run) error {
	if err := worker.Cancel(ctx, place.Served(), run); err != nil {
		return err
	}
	for deadline := time.Now().Add(cancelPatience); time.Now().Before(deadline); time.Sleep(pollEvery) {
		switch now, err := place.Summary(ctx); {
		case err != nil:
			return err
		case now.Status == journal.StatusInterrupted:
			return nil
		case now.Status == journal.StatusDone, now.Status == journal.StatusFailed:
			return fmt.Errorf("run %s ended before it could be canceled: it is %s", run.ID, now.Status)
		case now.Status != journal.StatusRunning: // its holder has let go without seeing the request
			if err := worker.Cancel(ctx, place.Served(), run); err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("run %s has not stopped yet; the request stands, for its worker or the next", run.ID)
}
