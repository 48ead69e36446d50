// Package jobstatus has the event in which the coding agent tells the user of a background
// job. It stands apart so that views can read it.
package jobstatus

import (
	"fmt"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// Type is that of an [Event] in a journal.
const Type journal.Type = "job_status"

// An Event says that the user can open a job at URL, or that it was stopped as its task ended.
type Event struct {
	Job     int    `json:"job"`
	Command string `json:"command"`
	URL     string `json:"url,omitempty"`
	Stopped bool   `json:"stopped,omitzero"`
}

// EventType implements [journal.Payload].
func (Event) EventType() journal.Type { return Type }

// Sentence returns what e says of a job, which is not yet safe for a terminal. It is empty for any other event.
func Sentence(e *journal.Event) string {
	if e.Type != Type {
		return ""
	}
	status, _ := journal.Decode[Event](e) // a damaged one reads as empty
	job := tool.Job{ID: status.Job, Command: status.Command}
	if status.Stopped {
		return fmt.Sprintf("Stopped %s, since the task is no longer running.", job)
	}
	return fmt.Sprintf("Open %s for %s.", status.URL, job)
}
