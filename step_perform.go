package astralis

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// perform takes a step from its start to its outcome: it begins the step, runs body,
// waits for the children, and records how it ended. The error is a [*StepError] if the
// step failed, and an [*InterruptedError] if it halted.
func perform[T any](ctx context.Context, s *step, body func(context.Context, *step) (T, error)) (T, error) {
	var zero, value T
	defer s.parent.unwatch(s)
	defer s.countWork()()
	if err := s.begin(); err != nil {
		return zero, err
	}
	finished := false
	defer func() {
		if !finished {
			s.interruptForGoexit()
		}
	}()
	ctx = context.WithValue(ctx, stepKey{}, s)
	switch {
	case s.replaying.Load() && s.mayChange():
		s.skippedHooks = func() error { return s.runBeforeHooks(ctx) }
	case s.replaying.Load() && !s.runsUserCode():
		ctx = context.WithoutCancel(ctx) // a timeout in this process can't change what is on record
	}
	var output json.RawMessage
	err := guard(func() (err error) {
		value, output, err = runBody(ctx, s, body)
		return err
	})
	err = s.finish(ctx, output, s.join(err))
	finished = true
	if s.inParkedCall() { // the tool may act from here on, and must not be entered again after a power cut
		if lost := s.run.sync(); lost != nil {
			return zero, lost
		}
	}
	if err != nil {
		return zero, err
	}
	return value, nil
}

// runBody gets the step's result, from body or from the user, and returns it with its
// JSON. A fan-out has none, since its workers have theirs.
func runBody[T any](ctx context.Context, s *step, body func(context.Context, *step) (T, error)) (value T, output json.RawMessage, err error) {
	if !s.replaying.Load() {
		if err := s.runBeforeHooks(ctx); err != nil {
			return value, nil, err
		}
	}
	supplied := s.supplied()
	if supplied {
		value, err = suppliedResult[T](s)
	} else {
		value, err = body(ctx, s)
	}
	if err != nil || s.kind == journal.KindFanout && !supplied {
		return value, nil, err
	}
	// The workflow gets the value back from JSON, as a resumed run would. A model's answer came that way.
	output, err = jsonx.Marshal(value)
	if err == nil && s.kind != journal.KindInfer && s.kind != journal.KindAgent {
		value = *new(T)
		err = jsonx.Unmarshal(output, &value)
	}
	return value, output, notJSON("the result", err)
}

// inParkedCall reports whether the step may be what its parent's tool call was parked in.
func (s *step) inParkedCall() bool {
	return s.past != nil && s.run.journal != nil && s.parent.resumeState().Call.Parked
}

// runsUserCode reports whether the workflow's own code runs in the step even when
// it is replaying. That code may be waiting for its context to end.
func (s *step) runsUserCode() bool {
	return s.kind == journal.KindFanout || s.kind == journal.KindWorker || s.kind == journal.KindGo
}

// begin has the step replay its outcome on record, or else starts an attempt at it.
// If the run is stopping, or the record has another step in its place, it halts.
func (s *step) begin() error {
	if stop := s.haltIfStopping(); stop != nil {
		return stop
	}
	past := s.past
	switch {
	case past == nil:
		return s.startAttempt(0)
	case past.Kind != s.kind || past.Name != s.name:
		if !s.mayChange() {
			return s.diverge("the record has %s in its place", label(past.ID, past.Kind, past.Name))
		}
		// The record is of another step, so all that this one keeps of it is the actions to drop.
		s.past = &journal.Step{StepStart: journal.StepStart{Rules: currentRules}, Stale: true, Again: true, Actions: past.Actions}
		return s.startAttempt(s.dropActions())
	case past.Outcome == nil:
		return s.startAttempt(0)
	}
	s.replaying.Store(true)
	return nil
}

// startAttempt writes a step_start, after those of any ancestors that must go live for
// it. RedoSeq is the first action on record that the attempt does not reuse, or 0.
func (s *step) startAttempt(redoSeq int) error {
	if s.past == nil && !s.parent.isLive() || s.parent.replaying.Load() {
		if err := s.parent.goLive(s.label()); err != nil {
			s.inheritHalt(s.parent)
			return err
		}
	}
	s.attempt++
	_, supplied := s.run.opts.Choices.Supply[s.id]
	_, err := s.write(&journal.StepStart{
		Kind: s.kind, Name: s.name, Attempt: s.attempt, RedoSeq: redoSeq, Supplied: supplied, Idempotent: s.idempotent,
		Items: s.items, Finished: s.finishedWorkers(), Rules: s.rules(),
	})
	return err
}

// currentRules numbers the engine's behaviour, where a later release must be able to
// tell what an earlier one did.
const currentRules = 1

// rules returns the number of the rules that an agent follows: those that it began with.
func (s *step) rules() int {
	switch {
	case s.kind != journal.KindAgent:
		return 0
	case s.past != nil:
		return s.past.Rules
	}
	return currentRules
}

// join is awaitChildren for a step whose code has returned with err.
func (s *step) join(err error) error {
	s.enterPhase(returned)
	return s.awaitChildren(0, err)
}

// awaitChildren waits for the step's running child, and for its tasks from the given
// index on, and inherits their halts. It returns err, or else the first error of a
// task that nobody has waited for.
func (s *step) awaitChildren(firstTask int, err error) error {
	s.running.Wait()
	tasks := s.tasks[firstTask:]
	s.tasks = s.tasks[:firstTask]
	for _, task := range tasks {
		s.run.activity.block(s, task.step)
		<-task.done
		s.inheritHalt(task.step)
		if err == nil && !task.awaited.Load() {
			err = task.err
		}
	}
	return err
}

// finish ends a step whose code returned output or err. It halts the step, or confirms
// its outcome on record, or runs the hooks and writes a new outcome. It returns the
// error for the step's caller.
func (s *step) finish(ctx context.Context, output json.RawMessage, err error) error {
	defer s.enterPhase(closed)
	if err == nil {
		s.checkNothingSkipped()
	}
	// The halt may be that of a task which is not the step's own child.
	if stop, ok := errors.AsType[*InterruptedError](err); ok && s.run.stopping() {
		return s.halt(stop)
	}
	if stop := s.stopReason(); stop != nil {
		if !s.effectDone || err != nil || s.halted.Load() != nil {
			return s.halt(stop)
		}
		// The effect has happened, so its result is recorded although the run is stopping.
		ctx = context.WithoutCancel(ctx)
	}
	if stop := s.checkAnswersUsed(err); stop != nil {
		return stop
	}
	if s.replaying.Load() {
		if stands, err := s.compareOutcome(output, err); stands {
			if s.mayChange() {
				if _, lost := s.write(journal.StepReused{}); lost != nil {
					return lost
				}
			}
			return err
		}
	}
	err = s.runAfterHooks(ctx, output, err)
	s.enterPhase(closed)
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
	failure := s.run.describeFailure(err)
	failure.Cause = failure.Cause.Causes[0] // what the StepError wraps
	if _, lost := s.write(journal.StepError{Kind: s.kind, Name: s.name, Failed: failure, CauseSeq: s.cause}); lost != nil {
		return lost
	}
	return s.wrap(withoutSecrets(failure.Cause, s.run.listedSecrets()).Err())
}
