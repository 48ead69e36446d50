package astralis

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/internal/text/textdiff"
	"github.com/astralis-go/astralis/journal"
)

// This file checks a step against what earlier processes recorded of it. Code always
// runs again. What it asks of the outside is replayed from the record for as long as
// that lasts, and only then done for real. A replay and a resume differ only in that
// a replay has no journal to write, and so may never go live.

// resumeState returns what the step was in the middle of when its run last stopped.
func (s *step) resumeState() resume.Step {
	if s.past == nil {
		return resume.Step{}
	}
	return s.run.resumeState().Step(s.past.ID)
}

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

// takeRecorded uses up the next action, and returns the data of the event that ended it.
func takeRecorded[P journal.Payload](s *step) (P, error) {
	end := s.nextRecorded().End
	s.next++
	return decodeRecorded[P](s, end)
}

// decodeRecorded returns the data of an event. If that is damaged or has lost a secret, the step halts.
func decodeRecorded[P journal.Payload](s *step, e *journal.Event) (P, error) {
	e, err := withFiles(s.run.stored(), e)
	if err != nil {
		return *new(P), s.haltFor(journal.UnknownOutcome, "a file that %s recorded can't be read: %v", s.label(), err)
	}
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

// isLive reports whether the step can act for real, with nothing for goLive to do.
func (s *step) isLive() bool {
	return s.run.journal != nil && s.run.interruption() == nil && !s.replaying.Load()
}

// goLive must be called before a step does anything for real, which what names. It
// returns nil if the step may, which for a replaying one means that it has begun a new
// attempt. Otherwise it halts the step, or returns the error that it has on record.
func (s *step) goLive(what string) error {
	if stop := s.haltIfStopping(); stop != nil {
		return stop
	}
	switch {
	case s.failureStands():
		return s.recordedCause() // it got no further then either
	case s.replaying.Load():
		return s.redoOrDiverge("the record ends before %s", what)
	case s.run.journal != nil:
		return nil
	case s.run.rehearsal != nil:
		return s.haltWhereLive()
	case s.past != nil && s.past.Outcome != nil:
		return s.diverge("the record ends before %s", what)
	}
	return s.haltFor(journal.UnknownOutcome, "%s was cut short before %s, so the run can't be replayed further; it can be resumed", s.label(), what)
}

// failureStands reports whether the step is replaying a failure that it can't depart from.
func (s *step) failureStands() bool {
	return s.replaying.Load() && s.past.Status() == journal.StatusFailed && !s.mayChange()
}

// mayChange reports whether a step with a past may depart from it: this is a resume,
// and the step followed from one that was retried or redone.
func (s *step) mayChange() bool { return s.past.Stale && s.run.journal != nil }

// redoOrDiverge deals with a step that does not do as recorded, in the way that the
// message says. If the step may change, it drops the rest of its record and goes live:
// that writes a step_start, runs the hooks that were skipped, and returns nil unless
// either fails. Any other step diverges.
func (s *step) redoOrDiverge(format string, args ...any) error {
	if !s.mayChange() {
		return s.diverge(format, args...)
	}
	s.redoing.Lock()
	defer s.redoing.Unlock()
	wasReplaying := s.replaying.Load()
	redoSeq := s.dropActions()
	if !wasReplaying && redoSeq == 0 {
		return nil
	}
	if err := s.startAttempt(redoSeq); err != nil || !wasReplaying {
		return err
	}
	s.replaying.Store(false)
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

// diverge halts a step that does not do as recorded. In a resume it interrupts the run too.
func (s *step) diverge(format string, args ...any) error {
	if s.run.rehearsal != nil && s.past != nil && s.past.Stale {
		return s.haltWhereLive()
	}
	stop := s.haltFor(journal.Diverged, "%s differs from the journal: %s", s.label(), fmt.Sprintf(format, args...))
	if s.run.journal != nil {
		_ = s.run.interrupt(stop) // the other branches stop too, before they spend more
	}
	return stop
}

// checkNothingSkipped is for a step that succeeded, and so should have used its whole
// record. If it has not, it goes live or halts, as redoOrDiverge decides.
func (s *step) checkNothingSkipped() {
	codeNotRerun := s.kind == journal.KindDo || s.kind == journal.KindMemory || s.supplied()
	if s.past == nil || codeNotRerun || s.stopReason() != nil || s.replaying.Load() && s.past.Status() == journal.StatusFailed {
		return
	}
	if action := s.nextRecorded(); action != nil {
		_ = s.redoOrDiverge("it ends before its recorded %s (event %d)", action.Begin.Type, action.Begin.Seq) // the caller sees the halt
		return
	}
	for _, child := range slices.Backward(s.past.Children) {
		if ordinal(child.ID) <= s.children {
			return
		}
		if !child.Stale && child.Status() == journal.StatusDone {
			_ = s.redoOrDiverge("it ends without %s", label(child.ID, child.Kind, child.Name)) // as above
			return
		}
	}
}

// recordedResult returns the result or the error that the step has on record.
func recordedResult[T any](s *step) (value T, err error) {
	if s.past.Status() == journal.StatusFailed {
		return value, s.recordedCause()
	}
	end, err := decodeRecorded[journal.StepEnd](s, s.past.Outcome)
	if err != nil {
		return value, err
	}
	if err := jsonx.Unmarshal(end.Output, &value); err != nil {
		return value, s.diverge("its recorded result is no longer of its type: %v", err)
	}
	return value, nil
}

// compareOutcome checks how a replaying step has ended against its outcome on record.
// If it must write no other outcome, stands is true, and the error is for its caller.
// Otherwise the step has gone live.
func (s *step) compareOutcome(output json.RawMessage, err error) (stands bool, _ error) {
	var stop error
	failed := s.past.Status() == journal.StatusFailed
	switch {
	case s.failureStands(), failed && err != nil && err.Error() == s.recordedCause().Error():
		return true, s.wrap(s.recordedCause())
	case failed:
		stop = s.redoOrDiverge("it no longer fails as it did")
	case err != nil:
		stop = s.redoOrDiverge("it succeeded then, and now fails: %v", err)
	case s.kind != journal.KindWorker && s.kind != journal.KindGo, // the result follows from what was replayed
		endedWith(s.past.Outcome, output, nil):
		return true, nil
	default:
		end, _ := journal.Decode[journal.StepEnd](s.past.Outcome) // a damaged one differs
		stop = s.redoOrDiverge("its result has changed\n%s", textdiff.JSON(runfile.Detached(end.Output), runfile.Detached(output)))
	}
	return stop != nil, stop
}

// recordedCause returns what the step failed with on record, less its own [StepError].
func (s *step) recordedCause() error {
	failure, err := s.past.Failure()
	if err != nil {
		return err
	}
	return failure.Cause.Err()
}
