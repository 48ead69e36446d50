package journal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/model"
)

// This file decides what a resume takes back. The tree does so as it is read, so
// that the engine and every view agree on which outcomes stand.

// resume takes in a run_resumed. It takes back the error that ended the run, and
// the outcomes of the items to retry and of the steps that the user chose to redo or to supply.
func (r *Run) resume(e *Event) error {
	resumed, err := Decode[RunResumed](e)
	if err != nil {
		return err
	}
	r.Launch = resumed.Launch
	switch {
	case resumed.Input != nil:
		r.beginTurn(e, resumed.Workflow, resumed.Input)
	case resumed.Extend: // by the first release, which recorded no turns
	case resumed.TornError != nil:
		err = r.retryChildren(&r.Root, resumed.TornError.FailedStepID, resumed.Rules)
	case r.Root.Status() == StatusFailed:
		err = r.retry(&r.Root, resumed.Rules)
	}
	if err != nil {
		return err
	}
	r.Root.Outcome = nil
	r.LastTurn().Outcome = nil
	named := slices.Concat(resumed.Redo, resumed.Retry, resumed.Supplied, resumed.Stale)
	for _, answer := range resumed.Answers {
		named = append(named, answer.StepID)
	}
	for _, id := range named {
		if r.steps[id] == nil {
			return fmt.Errorf("event %d names step %s, which has not started", e.Seq, id)
		}
	}
	for _, id := range resumed.Retry {
		if err := r.retryItem(r.steps[id], resumed.Rules); err != nil {
			return err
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

// FailedItems returns the workers that have an [Step.ItemFailure], of the fan-outs that went
// on past them, in the last turn and in the order of the tree. It leaves out those inside a
// step whose code a resume does not run again, such as a Do.
func (r *Run) FailedItems() (failed []*Step) {
	var search func(parent *Step)
	search = func(parent *Step) {
		for _, s := range parent.Children {
			if !s.Kind.HoldsCode() || s.Supplied || s.Stale || !r.LastTurn().Holds(s.ID) {
				continue
			}
			if parent.Status() == StatusDone && s.ItemFailure() != nil {
				failed = append(failed, s)
			}
			search(s)
		}
	}
	search(&r.Root)
	return failed
}

// ItemFailure returns the step that a worker's item has failed on, or nil. That is the worker if
// it failed. If it succeeded, it is its last step that calls a model, if that model was unavailable:
// the worker has handled an error that says nothing of the item.
func (s *Step) ItemFailure() *Step {
	switch {
	case s.Kind != KindWorker || s.Outcome == nil:
		return nil
	case s.Status() == StatusFailed:
		return s
	}
	for _, child := range slices.Backward(s.Children) {
		if child.Stale || !child.Kind.CallsModel() {
			continue
		}
		if child.Status() != StatusFailed {
			return nil
		}
		failure, _ := child.Failure() // a damaged one has no cause
		if cause, ok := errors.AsType[*model.Error](failure.Cause.Err()); ok && cause.Unavailable() {
			return child
		}
		return nil
	}
	return nil
}

// CallsModel reports whether a step of this kind gets its result from a model.
func (k Kind) CallsModel() bool { return k == KindInfer || k == KindAgent || k == KindEmbed }

// HoldsCode reports whether the workflow's own code runs in a step of this kind even when it is replayed.
func (k Kind) HoldsCode() bool { return k == KindFanout || k == KindWorker || k == KindGo }

// retryItem reopens the step that a worker's item has failed on, and the steps that went on past it.
func (r *Run) retryItem(worker *Step, rules int) error {
	failed := cmp.Or(worker.ItemFailure(), worker)
	failed.staleLaterSiblings()
	if err := r.retry(failed, rules); err != nil {
		return err
	}
	worker.redoReads()
	worker.reopen()
	return nil
}

// redoReads has a worker read again what it gave to an Infer or an Embed that is being retried, since
// the user may have mended that. Its reads are the idempotent steps directly before, which hold no others.
func (s *Step) redoReads() {
	retried := slices.IndexFunc(s.Children, func(child *Step) bool {
		return child.Again && (child.Kind == KindInfer || child.Kind == KindEmbed)
	})
	for _, before := range slices.Backward(s.Children[:max(0, retried)]) {
		if !before.Idempotent || before.Supplied || len(before.Children) > 0 {
			return
		}
		before.redo()
	}
}

// retry reopens a failed step, and those under it that made it fail. The step keeps
// its actions from before the one that it failed on.
func (r *Run) retry(s *Step, rules int) error {
	failure, err := s.Failure()
	if err != nil {
		return err
	}
	s.Outcome = nil
	s.Again = true
	if failure.CauseSeq > 0 {
		s.Actions = slices.DeleteFunc(s.Actions, func(a Action) bool { return a.End == nil || a.End.Seq >= failure.CauseSeq })
	}
	return r.retryChildren(s, failure.FailedStepID, rules)
}

// retryChildren reopens the children that made s fail, given the deepest step that its error names.
func (r *Run) retryChildren(s *Step, failedStepID string, rules int) error {
	for _, child := range s.Children {
		if child.Status() != StatusFailed || !r.LastTurn().Holds(child.ID) || !s.failedBy(child, failedStepID, rules) {
			continue
		}
		child.staleLaterSiblings()
		if err := r.retry(child, rules); err != nil {
			return err
		}
	}
	return nil
}

// failedBy reports whether a failed child is why s failed. If the error of s wraps
// that of no step, its last child is the likely cause. That is only a guess, and
// the workflow may have handled the error, so no effect is repeated on it.
func (s *Step) failedBy(child *Step, failedStepID string, rules int) bool {
	switch {
	case s.Kind == KindFanout:
		return true
	case failedStepID != s.ID:
		return child.Holds(failedStepID)
	case s.Kind == KindAgent, child != s.Children[len(s.Children)-1]:
		return false
	}
	return rules == 0 || !child.FailedInEffect()
}

// FailedInEffect reports whether a step has failed, and trying it again could repeat
// a Do, a memory step or a tool call that failed.
func (s *Step) FailedInEffect() bool {
	if s.Status() != StatusFailed {
		return false
	}
	if s.Kind == KindDo || s.Kind == KindMemory {
		return true
	}
	failure, _ := s.Failure() // a damaged one has no cause
	isFailedCall := func(a Action) bool {
		return a.End != nil && a.End.Seq == failure.CauseSeq && a.End.Type == TypeToolResult
	}
	return slices.ContainsFunc(s.Actions, isFailedCall) || slices.ContainsFunc(s.Children, (*Step).FailedInEffect)
}

// redo forgets what a step and those under it did.
func (s *Step) redo() {
	for child := range s.Descendants() {
		child.Outcome = nil
		child.Actions = nil
		child.Again = true
		child.Stale = true
	}
	s.Actions = nil
	s.Again = true
	s.reopen()
}

// reopen takes back the outcomes of a step and of those above it. What followed
// them becomes stale.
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

// followed reports whether s may have used the outcome of its sibling: it began or
// was reused after that, it is a later task that may have waited for it, or it failed by it.
func (s *Step) followed(sibling *Step) bool {
	ended := sibling.Outcome.Seq
	reusedSince := func(e *Event) bool { return e.Type == TypeStepReused && e.Seq > ended }
	isLaterTask := s.Kind == KindGo && sibling.Kind == KindGo && CompareIDs(sibling.ID, s.ID) < 0
	switch {
	case s.Start.Seq > ended,
		slices.ContainsFunc(s.Events, reusedSince),
		isLaterTask && (s.Outcome == nil || s.Outcome.Seq > ended):
		return true
	case s.Status() != StatusFailed:
		return false
	}
	failure, _ := s.Failure() // a damaged one names no step
	return sibling.Holds(failure.FailedStepID)
}
