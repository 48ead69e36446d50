package model

// A Delta is a provisional part of a model's reply, or of a tool's output. It is
// for showing as it arrives, and no journal keeps it.
//
// A provider sets Kind and Text and, for a tool call, what it knows of Call, Tool and
// CallID. The engine fills in the rest.
type Delta struct {
	StepID   string `json:"stepId"`
	StepName string `json:"stepName,omitempty"`
	// Reply numbers the replies of a step from 1, those that are withdrawn too. It is 0
	// for a tool's output.
	Reply int `json:"reply,omitempty"`

	Kind DeltaKind `json:"kind"`
	// Text may be empty from a provider, to say only that the reply has not stalled.
	Text string `json:"text"`

	// Call tells the tool calls of one reply apart, since their parts may take turns. It
	// counts from 0. Tool and CallID are empty for as long as the server has not given them.
	Call   int    `json:"call,omitempty"`
	Tool   string `json:"tool,omitempty"`
	CallID string `json:"callId,omitempty"`

	// Reason is set for [DeltaWithdrawn].
	Reason Withdrawal `json:"reason,omitempty"`
	// Recorded is true if the reply comes from a journal or a cache, and so all at once.
	Recorded bool `json:"recorded,omitempty"`
}

// Deltas returns the content as a provider that does not stream would send it, with one delta for each block.
func (c Content) Deltas() []Delta {
	var deltas []Delta
	calls := 0
	for _, b := range c {
		switch b.Type {
		case Text, Thinking:
			deltas = append(deltas, Delta{Kind: DeltaKind(b.Type), Text: b.Text})
		case ToolCall:
			deltas = append(deltas, Delta{Kind: DeltaToolCall, Text: b.Arguments, Call: calls, Tool: b.Name, CallID: b.ID})
			calls++
		}
	}
	return deltas
}

// A DeltaKind says what a [Delta] is part of.
type DeltaKind string

// The kinds of delta. The first three are parts of a block of that [BlockType], and
// are all that a provider sends.
const (
	DeltaText     = DeltaKind(Text)
	DeltaThinking = DeltaKind(Thinking)
	DeltaToolCall = DeltaKind(ToolCall)

	// DeltaAnswer is part of the JSON of a typed answer, in whichever way the model gives it.
	DeltaAnswer DeltaKind = "answer"
	// DeltaWithdrawn has no text. It takes back every delta of the same step and Reply.
	DeltaWithdrawn DeltaKind = "withdrawn"

	DeltaStdout DeltaKind = "stdout"
	DeltaStderr DeltaKind = "stderr"
)

// A Withdrawal says why the deltas of a reply are taken back.
type Withdrawal string

// The reasons to take a reply back.
const (
	// WithdrawnFailed is for a call that failed. A retry or a fallback may follow.
	WithdrawnFailed Withdrawal = "failed"
	// WithdrawnRejected is for a reply that can't be used. A repair may follow.
	WithdrawnRejected Withdrawal = "rejected"
	// WithdrawnCorrected is for a reply that is not what its parts made it seem, as when
	// text turns out to be reasoning. The whole reply follows at once.
	WithdrawnCorrected Withdrawal = "corrected"
	// WithdrawnCanceled is for a call whose context ended.
	WithdrawnCanceled Withdrawal = "canceled"
)
