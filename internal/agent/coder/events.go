package coder

import (
	"strings"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/journal"
)

// The types of event that the coding agent adds to a journal.
const (
	TypePrompt           journal.Type = "prompt"
	TypeChatMoved        journal.Type = "chat_moved"
	TypeGitState         journal.Type = "git_state"
	TypeFileChanges      journal.Type = "file_changes"
	TypeUndoStart        journal.Type = "undo_start"
	TypeWorkspaceChanges journal.Type = "workspace_changes"
)

// Prompt opens the agent step of a turn.
type Prompt struct {
	Text string `json:"text"`
	// After is the step of the turn that this one follows, if any.
	After string `json:"after,omitempty"`
}

// ChatMoved has the next turn follow another than the last.
type ChatMoved struct {
	To string `json:"to"`
}

// GitState is how the repository stood before the agent changed anything.
type GitState struct{ changes.GitState }

// FileChanges is written before and after each call that may write, for undo.
type FileChanges struct{ changes.Record }

// WorkspaceChanges is the net effect of a task, or of a turn of a chat.
type WorkspaceChanges struct{ changes.Summary }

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

// EventType implements [journal.Payload].
func (GitState) EventType() journal.Type { return TypeGitState }

// EventType implements [journal.Payload].
func (FileChanges) EventType() journal.Type { return TypeFileChanges }

// EventType implements [journal.Payload].
func (WorkspaceChanges) EventType() journal.Type { return TypeWorkspaceChanges }

// Undo acts on the paths and hashes in these events, so only the text that they quote is redacted.

// IsVerbatim implements [journal.Verbatim]. What git said may have a remote's address in it.
func (GitState) IsVerbatim(pointer string) bool { return pointer != "/problem" }

// IsVerbatim implements [journal.Verbatim].
func (FileChanges) IsVerbatim(string) bool { return true }

// IsVerbatim implements [journal.Verbatim].
func (WorkspaceChanges) IsVerbatim(pointer string) bool { return !strings.HasSuffix(pointer, "/diff") }

// IsVerbatim implements [journal.Verbatim]. The title comes from a journal, and so is redacted already.
func (UndoStart) IsVerbatim(string) bool { return true }
