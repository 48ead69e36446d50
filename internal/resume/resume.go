// Package resume works out from a journal what only a resumed run needs to know:
// the answers that wait to be used, the deadlines of questions, and the tool calls
// that may be entered again. The tree of steps itself is the journal package's.
package resume

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
)

// State is where a run stands for whoever takes it up.
type State struct {
	// Answered is true if a resume has brought an answer in the run's last turn.
	Answered bool
	// LastChange is the seq of the last step_changed, or 0.
	LastChange int

	run   *journal.Run
	steps map[string]*Step
}

// A Step is what one step was in the middle of.
type Step struct {
	// Deadline is that of the step's wait, if it has one, and Until is when its sleep ends.
	Deadline, Until time.Time
	// Answer is one that the step has been given, and has not acted on.
	Answer *journal.Approval
	// Call is about its tool call that has begun and has no result, if it has one.
	Call Call

	holds *Call // its parent's call, if its question is why that is parked
}

// A Call is a tool call that has begun and has no result.
type Call struct {
	// Parked marks a call that was left for a question under it, and has not got past
	// the step that asked. A resumed run enters it again, even if it is not repeatable.
	Parked bool
	// Approval is the yes that the call began with, if it needed one.
	Approval *journal.Approval

	open bool
}

// Lapsed reports whether the deadline of the step's question has passed with no answer.
func (s Step) Lapsed() bool {
	return s.Answer == nil && !s.Deadline.IsZero() && !time.Now().Before(s.Deadline)
}

// Read goes through the events of a run. Data that is damaged counts as empty.
func Read(run *journal.Run) *State {
	st := &State{run: run, steps: map[string]*Step{}}
	for _, e := range run.Events {
		st.add(e)
	}
	return st
}

// Step returns the state of the step with the given id.
func (st *State) Step(id string) Step {
	if s := st.steps[id]; s != nil {
		return *s
	}
	return Step{}
}

// track is Step for changing the state.
func (st *State) track(id string) *Step {
	if st.steps[id] == nil {
		st.steps[id] = new(Step)
	}
	return st.steps[id]
}

func (st *State) add(e *journal.Event) {
	s := st.track(e.StepID)
	switch e.Type {
	case journal.TypeRunResumed:
		st.addResumed(e)
	case journal.TypeRunParked:
		st.addParked(e)
	case journal.TypeStepChanged:
		st.LastChange = e.Seq
	case journal.TypeStepStart:
		if !s.Call.open {
			break
		}
		if start, _ := journal.Decode[journal.StepStart](e); start.RedoSeq > 0 {
			s.Call = Call{}
		}
	case journal.TypeStepEnd, journal.TypeStepError:
		// A tool that was parked in the step goes on to code that has not run before.
		if s.holds != nil {
			s.holds.Parked = false
		}
		*s = Step{Call: s.Call}
	case journal.TypeStepWaiting:
		waiting, _ := journal.Decode[journal.StepWaiting](e)
		s.Deadline, s.Until = waiting.Deadline, waiting.Until
		s.Answer = nil
	case journal.TypeAnswerRefused:
		s.Answer = nil
	case journal.TypeStepParked:
		parked, _ := journal.Decode[journal.StepParked](e)
		s.Deadline = cmp.Or(parked.Deadline, s.Deadline)
		s.Answer = nil
		st.parkCallsAbove(e.StepID)
	case journal.TypeApproval:
		s.Deadline = time.Time{}
		s.Answer = nil
		// One about a tool call waits for the call, or its refusal. An approve step's is its result.
		if approval, _ := journal.Decode[journal.Approval](e); approval.Tool != "" {
			s.keepAnswer(approval, e)
		}
	case journal.TypeToolCall:
		s.Call.open = true
		s.Call.Approval = cmp.Or(s.Answer, s.Call.Approval)
		s.Answer = nil
	case journal.TypeToolResult:
		s.Call = Call{}
	case journal.TypeToolBlocked:
		s.Call = Call{}
		s.Answer = nil
	}
}

// addResumed forgets the answers that a run_resumed takes back, and keeps those that it brings.
func (st *State) addResumed(e *journal.Event) {
	resumed, _ := journal.Decode[journal.RunResumed](e)
	if resumed.Input != nil { // a turn begins
		st.Answered = false
	}
	for _, redone := range resumed.Redo {
		step := st.run.Step(redone)
		for _, under := range slices.AppendSeq([]*journal.Step{step}, step.Descendants()) {
			s := st.track(under.ID)
			*s = Step{holds: s.holds}
		}
	}
	if resumed.Forked || resumed.AskAgain {
		for _, s := range st.steps {
			s.Answer = nil
			s.Call.Approval = nil
		}
	}
	for _, answer := range resumed.Answers {
		st.track(answer.StepID).keepAnswer(answer, e)
		st.Answered = true
	}
}

// addParked takes in the questions of a run_parked. An answer that the code no
// longer agrees with is given up, so that the run can go on without it.
func (st *State) addParked(e *journal.Event) {
	parked, _ := journal.Decode[journal.RunParked](e)
	for _, q := range parked.Waiting {
		st.parkCallsAbove(q.StepID)
		if parked.Stopped != nil && parked.Stopped.Reason == journal.Diverged {
			st.track(q.StepID).Answer = nil
		}
	}
}

// keepAnswer gives the step an answer from the event e, unless it has lost a secret.
func (s *Step) keepAnswer(answer journal.Approval, e *journal.Event) {
	s.Answer = &answer
	if LostSecret(answer, e) {
		s.Answer = nil
	}
}

// LostSecret reports whether a secret was redacted from the note or the value of an answer that e holds.
func LostSecret(answer journal.Approval, e *journal.Event) bool {
	return e.Redacted && len(redact.Markers(answer.Note+string(answer.Value))) > 0
}

// parkCallsAbove marks the tool calls that a question of the given step holds up.
func (st *State) parkCallsAbove(id string) {
	for step := st.run.Step(id); step != nil && step.Parent != nil; step = step.Parent {
		if call := &st.track(step.Parent.ID).Call; call.open {
			call.Parked = true
			st.track(step.ID).holds = call
		}
	}
}

// Sealed reports whether a step ran inside a Do, a tool call or a context cut
// that has its result, so that a resumed run does not come to it.
func Sealed(s *journal.Step) bool {
	for ; s.Parent != nil; s = s.Parent {
		if s.Parent.Outcome != nil && (s.Parent.Kind == journal.KindDo || s.Parent.Supplied) {
			return true
		}
		for _, action := range s.Parent.Actions {
			if journal.CompareIDs(s.ID, fmt.Sprint(s.Parent.ID, ".", childrenAt(action.End))) <= 0 {
				return true
			}
		}
	}
	return false
}

// childrenAt returns how many children a step had at a tool's result or a context
// cut. For nil or any other event it returns 0.
func childrenAt(end *journal.Event) int {
	if end == nil {
		return 0
	}
	cut, _ := journal.Decode[journal.ContextCut](end)
	result, _ := journal.Decode[journal.ToolResult](end)
	return max(cut.Steps, result.Steps)
}
