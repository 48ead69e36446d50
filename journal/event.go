// Package journal writes and reads the record of a run: one JSON event a line,
// only ever appended to. Every view of a run, and replay, resume and undo, are
// computed from it.
//
// A [Reader] streams events. [Load] arranges them as a tree of steps.
package journal

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

const (
	// FormatVersion is the version of the lines that this package writes.
	FormatVersion = 1
	// HashVersion is the version of the way that requests are hashed.
	HashVersion = 1
	// FileName is the name of the journal in a run's folder.
	FileName = "journal.jsonl"
)

// An Event is one line of a journal.
type Event struct {
	// Seq counts from 1, with no gaps.
	Seq   int       `json:"seq"`
	Time  time.Time `json:"ts"`
	RunID string    `json:"runId"`
	Type  Type      `json:"type"`
	// StepID is empty for an event of the run itself.
	StepID string `json:"stepId,omitempty"`
	// Redacted marks data from which a secret was removed.
	Redacted bool            `json:"redacted,omitempty"`
	Data     json.RawMessage `json:"data"`
}

// A Type names a kind of event. Readers keep types that they do not know.
type Type string

// The types of event that the engine writes. Each has a [Payload] of the same name.
const (
	TypeRunStart          Type = "run_start"
	TypeRunEnd            Type = "run_end"
	TypeRunError          Type = "run_error"
	TypeRunInterrupted    Type = "run_interrupted"
	TypeRunParked         Type = "run_parked"
	TypeRunQueued         Type = "run_queued"
	TypeRunResumed        Type = "run_resumed"
	TypeStepStart         Type = "step_start"
	TypeStepEnd           Type = "step_end"
	TypeStepError         Type = "step_error"
	TypeStepReused        Type = "step_reused"
	TypeStepChanged       Type = "step_changed"
	TypeStepWaiting       Type = "step_waiting"
	TypeStepParked        Type = "step_parked"
	TypeInferenceRequest  Type = "inference_request"
	TypeInferenceResponse Type = "inference_response"
	TypeInferenceError    Type = "inference_error"
	TypeModelCaveat       Type = "model_caveat"
	TypeModelWait         Type = "model_wait"
	TypeModelFallback     Type = "model_fallback"
	TypeContextCut        Type = "context_cut"
	TypeAgentNotice       Type = "agent_notice"
	TypePinsCarried       Type = "pins_carried"
	TypeToolCall          Type = "tool_call"
	TypeToolResult        Type = "tool_result"
	TypeToolBlocked       Type = "tool_blocked"
	TypeAgentLenientMode  Type = "agent_lenient_mode"
	TypeApproval          Type = "approval"
	TypeAnswerRefused     Type = "answer_refused"
	TypeVerification      Type = "verification"
	TypeMemoryRead        Type = "memory_read"
	TypeMemoryWrite       Type = "memory_write"
	TypeSkillAttached     Type = "skill_attached"
	TypeReplyKept         Type = "reply_kept"
	TypeChangeAsked       Type = "change_asked"
	TypeBatchStart        Type = "batch_start"
	TypeBatchEnd          Type = "batch_end"
)

// Reserved reports whether t is one of the types that the engine writes.
func (t Type) Reserved() bool {
	switch t {
	case TypeRunStart, TypeRunEnd, TypeRunError, TypeRunInterrupted, TypeRunParked, TypeRunQueued, TypeRunResumed,
		TypeStepStart, TypeStepEnd, TypeStepError, TypeStepReused, TypeStepChanged, TypeStepParked, TypeBatchStart, TypeBatchEnd,
		TypeInferenceRequest, TypeInferenceResponse, TypeInferenceError, TypeModelCaveat, TypeContextCut, TypeAgentNotice,
		TypeModelWait, TypeModelFallback, TypeReplyKept, TypeChangeAsked,
		TypeToolCall, TypeToolResult, TypeToolBlocked, TypeAgentLenientMode, TypePinsCarried,
		TypeStepWaiting, TypeApproval, TypeAnswerRefused, TypeVerification, TypeMemoryRead, TypeMemoryWrite, TypeSkillAttached:
		return true
	}
	return false
}

// A Payload is the data of one type of event.
type Payload interface {
	EventType() Type
}

// Decode returns the data of an event whose type is that of P.
func Decode[P Payload](e *Event) (P, error) {
	var p P
	if e.Type != p.EventType() {
		return p, fmt.Errorf("event %d is %s, not %s", e.Seq, e.Type, p.EventType())
	}
	if err := jsonx.Unmarshal(e.Data, &p); err != nil {
		return p, fmt.Errorf("event %d (%s) is damaged: %w", e.Seq, e.Type, err)
	}
	return p, nil
}

// A Verbatim payload has members that a program acts on later, such as paths and
// hashes. They are stored as they are, even if a secret happens to be part of one.
type Verbatim interface {
	Payload
	// IsVerbatim reports whether the member at a JSON Pointer is one of those.
	// The others are taken to quote text from outside, and are redacted.
	IsVerbatim(pointer string) bool
}
