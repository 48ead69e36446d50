package astralis

import (
	"encoding/json"
	"slices"

	"github.com/astralis-go/astralis/internal/redact"
	"github.com/astralis-go/astralis/journal"
)

// A step that runs again may have another result. Later requests and tool calls
// show whether they used it, but what a function captures is not on record. This
// file keeps the result of such a function from passing as current.

// noteChange records that the step is about to end otherwise than it last did.
func (s *step) noteChange(output json.RawMessage, failure error) error {
	if s.past == nil {
		return nil
	}
	was := lastOutcome(s.run.past.Step(s.id))
	if was == nil || endedWith(was, output, failure) {
		return nil
	}
	seq, err := s.write(journal.StepChanged{})
	s.passOnChange(seq)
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

// passOnChange tells the code that gets the step's result, and so the steps that it starts from now on.
func (s *step) passOnChange(seq int) {
	caller := s.parent
	if s.kind == journal.KindWorker {
		caller = caller.parent
	}
	caller.mu.Lock()
	defer caller.mu.Unlock()
	caller.changed = max(caller.changed, seq)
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

// checkInputs is for a step whose result came from a function or a person. If one
// that they may have used has changed since, it runs again, or a person must choose.
func (s *step) checkInputs(repeatable bool) error {
	holds := func(id string) bool { return s.run.past.Step(id).Holds(s.id) }
	switch {
	case !s.settled || !s.past.Stale || s.changed < s.past.Events[len(s.past.Events)-1].Seq:
		return nil
	case slices.ContainsFunc(s.run.opts.Choices.Keep, holds):
		return nil
	case repeatable:
		return s.differ("a result before it has changed")
	}
	return s.stall(journal.Outdated, "%s has finished, but an earlier result that it may have used has changed since", s.label())
}
