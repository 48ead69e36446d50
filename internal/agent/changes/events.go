package changes

import (
	"strings"

	"github.com/astralis-go/astralis/journal"
)

// The types of event that a [GitState], a [Record] and a [Summary] have in a journal.
const (
	TypeGitState         journal.Type = "git_state"
	TypeFileChanges      journal.Type = "file_changes"
	TypeWorkspaceChanges journal.Type = "workspace_changes"
)

// EventType implements [journal.Payload].
func (GitState) EventType() journal.Type { return TypeGitState }

// EventType implements [journal.Payload].
func (Record) EventType() journal.Type { return TypeFileChanges }

// EventType implements [journal.Payload].
func (Summary) EventType() journal.Type { return TypeWorkspaceChanges }

// Undo acts on the paths and hashes in these events, so only the text that they quote is redacted.

// IsVerbatim implements [journal.Verbatim]. What git said may have a remote's address in it.
func (GitState) IsVerbatim(pointer string) bool { return pointer != "/problem" }

// IsVerbatim implements [journal.Verbatim].
func (Record) IsVerbatim(string) bool { return true }

// IsVerbatim implements [journal.Verbatim].
func (Summary) IsVerbatim(pointer string) bool { return !strings.HasSuffix(pointer, "/diff") }
