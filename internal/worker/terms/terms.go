// Package terms tells the engine that a run belongs to a worker. The terms go in the
// run's context, since they are no options for a user to set.
package terms

import "context"

// Terms are those on which the engine is given one run.
type Terms struct {
	// RunID keeps them from applying to another run that a step starts.
	RunID string
	// Queue has a new run only checked and recorded, for a worker to take.
	Queue bool
	// Code identifies the worker's code.
	Code string
	// NoMail is true if the mailbox was empty when the run was taken, so that a resume need not read it.
	NoMail bool
	// Draining, if set, reports whether the worker wants the run back. No step starts after that,
	// those under way go on for as long as the run's context does, and the run is left queued.
	Draining func() bool
}

type key struct{}

// With returns a context that carries the terms.
func With(ctx context.Context, t Terms) context.Context { return context.WithValue(ctx, key{}, t) }

// Of returns the terms of a run, which are zero unless it belongs to a worker.
func Of(ctx context.Context, runID string) Terms {
	if t, _ := ctx.Value(key{}).(Terms); t.RunID == runID {
		return t
	}
	return Terms{}
}
