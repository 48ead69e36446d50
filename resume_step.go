package astralis

import (
	"encoding/json"
	"slices"

	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
)

// This file has what a resume changes about one step: a result that the user supplies,
// and one that is outdated.
//
// A step that runs again may have another result. A later request or tool call shows
// whether it used that, since it is compared with the record. The function of a later
// Do does not, so its recorded result must not pass as current.

// noteChange writes a step_changed if the step is about to end otherwise than it last did.
func (s *step) noteChange(output json.RawMessage, failure error) error {
	if s.past == nil {
		return nil
	}
	events := s.run.past.Step(s.id).Events // which also hold the outcomes that were taken back
	last := lastIndex(events, func(e *journal.Event) bool { return e.Type == journal.TypeStepEnd || e.Type == journal.TypeStepError })
	if last < 0 || endedWith(events[last], output, failure) {
		return nil
	}
	s.run.changed.Store(true)
	_, err := s.write(journal.StepChanged{})
	return err
}

// endedWith reports whether an outcome has this output or error, but for secrets.
func endedWith(outcome *journal.Event, output json.RawMessage, failure error) bool {
	if failure != nil {
		was, err := journal.Decode[journal.StepError](outcome)
		return err == nil && redact.Matches(was.Error, failure.Error())
	}
	was, err := journal.Decode[journal.StepEnd](outcome)
	return err == nil && redact.Matches(string(runfile.Detached(was.Output)), string(runfile.Detached(output)))
}

// checkOutdated is for a step whose result came from a function or a person. If an earlier
// result has changed since, a repeatable step goes live, and any other halts for a person to choose.
func (s *step) checkOutdated(repeatable bool) error {
	if !s.replaying.Load() || !s.past.Stale {
		return nil
	}
	// Any change counts, since a value can travel by a captured variable or another task's Wait.
	r := s.run
	changed := r.changed.Load() || r.resumeState().LastChange > s.past.Events[len(s.past.Events)-1].Seq
	kept := slices.ContainsFunc(r.opts.Choices.Keep, func(id string) bool { return r.past.Step(id).Holds(s.id) })
	switch {
	case !changed, kept:
		return nil
	case repeatable:
		return s.redoOrDiverge("a result before it has changed")
	}
	return s.haltFor(journal.Outdated, "%s has finished, but an earlier result that it may have used has changed since", s.label())
}

// supplied reports whether the step's result is given by the user, now or on record.
func (s *step) supplied() bool {
	_, now := s.run.opts.Choices.Supply[s.id]
	return now || s.replaying.Load() && s.past.Supplied
}

// suppliedResult returns the result that the user gives. If that does not fit its type, the step halts.
func suppliedResult[T any](s *step) (value T, err error) {
	if s.replaying.Load() {
		if err := s.checkOutdated(false); err != nil {
			return value, err
		}
		return recordedResult[T](s)
	}
	value, err = decode[T]("the result that was supplied for "+s.label(), s.run.opts.Choices.Supply[s.id])
	if err != nil { // not a failure of the step, or the next resume would run it again unasked
		return value, s.haltFor(journal.UnknownOutcome, "%v", err)
	}
	return value, nil
}
