// Package news has what the coding agent's own events tell the user. It stands apart
// so that views can read it.
package news

import (
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/hook"
	"github.com/astralis-go/astralis/internal/agent/jobstatus"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// Of returns what an event tells the user, which is not yet safe for a terminal.
// It is empty for an event that is not one of those.
func Of(e *journal.Event) string {
	if e.Type == TypeAttached {
		attached, _ := journal.Decode[Attached](e) // a damaged one reads as empty
		return attached.String()
	}
	if text := hook.Sentence(e); text != "" {
		return text
	}
	if text := check.Sentence(e); text != "" {
		return text
	}
	return jobstatus.Sentence(e)
}

// TypeAttached is the type of [Attached] in a journal.
const TypeAttached journal.Type = "attached"

// Attached says what became of the files and folders that a message came with or named.
type Attached struct {
	Items []Attachment `json:"items"`
	// Files are the images and PDFs among them, with which the turn is replayed or tried again.
	Files []model.File `json:"files,omitempty"`
}

// EventType implements [journal.Payload].
func (Attached) EventType() journal.Type { return TypeAttached }

// An Attachment is one of those. It has either Size or LeftOut.
type Attachment struct {
	Name string `json:"name"`
	// Size says what was sent, as in "12 lines".
	Size string `json:"size,omitempty"`
	// LeftOut says why nothing was.
	LeftOut string `json:"leftOut,omitempty"`
}

// String returns a line for each item.
func (a Attached) String() string {
	var lines []string
	for _, item := range a.Items {
		if item.LeftOut != "" {
			lines = append(lines, fmt.Sprintf("Did not attach %s: %s.", item.Name, item.LeftOut))
		} else {
			lines = append(lines, fmt.Sprintf("Attached %s (%s).", item.Name, item.Size))
		}
	}
	return strings.Join(lines, "\n")
}
