package coder

import (
	"encoding/json"

	"github.com/astralis-go/astralis/journal"
)

// The types of event that the coding agent adds to a journal, besides those of package changes.
const (
	TypePrompt    journal.Type = "prompt"
	TypeChatMoved journal.Type = "chat_moved"
	TypeUnsent    journal.Type = "unsent"
	TypeUndoStart journal.Type = "undo_start"
)

// Prompt opens the agent step of a turn.
type Prompt struct {
	// Text is what the user typed. Sent is what the model got, if that is more, as for a command.
	Text string `json:"text"`
	Sent string `json:"sent,omitempty"`
	// Plan says that the turn began in plan mode.
	Plan bool `json:"plan,omitempty"`
	// Check is the command that is run after each final reply of the turn, if any.
	Check string `json:"check,omitempty"`
	// After is the step of the turn that this one follows, if any.
	After string `json:"after,omitempty"`
	// Earlier is the conversation of the task that the chat took over. Only its first prompt has it.
	Earlier json.RawMessage `json:"earlier,omitempty"`
}

// ChatMoved has the next turn follow another than the last.
type ChatMoved struct {
	To string `json:"to"`
}

// UndoStart opens the step of an undo, and says what it takes back.
type UndoStart struct {
	Of Target `json:"of"`
	// Title is that of the task or turn.
	Title string `json:"title"`
	// Redo says that what it takes back is an undo.
	Redo bool `json:"redo,omitzero"`
}

// A Target names a run, or one step of a chat.
type Target struct {
	RunID  string `json:"runId"`
	StepID string `json:"stepId,omitzero"`
}

// Includes reports whether other is the same step, or a step of the run that t names.
func (t Target) Includes(other Target) bool {
	return t.RunID == other.RunID && (t.StepID == "" || t.StepID == other.StepID)
}

// EventType implements [journal.Payload].
func (UndoStart) EventType() journal.Type { return TypeUndoStart }

// EventType implements [journal.Payload].
func (Prompt) EventType() journal.Type { return TypePrompt }

// EventType implements [journal.Payload].
func (ChatMoved) EventType() journal.Type { return TypeChatMoved }

// IsVerbatim implements [journal.Verbatim]. Undo acts on the ids, and the title
// comes from a journal, and so is redacted already.
func (UndoStart) IsVerbatim(string) bool { return true }
