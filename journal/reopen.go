package journal

import (
	"fmt"
	"slices"
)

// resume takes back the outcomes that a resumed run works out again.
func (r *Run) resume(e *Event) error {
	resumed, err := Decode[RunResumed](e)
	if err != nil {
		return err
	}
	r.Launch = resumed.Launch
	if r.Root.Status() == StatusFailed && !resumed.Extend {
		if err := r.Root.retry(); err != nil {
			return err
		}
	}
	r.Root.Outcome = nil
	for _, id := range slices.Concat(resumed.Redo, resumed.Supplied, resumed.Stale) {
		if r.steps[id] == nil {
			return fmt.Errorf("event %d names step %s, which has not started", e.Seq, id)
		}
	}
	for _, id := range resumed.Redo {
		r.steps[id].redo()
	}
	for _, id := range resumed.Supplied {
		r.steps[id].reopen()
	}
	for _, id := range resumed.Stale {
		r.steps[id].Stale = true
	}
	return nil
}

// retry reopens a failed step, and those under it that it failed by.
func (s *Step) retry() error {
	failure, err := s.Failure()
	if err != nil {
		return err
	}
	s.Outcome, s.Again = nil, true
	if failure.CauseSeq > 0 {
		s.Actions = slices.DeleteFunc(s.Actions, func(a Action) bool { return a.End == nil || a.End.Seq >= failure.CauseSeq })
	}
	for _, child := range s.Children {
		if child.Status() != StatusFailed || !s.failedBy(child, failure.FailedStepID) {
			continue
		}
		child.staleLaterSiblings()
		if err := child.retry(); err != nil {
			return err
		}
	}
	return nil
}

// failedBy reports whether a failed child is why s failed. If the error of s
// wraps that of no step, its last child is the likely cause.
func (s *Step) failedBy(child *Step, failedStepID string) bool {
	switch {
	case s.Kind == KindFanout:
		return true
	case failedStepID == s.ID:
		return s.Kind != KindAgent && child == s.Children[len(s.Children)-1]
	}
	return child.Holds(failedStepID)
}

// redo forgets what a step did.
func (s *Step) redo() {
	for child := range s.Descendants() {
		child.Outcome, child.Actions, child.Again, child.Stale = nil, nil, true, true
	}
	s.Actions, s.Again = nil, true
	s.reopen()
}

// reopen takes back a step's outcome. What followed it is reused only if unchanged.
func (s *Step) reopen() {
	for ; s.Parent != nil; s = s.Parent {
		s.staleLaterSiblings()
		s.Outcome = nil
	}
}

// staleLaterSiblings marks the steps that may have depended on the outcome of s.
func (s *Step) staleLaterSiblings() {
	if s.Outcome == nil || s.Parent.Kind == KindFanout {
		return
	}
	for _, sibling := range s.Parent.Children {
		if sibling != s && sibling.followed(s) {
			sibling.Stale = true
			for child := range sibling.Descendants() {
				child.Stale = true
			}
		}
	}
}

// followed reports whether s came after the outcome of its sibling, or failed by it.
func (s *Step) followed(sibling *Step) bool {
	last := s.Events[len(s.Events)-1]
	mayHaveWaited := s.Kind == KindGo && sibling.Kind == KindGo && CompareIDs(sibling.ID, s.ID) < 0 && (s.Outcome == nil || s.Outcome.Seq > sibling.Outcome.Seq)
	if s.Start.Seq > sibling.Outcome.Seq || mayHaveWaited || last.Type == TypeStepReused && last.Seq > sibling.Outcome.Seq {
		return true
	}
	if s.Status() != StatusFailed {
		return false
	}
	failure, _ := s.Failure() // a damaged one names no step
	return sibling.Holds(failure.FailedStepID)
}
