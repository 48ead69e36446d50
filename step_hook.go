package astralis

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/astralis-go/astralis/journal"
)

// A Hook watches the edges of every step. It can fail a step, by returning an
// error, but can't change what the step is given or returns. Any of its
// functions may be nil. They run in the order of [Options.Hooks], in parallel
// for parallel steps, and not for steps that are replayed from a journal.
type Hook struct {
	BeforeStep func(context.Context, StepInfo) error
	// AfterStep is given a copy of the result. That of a fan-out is nil, since
	// its workers have theirs.
	AfterStep func(context.Context, StepInfo, json.RawMessage) error
	// OnStepError is given a copy of the error. Every hook's is called, and
	// their errors are joined to the step's.
	OnStepError func(context.Context, StepInfo, error) error
}

// runBeforeHooks calls each BeforeStep, and stops at the first error.
func (s *step) runBeforeHooks(ctx context.Context) error {
	for _, hook := range s.run.opts.Hooks {
		if hook.BeforeStep != nil {
			if err := hook.BeforeStep(ctx, CurrentStep(ctx)); err != nil {
				return err
			}
		}
	}
	return nil
}

// runAfterHooks shows the hooks the step's output or error. It returns the step's
// error, with any of theirs.
func (s *step) runAfterHooks(ctx context.Context, output json.RawMessage, err error) error {
	for _, hook := range s.run.opts.Hooks {
		if err == nil && hook.AfterStep != nil {
			err = guard(func() error { return hook.AfterStep(ctx, CurrentStep(ctx), slices.Clone(output)) })
		}
	}
	cause := err
	for _, hook := range s.run.opts.Hooks {
		if cause != nil && hook.OnStepError != nil {
			also := guard(func() error { return hook.OnStepError(ctx, CurrentStep(ctx), journal.FailureOf(cause).Err()) })
			if also != nil {
				err = errors.Join(err, also)
			}
		}
	}
	return err
}
