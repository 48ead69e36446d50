package service

import (
	"context"

	"github.com/astralis-go/astralis/internal/deploy"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

type (
	// A Rehearsal says how the runs that have not ended would fare on this code: how many
	// Runs were tried, the Stops among them, and the ids of those whose trial was Partial.
	Rehearsal = deploy.Report
	// A Stop is a run that would not go on, by its RunID, with the StepID and Why.
	Stop = deploy.Stop
)

// Rehearse tries this program's code on each run that is parked, queued, crashed or running,
// as [astralis.Workflow.Rehearse] does. Call it from a new build before that is deployed. It
// takes no lease and writes nothing. The error is only for runs that could not be read.
func (s *Service[In, Out]) Rehearse(ctx context.Context) (Rehearsal, error) {
	list, err := s.store.Find(ctx, store.Query{Workflow: s.workflow.Name(), Statuses: deploy.Unended()})
	if err != nil {
		return Rehearsal{}, err
	}
	return deploy.Check(ctx, s.store, list, func(ctx context.Context, run *journal.Run) error {
		return s.workflow.Rehearse(ctx, run, s.opts.Run)
	})
}
