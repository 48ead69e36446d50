package feed

import (
	"time"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// An Item is one thing that happened in a run. It has one of the types of this file.
type Item any

// Source is the event that an item comes from, with the step that it belongs to.
type Source struct {
	*journal.Event
	Step *Step
	// Waited is the time since the step's item before this one, not counting [Other].
	Waited time.Duration

	feed *Feed
}

// Recorded is an item whose event holds a P.
type Recorded[P any] struct{ Source }

// Decode returns the event's data. If that is damaged, [Feed.Err] says so.
func (r Recorded[P]) Decode() (data P) {
	r.feed.decode(r.Event, &data)
	return data
}

// The items of a run and its steps.
type (
	RunStarted = Recorded[journal.RunStart]
	RunFailed  = Recorded[journal.RunError]
	// StepStarted begins an attempt at its Step.
	StepStarted struct{ Source }
	// StepEnded decodes to a kind and a name, with an error too if Failed is set.
	StepEnded struct {
		Recorded[journal.StepError]
		Failed bool
	}
	// Answered is a person's answer to a question.
	Answered = Recorded[journal.Approval]
	// Other is an event that the feed does not read, such as one that a tool records.
	Other struct{ *journal.Event }
)

// The items of a model call, and of what an agent sends in one.
type (
	Requested struct {
		Recorded[journal.InferenceRequest]
		Call *Call
	}
	// Text is a live part of a reply: of its text, its reasoning or a tool call.
	Text model.Delta
	// Replied is a whole reply, and ModelFailed a call that gave no usable one.
	Replied struct {
		Recorded[journal.InferenceResponse]
		Streamed Streamed
	}
	ModelFailed = Recorded[journal.InferenceError]

	Notice     = Recorded[journal.AgentNotice]
	ContextCut = Recorded[journal.ContextCut]
	// Summarizing comes only from [Feed.Conversation].
	Summarizing struct{}
)

// Streamed says which parts of a reply have already come as [Text]. In a stored run, none has.
type Streamed struct{ Text, Thinking bool }

// The items of a tool call.
type (
	ToolStarted struct {
		Source
		Call *ToolCall
	}
	// ToolOutput is a live part of what a running call prints.
	ToolOutput struct {
		Call *ToolCall
		Text string
	}
	// ToolEnded is a call that has its result.
	ToolEnded struct {
		Source
		Call *ToolCall
	}
	// ToolRefused is a call that was not made. Its Call begins and ends with the refusal.
	ToolRefused struct {
		Recorded[journal.ToolBlocked]
		Call *ToolCall
	}
)

// readers make the item of each type of event, and bring its step up to date.
var readers = map[journal.Type]func(Source) Item{
	journal.TypeRunStart:          recorded[journal.RunStart],
	journal.TypeRunError:          recorded[journal.RunError],
	journal.TypeStepStart:         startStep,
	journal.TypeStepEnd:           endStep,
	journal.TypeStepError:         endStep,
	journal.TypeApproval:          recorded[journal.Approval],
	journal.TypeInferenceRequest:  startModelCall,
	journal.TypeInferenceResponse: endModelCall,
	journal.TypeInferenceError:    endModelCall,
	journal.TypeAgentNotice:       recorded[journal.AgentNotice],
	journal.TypeContextCut:        recorded[journal.ContextCut],
	journal.TypeToolCall:          startToolCall,
	journal.TypeToolResult:        endToolCall,
	journal.TypeToolBlocked:       refuseToolCall,
}

func recorded[P any](s Source) Item { return Recorded[P]{s} }

func startStep(s Source) Item {
	open := s.Step.Tool
	*s.Step = Step{ID: s.StepID, Began: s.Time, undecoded: s.Event, latest: s.Time}
	if open != nil && s.Step.Start().Attempt > 1 { // this attempt may give the call its result
		open.Interrupted = true
		s.Step.Tool = open
	}
	return StepStarted{s}
}

func endStep(s Source) Item {
	failed := s.Type == journal.TypeStepError
	delete(s.feed.steps, s.StepID)
	switch parent := s.feed.steps[ParentID(s.StepID)]; {
	case parent == nil:
	case failed:
		parent.Failed++
	default:
		parent.Succeeded++
	}
	return StepEnded{Recorded[journal.StepError]{s}, failed}
}

func startModelCall(s Source) Item {
	s.Step.modelCall = &Call{Begin: s.Event, feed: s.feed}
	s.Step.streamed = Streamed{}
	return Requested{Recorded[journal.InferenceRequest]{s}, s.Step.modelCall}
}

func endModelCall(s Source) Item {
	if call := s.Step.modelCall; call != nil {
		call.End = s.Event
	}
	streamed := s.Step.streamed
	s.Step.modelCall, s.Step.streamed = nil, Streamed{}
	if s.Type == journal.TypeInferenceError {
		return ModelFailed{s}
	}
	return Replied{Recorded[journal.InferenceResponse]{s}, streamed}
}

func startToolCall(s Source) Item {
	s.Step.Tool = newToolCall(s)
	return ToolStarted{s, s.Step.Tool}
}

func endToolCall(s Source) Item {
	call := s.Step.Tool
	if call == nil { // the feed began in the middle of it
		call = newToolCall(s)
	}
	call.End = s.Event
	s.Step.Tool = nil
	return ToolEnded{s, call}
}

func refuseToolCall(s Source) Item {
	call := newToolCall(s)
	call.End = s.Event
	s.Step.Tool = nil
	return ToolRefused{Recorded[journal.ToolBlocked]{s}, call}
}
