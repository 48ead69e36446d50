package astralis

import (
	"encoding/json"
	"slices"

	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
)

// A step that runs again may have another result. A later request or tool call shows
// whether it used that, since it is compared with the record. The function of a later
// Do does not, so this file keeps its recorded result from passing as current.

// noteChange writes a step_changed if the step is about to end otherwise than it last did.
func (s *step) noteChange(output json.RawMessage, failure error) error {
	if s.past == nil {
		return nil
	}
	was := lastOutcome(s.run.past.Step(s.id))
	if was == nil || endedWith(was, output, failure) {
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
	return err == nil && redact.Matches(string(was.Output), string(output))
}

// lastOutcome returns that of the last attempt to have one, even if it has been taken back.
func lastOutcome(step *journal.Step) *journal.Event {
	for _, e := range slices.Backward(step.Events) {
		if e.Type == journal.TypeStepEnd || e.Type == journal.TypeStepError {
			return e
		}
	}
	return nil
}

// checkOutdated is for a step whose result came from a function or a person. If an earlier
// result has changed since, a repeatable step goes live, and any other halts for a person to choose.
func (s *step) checkOutdated(repeatable bool) error {
	if !s.replaying || !s.past.Stale {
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
