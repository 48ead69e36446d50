package journal

import (
	"encoding/json"
	"time"
)

// A Kind is a kind of step.
type Kind string

// The kinds of step.
const (
	KindInfer   Kind = "infer"
	KindAgent   Kind = "agent"
	KindTool    Kind = "tool"
	KindFanout  Kind = "fanout"
	KindWorker  Kind = "worker"
	KindVerify  Kind = "verify"
	KindApprove Kind = "approve"
	KindAwait   Kind = "await"
	KindSleep   Kind = "sleep"
	KindMemory  Kind = "memory"
	KindDo      Kind = "do"
	KindGo      Kind = "go"
	KindEmbed   Kind = "embed"
	// KindCompact is a context cut that was asked for.
	KindCompact Kind = "compact"
	// KindSummary is a model's summary of what a context cut leaves out.
	KindSummary Kind = "summary"
)

// Asks reports whether a step of this kind gets its result from the answer to one question.
func (k Kind) Asks() bool { return k == KindApprove || k == KindAwait }

// StepStart begins an attempt at a step.
type StepStart struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// Attempt counts from 1.
	Attempt int `json:"attempt"`
	// RedoSeq is the first request or call of earlier attempts that this one does
	// not reuse, since what led to it has changed.
	RedoSeq int `json:"redoSeq,omitempty"`
	// Supplied marks an attempt whose result the user gives.
	Supplied bool `json:"supplied,omitempty"`
	// Idempotent marks a Do that is safe to run twice.
	Idempotent bool `json:"idempotent,omitempty"`
	// Items counts those of a fan-out, and Finished those that earlier attempts did.
	Items    int `json:"items,omitempty"`
	Finished int `json:"finished,omitempty"`
	// Rules numbers, for an agent, the engine's behaviour in the release that made its
	// first attempt. The first release wrote none, which reads as 0.
	Rules int `json:"rules,omitempty"`
}

// StepEnd ends an attempt that succeeded.
type StepEnd struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// Output is absent for a fan-out, whose result is that of its workers.
	Output json.RawMessage `json:"output,omitempty"`
}

// StepError ends an attempt that failed.
type StepError struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	Failed
	// CauseSeq is the reply, result or answer that the step failed on, if any.
	// Another attempt asks for that one again, and keeps those before it.
	CauseSeq int `json:"causeSeq,omitempty"`
}

// StepReused marks a [Step.Stale] step that a resumed run came back to, and that
// came out as it had before.
type StepReused struct{}

// StepChanged comes before the outcome of an attempt that does not end as the one before it did.
type StepChanged struct{}

// StepWaiting marks a step that begins to wait for an answer or a time. Other branches may go on.
type StepWaiting struct {
	// Question is nil for a sleep, which has Until instead.
	Question *Question `json:"question,omitempty"`
	Until    time.Time `json:"until,omitzero"`
	// Deadline is when the wait fails, if it has a timeout or its context has a deadline.
	Deadline time.Time `json:"deadline,omitzero"`
}

// StepParked marks a step that waits, and that the process leaves for a resume to take up.
type StepParked struct {
	// Deadline is when the step's question lapses, if it does.
	Deadline time.Time `json:"deadline,omitzero"`
}

// BatchStart is written, under a fan-out, before some of its items go to
// another machine. That keeps a journal of its own for them.
type BatchStart struct {
	Key   string `json:"key"`
	Items int    `json:"items"`
}

// BatchEnd follows the events that were copied from the journal of a batch.
type BatchEnd struct {
	Key string `json:"key"`
	// Worker names the process that took the batch first.
	Worker string `json:"worker,omitempty"`
}

// Failed describes the error of a step or a run.
type Failed struct {
	Error string `json:"error"`
	// FailedStepID is the deepest step that failed.
	FailedStepID string `json:"failedStepId,omitempty"`
	// Details are those of the error that the deepest step met.
	Details json.RawMessage `json:"details,omitempty"`
	Cause   Failure         `json:"cause"`
}

// A Question is put to a person, by an approve or await step or about a tool call.
type Question struct {
	StepID string `json:"stepId"`
	// Name is that of the step.
	Name     string `json:"name"`
	Question string `json:"question"`
	// Details is what to look at before answering, such as a draft or a diff.
	Details string `json:"details,omitempty"`
	// Tool, CallID and Args are set for a tool call.
	Tool   string          `json:"tool,omitempty"`
	CallID string          `json:"toolCallId,omitempty"`
	Args   json.RawMessage `json:"args,omitempty"`
	// Topic is set if the rule that asks about the call has given one.
	Topic string `json:"topic,omitempty"`
	// Schema is the JSON Schema of the value that an await step asks for. With none, the answer is yes or no.
	Schema json.RawMessage `json:"schema,omitempty"`
	// Deadline is when the question lapses, if it does.
	Deadline time.Time `json:"deadline,omitzero"`
	// Refused lists what was wrong with the last answer, if one has been set aside.
	Refused []string `json:"refused,omitempty"`
}

// A Sleeper is a sleep step that a run is parked at.
type Sleeper struct {
	StepID string    `json:"stepId"`
	Name   string    `json:"name"`
	Until  time.Time `json:"until"`
}

// A Decision answers a [Question].
type Decision struct {
	Approved bool   `json:"approved"`
	Note     string `json:"note,omitempty"`
	// Edited, unless it is empty, is the question's details as the person changed them. The yes is to that.
	Edited string `json:"edited,omitempty"`
	// Value answers a question that has a schema. It implies Approved.
	Value JSON `json:"value,omitzero"`
	// Approver says who or what answered, such as "terminal".
	Approver string `json:"approver"`
}

// Approval is written before a decision is acted on.
type Approval struct {
	Question
	Decision
	// Letter is the id of the message that brought the decision, if it came by the run's mailbox.
	Letter string `json:"letter,omitempty"`
}

// AnswerRefused sets aside an answer that does not fit its question, which stays open.
type AnswerRefused struct {
	Answer     Decision `json:"answer"`
	Letter     string   `json:"letter,omitempty"`
	Violations []string `json:"violations"`
}

// Verification is the verdict of a verify step.
type Verification struct {
	Name     string   `json:"name"`
	Verdict  string   `json:"verdict"`
	Findings []string `json:"findings"`
}

// MemoryRead is written before the value that was read is validated.
type MemoryRead struct {
	Key    string `json:"key"`
	Found  bool   `json:"found"`
	SHA256 string `json:"sha256,omitempty"`
}

// MemoryWrite is written after a value is stored.
type MemoryWrite struct {
	Key    string `json:"key"`
	SHA256 string `json:"sha256"`
}

// SkillAttached names a skill that a step put in its system prompt.
type SkillAttached struct {
	Name string `json:"name"`
	Hash string `json:"hash"`
}

// EventType implements [Payload].
func (StepStart) EventType() Type { return TypeStepStart }

// EventType implements [Payload].
func (StepEnd) EventType() Type { return TypeStepEnd }

// EventType implements [Payload].
func (StepError) EventType() Type { return TypeStepError }

// EventType implements [Payload].
func (StepReused) EventType() Type { return TypeStepReused }

// EventType implements [Payload].
func (StepChanged) EventType() Type { return TypeStepChanged }

// EventType implements [Payload].
func (StepParked) EventType() Type { return TypeStepParked }

// EventType implements [Payload].
func (StepWaiting) EventType() Type { return TypeStepWaiting }

// EventType implements [Payload].
func (AnswerRefused) EventType() Type { return TypeAnswerRefused }

// EventType implements [Payload].
func (Approval) EventType() Type { return TypeApproval }

// EventType implements [Payload].
func (Verification) EventType() Type { return TypeVerification }

// EventType implements [Payload].
func (MemoryRead) EventType() Type { return TypeMemoryRead }

// EventType implements [Payload].
func (MemoryWrite) EventType() Type { return TypeMemoryWrite }

// EventType implements [Payload].
func (SkillAttached) EventType() Type { return TypeSkillAttached }

// EventType implements [Payload].
func (BatchStart) EventType() Type { return TypeBatchStart }

// EventType implements [Payload].
func (BatchEnd) EventType() Type { return TypeBatchEnd }
