package model

// A Delta is a provisional part of a model's reply, or of a tool's output. It is
// for showing as it arrives, and no journal keeps it.
type Delta struct {
	// StepID is filled in by the engine. A provider leaves it empty.
	StepID string    `json:"stepId"`
	Kind   DeltaKind `json:"kind"`
	// Text may be empty, to say only that the reply has not stalled.
	Text string `json:"text"`
}

// A DeltaKind says what a [Delta] is part of.
type DeltaKind string

// The kinds of delta. The first three are parts of a block of that [BlockType].
const (
	DeltaText     = DeltaKind(Text)
	DeltaThinking = DeltaKind(Thinking)
	DeltaToolCall = DeltaKind(ToolCall)

	DeltaStdout DeltaKind = "stdout"
	DeltaStderr DeltaKind = "stderr"
)
