package activity

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// Summary returns a few words about an event, safe for a terminal.
func Summary(e *journal.Event) string { return sanitize.Line(clip.Line(feed.Gist(e), 100)) }

// Cut describes a context cut: in a line or, in full, item by item.
func Cut(c journal.ContextCut, full bool) string {
	var items strings.Builder
	leftOut := 0
	for _, item := range c.Items {
		verdict := "kept"
		if !item.Kept {
			verdict = "left out"
			leftOut++
		}
		fmt.Fprintf(&items, "\n  event %d, %d bytes: %s (%s)", item.Seq, item.Bytes, verdict, item.Why)
	}
	line := fmt.Sprintf("context cut (%s): %d of %d items are left out", c.Policy, leftOut, len(c.Items))
	switch {
	case leftOut == 0 && len(c.Stubs) == 1:
		line = fmt.Sprintf("context cut (%s): 1 tool result is shortened", c.Policy)
	case leftOut == 0:
		line = fmt.Sprintf("context cut (%s): %d tool results are shortened", c.Policy, len(c.Stubs))
	case c.ByModel:
		line += ", and the model has summarized them"
	case c.Policy == string(astralis.Summarize):
		line += "; the model gave no summary, so a list of them stands in"
	}
	if !full {
		return line
	}
	return strings.TrimRight(line+items.String()+"\n"+c.Summary, "\n")
}

var notices = map[journal.NoticeReason]string{
	journal.NoticeEmpty:     "The model's reply is empty; asking again.",
	journal.NoticeCutOff:    "The model's reply was cut off at its output limit; asking again.",
	journal.NoticeMalformed: "The model's tool call is malformed; asking again.",
	journal.NoticeInvalid:   "The model's answer does not fit the schema; asking again.",
	journal.NoticeRepeating: "The model keeps repeating a call that fails, and has been told so.",
	journal.NoticeLastReply: "One model call is left, so the model is asked where it got to.",
	journal.NoticeObjection: "The model is told that its answer is not accepted, and goes on.",
	journal.NoticeGoOn:      "The model is told to go on.",
	journal.NoticeTools:     "The model is told which tools it can load.",
	journal.NoticePins:      "The model is reminded of what is pinned, such as its plan and todo list.",
}

// Notice tells the user why the model was sent a notice, whose own words are for the model.
func Notice(n journal.AgentNotice) string {
	if n.Reason == journal.NoticeSteering {
		return "The user says: " + n.Text
	}
	return cmp.Or(notices[n.Reason], strings.TrimSuffix(strings.TrimPrefix(n.Text, "["), "]"))
}

// JobState says how a job stands after a call. It gives the id unless the call did.
func JobState(r feed.Result) string {
	state := cmp.Or(string(r.State), "ended")
	if tool.KindOf(r.Tool) == tool.KindJob {
		return state
	}
	return fmt.Sprintf("%s as job %d", state, r.Job)
}

// Changes lists what a run changed, and then the diffs.
func Changes(s changes.Summary) string {
	var out strings.Builder
	switch {
	case len(s.Files) > 0:
		out.WriteString("changes:\n")
	case len(s.Problems) > 0:
		out.WriteString("changes: not known\n")
	case s.Unconfined:
		out.WriteString("changes: no file of the workspace; what was done outside the sandbox to anything else, .git included, is not watched\n")
	default:
		out.WriteString("changes: none\n")
	}
	for _, f := range s.Files {
		fmt.Fprintf(&out, "  %-8s %s", f.Status, f.Path)
		if f.Added+f.Removed > 0 {
			fmt.Fprintf(&out, " +%d -%d", f.Added, f.Removed)
		}
		if len(f.Notes) > 0 {
			fmt.Fprintf(&out, " (%s)", strings.Join(f.Notes, "; "))
		}
		out.WriteString("\n")
	}
	if s.More > 0 {
		fmt.Fprintf(&out, "  and %d more\n", s.More)
	}
	if len(s.Outside) > 0 {
		fmt.Fprintf(&out, "  changed meanwhile by something else: %s\n", changes.Some(s.Outside, 10))
	}
	for _, problem := range s.Problems {
		fmt.Fprintf(&out, "  incomplete: %s\n", problem)
	}
	for _, f := range s.Files {
		out.WriteString(f.Diff)
	}
	return strings.TrimRight(out.String(), "\n")
}
