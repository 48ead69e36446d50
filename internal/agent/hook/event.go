package hook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/journal"
)

// Type is that of an [Event] in a journal.
const Type journal.Type = "hook"

// An Event is one run of a hook, written once it has ended.
type Event struct {
	Point   Point  `json:"point"`
	Command string `json:"command"`
	// Failure says how it failed, as in "exit status 1". It is empty if the hook succeeded.
	Failure    string `json:"failure,omitempty"`
	Output     string `json:"output,omitempty"`
	Sandboxed  bool   `json:"sandboxed"`
	DurationMs int64  `json:"durationMs"`
	// Changes has the first few files that it changed, and More counts the others.
	Changes []Change `json:"changes,omitempty"`
	More    int      `json:"more,omitzero"`
}

// A Change is what a hook did to a file.
type Change struct {
	Path string `json:"path"`
	// Diff is a whole unified diff, or is empty if that is too long or can't be shown.
	Diff string `json:"diff,omitempty"`
}

// EventType implements [journal.Payload].
func (Event) EventType() journal.Type { return Type }

// TypeStart is the type of [Start] in a journal.
const TypeStart journal.Type = "hook_start"

// A Start comes before the run of a hook at the end of a turn. No tool call is open
// then, so nothing else would tell a view or a resume that it has begun.
type Start struct {
	Command string `json:"command"`
}

// EventType implements [journal.Payload].
func (Start) EventType() journal.Type { return TypeStart }

// In returns the run of a hook that e records, if it does.
func In(e *journal.Event) (_ Event, ok bool) {
	if e.Type != Type {
		return Event{}, false
	}
	run, err := journal.Decode[Event](e)
	return run, err == nil
}

// IsQuiet reports whether the hook succeeded, printed nothing and changed nothing.
func (e Event) IsQuiet() bool { return e.Failure == "" && e.Output == "" && len(e.Changes) == 0 }

// Outcome says in a few words how the hook ended, and what it changed.
func (e Event) Outcome() string {
	var parts []string
	if e.Failure != "" {
		parts = append(parts, e.Failure)
	}
	switch files := len(e.Changes) + e.More; {
	case len(e.Changes) == 1 && files == 1:
		parts = append(parts, "changed "+e.Changes[0].Path)
	case files > 0:
		parts = append(parts, fmt.Sprintf("changed %d files", files))
	}
	if parts == nil {
		return "ok"
	}
	return strings.Join(parts, ", ")
}

// String names the hook, with its outcome and its output. It is not yet safe for a terminal.
func (e Event) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s hook `%s`: %s\n%s", e.Point, clip.Line(e.Command, 120), e.Outcome(), e.Output))
}

// ForModel is [Event.String] with the changes, so that a model's next edit fits the files as they are.
func (e Event) ForModel() string {
	lines := []string{"The user's " + e.String()}
	for _, change := range e.Changes {
		if change.Diff == "" {
			lines = append(lines, "It changed "+change.Path+": read that before you edit it.")
		} else {
			lines = append(lines, strings.TrimSuffix(change.Diff, "\n"))
		}
	}
	return strings.Join(lines, "\n")
}

// IsShown reports whether the run gets a line of its own in a view. Before a tool, a refusal is
// shown as the result of the call, and a hook that had nothing to say is not worth a line each time.
func (e Event) IsShown() bool { return e.Point != BeforeTool || e.Failure == "" && !e.IsQuiet() }

// Sentence returns what to show of an event that records a hook. It is empty for any other.
func Sentence(e *journal.Event) string {
	run, ok := In(e)
	if !ok || !run.IsShown() {
		return ""
	}
	run.Output = endsOf(run.Output)
	return run.String()
}

// shownLines is how many lines of each end of a hook's output a view shows.
const shownLines = 10

func endsOf(output string) string {
	lines := strings.Split(output, "\n")
	if len(lines) <= 2*shownLines+1 {
		return output
	}
	return strings.Join(slices.Replace(lines, shownLines, len(lines)-shownLines, "[more lines are in the journal]"), "\n")
}
