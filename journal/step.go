package journal

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// A Step is what a journal says of one step, over all its attempts.
type Step struct {
	ID string
	// StepStart is that of the last attempt.
	StepStart
	Parent *Step
	// Children are in the order of their ids.
	Children []*Step

	// Start and Outcome belong to the last attempt. Outcome is step_end or
	// step_error, or nil.
	Start, Outcome *Event
	// Events are all the step's own, from every attempt.
	Events []*Event
	// Actions are those that stand, and that a replay uses. Failed model
	// calls, and whatever a later attempt did over, are only in Events.
	Actions []Action

	// Again marks a step that is due another attempt, although it may have acted.
	Again bool
	// Stale marks a step that followed from one that has since been retried or
	// redone. It may come out otherwise, or the run may never reach it again.
	Stale bool

	request *Event // awaiting its response
}

// An Action is something that a step got from outside its code: a request and
// its response, a tool call and its result, or a refusal, an approval, a
// notice or a context cut, each of which is its own Begin and End.
type Action struct {
	// End is nil for a tool call that has no result.
	Begin, End *Event
}

// Status returns how the last attempt stands.
func (s *Step) Status() Status {
	switch {
	case s.Outcome == nil:
		return StatusRunning
	case s.Outcome.Type == TypeStepError || s.Outcome.Type == TypeRunError:
		return StatusFailed
	}
	return StatusDone
}

// Failure returns the error of a step, or of a root, whose status is failed.
// For any other it returns an error.
func (s *Step) Failure() (StepError, error) {
	if s.Outcome == nil {
		return StepError{}, fmt.Errorf("step %q has no outcome", s.ID)
	}
	if s.Outcome.Type == TypeRunError {
		run, err := Decode[RunError](s.Outcome)
		return StepError{Failed: run.Failed}, err
	}
	return Decode[StepError](s.Outcome)
}

// Descendants yields the steps under s, each before its children.
func (s *Step) Descendants() iter.Seq[*Step] {
	return func(yield func(*Step) bool) { s.walk(yield) }
}

func (s *Step) walk(yield func(*Step) bool) bool {
	for _, child := range s.Children {
		if !yield(child) || !child.walk(yield) {
			return false
		}
	}
	return true
}

// add takes in one of the step's own events.
func (s *Step) add(e *Event) {
	s.Events = append(s.Events, e)
	switch e.Type {
	case TypeStepEnd, TypeStepError, TypeRunEnd, TypeRunError:
		s.Outcome = e
		s.Stale = false
	case TypeStepReused:
		s.Stale = false
		if s.Kind == KindFanout || s.Kind == KindWorker || s.Kind == KindGo {
			break // each child that the run came back to says so itself
		}
		for child := range s.Descendants() {
			child.Stale = false
		}
	case TypeInferenceRequest:
		s.request = e
	case TypeInferenceResponse:
		if s.request != nil {
			s.Actions = append(s.Actions, Action{Begin: s.request, End: e})
			s.request = nil
		}
	case TypeToolCall:
		s.dropOpenCall() // if there is one, it is being made again
		s.Actions = append(s.Actions, Action{Begin: e})
	case TypeToolResult:
		if s.hasOpenCall() {
			s.Actions[len(s.Actions)-1].End = e
		}
	case TypeToolBlocked:
		s.dropOpenCall()
		s.Actions = append(s.Actions, Action{Begin: e, End: e})
	case TypeContextCut, TypeAgentNotice:
		s.Actions = append(s.Actions, Action{Begin: e, End: e})
	case TypeApproval:
		if s.Kind.Asks() {
			s.Actions = append(s.Actions, Action{Begin: e, End: e})
		}
	}
}

// hasOpenCall reports whether the last action is a tool call with no result.
func (s *Step) hasOpenCall() bool {
	return len(s.Actions) > 0 && s.Actions[len(s.Actions)-1].End == nil
}

func (s *Step) dropOpenCall() {
	if s.hasOpenCall() {
		s.Actions = s.Actions[:len(s.Actions)-1]
	}
}

// startStep takes in a step_start: it adds the step to the tree if it is new, and
// drops the actions that the attempt does not reuse.
func (r *Run) startStep(e *Event) error {
	start, err := Decode[StepStart](e)
	if err != nil {
		return err
	}
	step := r.steps[e.StepID]
	if step == nil {
		parent := r.Step(e.StepID[:max(0, strings.LastIndexByte(e.StepID, '.'))])
		if parent == nil || e.StepID == "" {
			return fmt.Errorf("event %d starts step %q, which has no parent", e.Seq, e.StepID)
		}
		step = &Step{ID: e.StepID, Parent: parent}
		r.steps[step.ID] = step
		at := len(parent.Children)
		for at > 0 && CompareIDs(parent.Children[at-1].ID, step.ID) > 0 {
			at--
		}
		parent.Children = slices.Insert(parent.Children, at, step)
	}
	if start.RedoSeq > 0 {
		step.Actions = slices.DeleteFunc(step.Actions, func(a Action) bool { return a.Begin.Seq >= start.RedoSeq })
	}
	step.StepStart = start
	step.Start = e
	step.Outcome = nil
	step.Again = false
	return nil
}

// CompareIDs orders step ids as the tree does: 2 before 2.1 before 10.
func CompareIDs(a, b string) int {
	for a != "" && b != "" {
		x, restOfA, _ := strings.Cut(a, ".")
		y, restOfB, _ := strings.Cut(b, ".")
		if c := cmp.Or(len(x)-len(y), cmp.Compare(x, y)); c != 0 {
			return c
		}
		a, b = restOfA, restOfB
	}
	return len(a) - len(b)
}

// Holds reports whether the step with the given id is s or lies under it.
func (s *Step) Holds(id string) bool {
	return s.ID == "" || id == s.ID || strings.HasPrefix(id, s.ID+".")
}
