package coder

import "strings"

// Undo acts on the paths and hashes in these events, so only the text that they quote is redacted.

// IsVerbatim implements [journal.Verbatim]. What git said may have a remote's address in it.
func (GitState) IsVerbatim(pointer string) bool { return pointer != "/problem" }

// IsVerbatim implements [journal.Verbatim].
func (FileChanges) IsVerbatim(string) bool { return true }

// IsVerbatim implements [journal.Verbatim].
func (WorkspaceChanges) IsVerbatim(pointer string) bool { return !strings.HasSuffix(pointer, "/diff") }

// IsVerbatim implements [journal.Verbatim]. The title comes from a journal, and so is redacted already.
func (UndoStart) IsVerbatim(string) bool { return true }
