package astralis

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/internal/text/textdiff"
	"github.com/astralis-go/astralis/journal"
)

// This file holds a step to what earlier processes recorded of it. Code always
// runs again. What it asks of the outside is handed back from the record for as
// long as that lasts, and only then done for real.

// nextRecorded returns the next action on record, or nil.
func (s *step) nextRecorded() *journal.Action {
	if s.past == nil || s.next >= len(s.past.Actions) {
		return nil
	}
	return &s.past.Actions[s.next]
}

// nextIs reports whether the next action on record begins with an event of this type.
func (s *step) nextIs(t journal.Type) bool {
	action := s.nextRecorded()
	return action != nil && action.Begin.Type == t
}

// takeRecorded hands back the data of the event that ended the next action.
func takeRecorded[P journal.Payload](s *step) (P, error) {
	end := s.nextRecorded().End
	s.next++
	return decodeRecorded[P](s, end)
}

// decodeRecorded returns the data of an event, unless some of it is missing.
func decodeRecorded[P journal.Payload](s *step, e *journal.Event) (P, error) {
	p, err := journal.Decode[P](e)
	switch {
	case err != nil:
		err = s.diverge("%v", err)
	case e.Redacted:
		err = s.haltForRedacted()
	}
	return p, err
}

func (s *step) haltForRedacted() error {
	return s.haltFor(journal.UnknownOutcome, "a secret was redacted from the result of %s, so the journal does not hold all of it", s.label())
}

// asRecorded reports whether a value is the one on record, but for secrets.
func asRecorded[T any](was, now T) bool {
	a, errA := jsonx.Marshal(was)
	b, errB := jsonx.Marshal(now)
	return errA == nil && errB == nil && redact.Matches(string(a), string(b))
}

// isLive reports whether goLive has nothing to check or do.
func (s *step) isLive() bool {
	return s.run.journal != nil && s.run.interruption() == nil && !s.isReplaying()
}

// goLive returns nil if the step may do something, named by what, for real.
func (s *step) goLive(what string) error {
	if stop := s.haltIfStopping(); stop != nil {
		return stop
	}
	if !s.isReplaying() {
		if s.run.journal != nil {
			return nil
		}
		if s.past != nil && s.past.Outcome != nil {
			return s.diverge("the record ends before %s", what)
		}
		return s.haltFor(journal.UnknownOutcome, "%s was cut short before %s, so the run can't be replayed further; it can be resumed", s.label(), what)
	}
	if s.past.Status() == journal.StatusFailed && !s.mayChange() {
		return s.recordedCause() // it got no further then either
	}
	return s.redoOrDiverge("the record ends before %s", what)
}

// mayChange reports whether the step followed from one that was retried or redone.
func (s *step) mayChange() bool { return s.past.Stale && s.run.journal != nil }

// redoOrDiverge is told that the step does not do as recorded. It returns nil if the
// step may change, having begun a new attempt at it.
func (s *step) redoOrDiverge(format string, args ...any) error {
	if !s.mayChange() {
		return s.diverge(format, args...)
	}
	s.redoing.Lock()
	defer s.redoing.Unlock()
	settled, redoSeq := s.isReplaying(), s.dropActions()
	if !settled && redoSeq == 0 {
		return nil
	}
	if err := s.startAttempt(redoSeq); err != nil || !settled {
		return err
	}
	s.mu.Lock()
	s.replaying = false
	s.mu.Unlock()
	return guard(s.skippedHooks)
}

// dropActions gives up the rest of the record, and returns the seq at which that began, or 0.
func (s *step) dropActions() int {
	action := s.nextRecorded()
	if action == nil {
		return 0
	}
	s.next = len(s.past.Actions)
	return action.Begin.Seq
}

func (s *step) diverge(format string, args ...any) error {
	stop := s.haltFor(journal.Diverged, "%s differs from the journal: %s", s.label(), fmt.Sprintf(format, args...))
	if s.run.journal != nil {
		_ = s.run.interrupt(stop) // the other branches stop too, before they spend more
	}
	return stop
}

// haltFor halts this branch of the run.
func (s *step) haltFor(reason journal.Reason, format string, args ...any) *InterruptedError {
	stop := &InterruptedError{Reason: reason, StepID: s.id, Message: fmt.Sprintf(format, args...)}
	s.run.noteHalt(stop)
	return s.halt(stop)
}

// checkNothingSkipped is for a step that succeeded, and so should have used its whole record.
func (s *step) checkNothingSkipped() {
	if s.past == nil || s.stopReason() != nil || s.skipsChildren() || s.isReplaying() && s.past.Status() == journal.StatusFailed {
		return
	}
	if action := s.nextRecorded(); action != nil {
		_ = s.redoOrDiverge("it ends before its recorded %s (event %d)", action.Begin.Type, action.Begin.Seq) // seen as s.halted
		return
	}
	for _, child := range slices.Backward(s.past.Children) {
		if ordinal(child.ID) <= s.children {
			return
		}
		if !child.Stale && !child.Again && child.Status() == journal.StatusDone {
			_ = s.redoOrDiverge("it ends without %s", label(child.ID, child.Kind, child.Name)) // as above
			return
		}
	}
}

// skipsChildren reports whether the step's children belong to code that is not run again.
func (s *step) skipsChildren() bool {
	return s.kind == journal.KindDo || s.kind == journal.KindMemory || s.supplied()
}

// supplied reports whether the step's result is given by the user, now or on record.
func (s *step) supplied() bool {
	_, now := s.run.opts.Choices.Supply[s.id]
	return now || s.isReplaying() && s.past.Supplied
}

func suppliedResult[T any](s *step) (value T, err error) {
	if s.replaying {
		if err := s.checkOutdated(false); err != nil {
			return value, err
		}
		return recordedResult[T](s)
	}
	shape, err := schemaOf[T]()
	if err == nil {
		value, err = decode[T](shape, "the result that was supplied for "+s.label(), s.run.opts.Choices.Supply[s.id])
	}
	if err != nil { // not a failure of the step, or the next resume would run it again unasked
		return value, s.haltFor(journal.UnknownOutcome, "%v", err)
	}
	return value, nil
}

func recordedResult[T any](s *step) (value T, err error) {
	if s.past.Status() == journal.StatusFailed {
		return value, s.recordedCause()
	}
	end, err := decodeRecorded[journal.StepEnd](s, s.past.Outcome)
	if err == nil {
		if err := jsonx.Unmarshal(end.Output, &value); err != nil {
			return value, s.diverge("its recorded result is no longer of its type: %v", err)
		}
	}
	return value, err
}

// compareOutcome compares a settled step's outcome with the recorded one, and reports
// whether that stands, with the error to return if so.
func (s *step) compareOutcome(output json.RawMessage, err error) (stands bool, _ error) {
	var difference error
	switch failed := s.past.Status() == journal.StatusFailed; {
	case failed && !s.mayChange(), failed && err != nil && err.Error() == s.recordedCause().Error():
		return true, s.wrap(s.recordedCause())
	case failed:
		difference = s.redoOrDiverge("it no longer fails as it did")
	case err != nil:
		difference = s.redoOrDiverge("it succeeded then, and now fails: %v", err)
	case s.kind != journal.KindWorker && s.kind != journal.KindGo:
		return true, nil // the result follows from what was handed back
	default:
		end, _ := journal.Decode[journal.StepEnd](s.past.Outcome) // a damaged one differs
		if redact.Matches(string(end.Output), string(output)) {
			return true, nil
		}
		difference = s.redoOrDiverge("its result has changed\n%s", textdiff.JSON(end.Output, output))
	}
	return difference != nil, difference
}

func (s *step) recordedCause() error {
	failure, err := s.past.Failure()
	if err != nil {
		return err
	}
	return failure.Cause.Err()
}

// runEffect runs the body of a step that is recorded only by its outcome.
func runEffect[T any](ctx context.Context, s *step, repeatable bool, body func(context.Context) (T, error)) (value T, err error) {
	if _, err := schemaOf[T](); err != nil {
		return value, err
	}
	if s.replaying {
		return recordedResult[T](s)
	}
	if s.run.journal == nil {
		return value, s.goLive("its result")
	}
	if s.past != nil && s.past.Outcome == nil && !s.past.Again && !repeatable {
		return value, s.haltForUnknownOutcome()
	}
	// Its start is on record, so the body is called even if the run is stopping.
	// Otherwise a resumed run would have to ask a person whether it had acted.
	if err := ctx.Err(); err != nil && s.stopReason() == nil {
		return value, err
	}
	if err := s.run.sync(); err != nil {
		return value, err
	}
	value, err = body(ctx)
	s.effectDone = err == nil && !repeatable
	return value, err
}

func (s *step) haltForUnknownOutcome() error {
	if s.kind == journal.KindDo && s.run.questions.waitUnder(s.past) {
		return s.haltFor(journal.UnknownOutcome, "%s stopped halfway for a question, and entering it again could repeat what it had done: "+
			"ask before it, or make it a DoIdempotent, and then answer again", s.label())
	}
	return s.haltFor(journal.UnknownOutcome, "%s began and has no result on record, so it may or may not have acted", s.label())
}
