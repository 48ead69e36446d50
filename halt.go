package astralis

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/astralis-go/astralis/journal"
)

// This file has the ways to stop short of an outcome, so that the run can be resumed.
//
// To halt a step is to leave it, and the steps above it, with no outcome. Other
// branches go on, and get as far as they can. To park is to halt for a question.
// To interrupt the run is to let no step start anywhere in it.

// halt leaves the step without an outcome, and returns the first reason that it was given.
func (s *step) halt(stop *InterruptedError) *InterruptedError {
	if s.halted.CompareAndSwap(nil, stop) {
		s.announceHalt(stop)
	}
	return s.halted.Load()
}

// haltFor halts the step for a reason that begins at it, and that the run will end with.
func (s *step) haltFor(reason journal.Reason, format string, args ...any) *InterruptedError {
	stop := &InterruptedError{Reason: reason, StepID: s.id, Message: fmt.Sprintf(format, args...)}
	s.run.noteHalt(stop)
	return s.halt(stop)
}

// inheritHalt halts s if another step, on which it depends, has halted.
func (s *step) inheritHalt(other *step) {
	if stop := other.halted.Load(); stop != nil {
		_ = s.halt(stop) // seen when s goes on
	}
}

// haltIfStopping halts the step if it may start nothing, and returns why, or nil.
func (s *step) haltIfStopping() *InterruptedError {
	stop := cmp.Or(s.run.interruption(), s.canceledByHalt())
	if stop == nil {
		return nil
	}
	return s.halt(stop)
}

// stopReason returns why the step can have no outcome, or nil. That is its halt, or a
// cancel that it has yet to halt for: whatever it returns then may be only part of its result.
func (s *step) stopReason() *InterruptedError {
	if stop := s.halted.Load(); stop != nil {
		return stop
	}
	if s.run.ctx.Err() != nil {
		return s.run.interruption()
	}
	return s.canceledByHalt()
}

// interrupt interrupts the run, and halts the step.
func (s *step) interrupt(stop *InterruptedError) *InterruptedError {
	return s.halt(s.run.interrupt(stop))
}

// interruptForGoexit stops the run because the step's goroutine is exiting with no
// result, which would otherwise pass for a zero one.
func (s *step) interruptForGoexit() {
	message := s.label() + " ended its goroutine with runtime.Goexit, as t.Fatal does: return an error instead"
	s.run.cancel(s.interrupt(&InterruptedError{Reason: journal.Crashed, StepID: s.id, Message: message}))
	_ = s.join(nil) // its tasks are interrupted too
	s.enterPhase(closed)
}

// interrupt lets no more steps start, and returns the first reason that it was given.
func (r *run) interrupt(stop *InterruptedError) *InterruptedError {
	r.interruptedBy.CompareAndSwap(nil, stop)
	return r.interruptedBy.Load()
}

// interruption returns why no step may start, or nil. It interrupts a run whose context has
// ended, or whose worker wants it back.
func (r *run) interruption() *InterruptedError {
	if draining := r.terms().Draining; draining != nil && draining() {
		return r.interrupt(&InterruptedError{Reason: journal.Queued, Message: "the run is left for another worker"})
	}
	if err := r.ctx.Err(); err != nil && r.interruptedBy.Load() == nil {
		message := "the run was interrupted"
		if cause := context.Cause(r.ctx); !errors.Is(cause, context.Canceled) {
			message += ": " + cause.Error()
		}
		return r.interrupt(&InterruptedError{Reason: journal.Canceled, Message: message, Err: err})
	}
	return r.interruptedBy.Load()
}

// noteHalt offers a halt as the one that the run ends with. A divergence is preferred, since
// it explains what else went wrong, and among halts for one reason that of the first step.
func (r *run) noteHalt(stop *InterruptedError) {
	r.mu.Lock()
	defer r.mu.Unlock()
	first := r.haltedBy
	switch {
	case first == nil,
		first.Reason != stop.Reason && stop.Reason == journal.Diverged,
		first.Reason == stop.Reason && journal.CompareIDs(stop.StepID, first.StepID) < 0:
		r.haltedBy = stop
	}
}

// stopping reports whether the run is sure to end with no outcome.
func (r *run) stopping() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.interruptedBy.Load() != nil || r.haltedBy != nil || r.questions.parked.Load()
}
