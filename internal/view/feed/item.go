package feed

import (
	"time"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// An Item is one thing that happened in a run. It has one of the types of this file. To show
// a new type of event, give it a type here and a case in read.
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
	Caveat      = Recorded[journal.ModelCaveat]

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
		Recorded[journal.ToolCall]
		Call *ToolCall
	}
	// ToolOutput is a live part of what a running call prints.
	ToolOutput struct {
		Call *ToolCall
		Text string
	}
	// ToolEnded is a call that has its result.
	ToolEnded struct {
		Recorded[journal.ToolResult]
		Call *ToolCall
	}
	// ToolRefused is a call that was not made. Its Call begins and ends with the refusal.
	ToolRefused struct {
		Recorded[journal.ToolBlocked]
		Call *ToolCall
	}
)

// read makes the item of an event, and brings the event's step up to date.
func read(s Source) Item {
	step := s.Step
	switch s.Type {
	case journal.TypeRunStart:
		return RunStarted{s}
	case journal.TypeRunError:
		return RunFailed{s}
	case journal.TypeStepStart:
		step.beginAttempt(s.Event)
		return StepStarted{s}
	case journal.TypeStepEnd, journal.TypeStepError:
		return StepEnded{Recorded[journal.StepError]{s}, s.Type == journal.TypeStepError}
	case journal.TypeApproval:
		return Answered{s}
	case journal.TypeInferenceRequest:
		step.modelCall = &Call{Begin: s.Event}
		step.streamed = Streamed{}
		return Requested{Recorded[journal.InferenceRequest]{s}, step.modelCall}
	case journal.TypeInferenceResponse:
		return Replied{Recorded[journal.InferenceResponse]{s}, step.endModelCall(s.Event)}
	case journal.TypeInferenceError:
		step.endModelCall(s.Event)
		return ModelFailed{s}
	case journal.TypeModelCaveat:
		return Caveat{s}
	case journal.TypeAgentNotice:
		return Notice{s}
	case journal.TypeContextCut:
		return ContextCut{s}
	case journal.TypeToolCall:
		step.Tool = newToolCall(s)
		return ToolStarted{Recorded[journal.ToolCall]{s}, step.Tool}
	case journal.TypeToolResult:
		return ToolEnded{Recorded[journal.ToolResult]{s}, endToolCall(s)}
	case journal.TypeToolBlocked:
		step.Tool = nil
		return ToolRefused{Recorded[journal.ToolBlocked]{s}, endToolCall(s)}
	}
	return Other{s.Event}
}
