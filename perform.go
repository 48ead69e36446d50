package astralis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// perform takes a step from its start to its outcome.
func perform[T any](ctx context.Context, s *step, body func(context.Context, *step) (T, error)) (T, error) {
	var zero, value T
	defer s.parent.unwatch(s)
	defer s.countWork()()
	if err := s.begin(); err != nil {
		return zero, err
	}
	returned := false
	defer func() {
		if !returned {
			s.interruptForGoexit()
		}
	}()
	ctx = context.WithValue(ctx, stepKey{}, s)
	switch {
	case s.replaying && s.mayChange():
		s.skippedHooks = func() error { return s.runBeforeHooks(ctx) }
	case s.replaying && !s.runsUserCode():
		ctx = context.WithoutCancel(ctx) // a timeout of today can't change what happened
	}
	var output json.RawMessage
	err := s.join(guard(func() (err error) {
		if !s.replaying {
			if err := s.runBeforeHooks(ctx); err != nil {
				return err
			}
		}
		supplied := s.supplied()
		if supplied {
			value, err = suppliedResult[T](s)
		} else {
			value, err = body(ctx, s)
		}
		if err != nil || s.kind == journal.KindFanout && !supplied {
			return err
		}
		// The workflow gets the value as a resumed run would. A model's answer is decoded from JSON as it is.
		output, err = jsonx.Marshal(value)
		if err == nil && s.kind != journal.KindInfer && s.kind != journal.KindAgent {
			value = zero
			err = jsonx.Unmarshal(output, &value)
		}
		if err != nil {
			return misconfigured("the result can't be stored as JSON: %v", err)
		}
		return nil
	}))
	err = s.finish(ctx, output, err)
	returned = true
	if s.inParkedCall() { // the tool may now act, and must not be entered again after a power cut
		err = cmp.Or(s.run.sync(), err)
	}
	if err != nil {
		return zero, err
	}
	return value, nil
}

// inParkedCall reports whether the step may be what its parent's tool call was parked in.
func (s *step) inParkedCall() bool {
	if s.past == nil || s.past.Parent == nil {
		return false
	}
	call := s.past.Parent.OpenCall()
	return call != nil && call.Parked
}

// runsUserCode reports whether the workflow's own code runs in the step even when
// it is settled. That code may be waiting for its context to end.
func (s *step) runsUserCode() bool {
	return s.kind == journal.KindFanout || s.kind == journal.KindWorker || s.kind == journal.KindGo
}

func (s *step) begin() error {
	if stop := s.haltIfStopping(); stop != nil {
		return stop
	}
	if past := s.past; past != nil {
		same := past.Kind == s.kind && past.Name == s.name
		switch {
		case same && past.Outcome != nil:
			s.replaying = true
			return nil
		case !same && !s.mayChange():
			return s.diverge("the record has %s in its place", label(past.ID, past.Kind, past.Name))
		case !same:
			s.past = &journal.Step{StepStart: journal.StepStart{Rules: journal.Rules}, Stale: true, Again: true, Actions: past.Actions} // none of it is this step's
			return s.startAttempt(s.dropActions())
		}
	}
	return s.startAttempt(0)
}

// startAttempt writes the start of an attempt, after those of any ancestors that need one.
func (s *step) startAttempt(redoSeq int) error {
	if s.past == nil && !s.parent.isLive() || s.parent.isReplaying() {
		if err := s.parent.goLive(s.label()); err != nil {
			s.inheritHalt(s.parent)
			return err
		}
	}
	s.attempt++
	_, supplied := s.run.opts.Choices.Supply[s.id]
	_, err := s.write(&journal.StepStart{Kind: s.kind, Name: s.name, Attempt: s.attempt, RedoSeq: redoSeq, Supplied: supplied, Items: s.items, Finished: s.finishedWorkers(), Rules: s.rules()})
	return err
}

// rules returns the [journal.Rules] that an agent follows: those that it began with.
func (s *step) rules() int {
	switch {
	case s.kind != journal.KindAgent:
		return 0
	case s.past != nil:
		return s.past.Rules
	}
	return journal.Rules
}

// join waits for the step's children, and returns its error with theirs.
func (s *step) join(err error) error {
	s.mu.Lock()
	s.returned = true
	s.mu.Unlock()
	return s.awaitTasks(0, err)
}

// awaitTasks is join for a step that goes on, and leaves its first few tasks running.
func (s *step) awaitTasks(from int, err error) error {
	s.running.Wait()
	tasks := s.tasks[from:]
	s.tasks = s.tasks[:from]
	for _, task := range tasks {
		<-task.done
		s.inheritHalt(task.step)
		if !task.awaited.Load() {
			err = cmp.Or(err, task.err)
		}
	}
	return err
}

// finish settles the step's one outcome, unless it was interrupted.
func (s *step) finish(ctx context.Context, output json.RawMessage, err error) error {
	defer s.close()
	if err == nil {
		s.checkNothingSkipped()
	}
	// It may have come from a task that is not the step's own child.
	if stop, ok := errors.AsType[*InterruptedError](err); ok && s.run.stopping() {
		return s.halt(stop)
	}
	if stop := s.stopReason(); stop != nil {
		if !s.effectDone || err != nil || s.haltReason() != nil {
			return s.halt(stop)
		}
		// The effect has happened, so its result is recorded although the run is stopping.
		ctx = context.WithoutCancel(ctx)
	}
	if stop := s.checkAnswersUsed(err); stop != nil {
		return stop
	}
	if s.isReplaying() {
		if stands, err := s.compareOutcome(output, err); stands {
			if s.mayChange() {
				_, lost := s.write(journal.StepReused{})
				return cmp.Or(lost, err)
			}
			return err
		}
	}
	err = s.runAfterHooks(ctx, output, err)
	s.close()
	if err != nil {
		return s.fail(s.wrap(err))
	}
	if lost := s.noteChange(output, nil); lost != nil {
		return lost
	}
	_, lost := s.write(&journal.StepEnd{Kind: s.kind, Name: s.name, Output: output})
	return lost
}

// fail records the step's own [StepError], and returns it as a resumed run would.
func (s *step) fail(err error) error {
	if lost := s.noteChange(nil, err); lost != nil {
		return lost
	}
	failure := s.run.withoutFoundSecrets(describeFailure(err))
	failure.Cause = failure.Cause.Causes[0]
	if _, lost := s.write(journal.StepError{Kind: s.kind, Name: s.name, Failed: failure, CauseSeq: s.cause}); lost != nil {
		return lost
	}
	return s.wrap(withoutSecrets(failure.Cause, s.run.listedSecrets()).Err())
}

func (s *step) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
}
