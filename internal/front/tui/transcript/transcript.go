// Package transcript turns the events of a run into rows for a terminal: those
// that are finished, and the few that are still changing.
package transcript

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/tui/markdown"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// Margin is the indent of all that has no mark before it.
const Margin = "  "

const maxPromptRows = 16

// A Transcript renders one series of runs. It is not safe for concurrent use.
type Transcript struct {
	*theme.Page
	// Expanded shows the start of each tool's result, and Thinking the model's reasoning.
	Expanded, Thinking bool
	// ExpandKey is named wherever a result is cut short.
	ExpandKey string

	print func(rows ...string)
	// listing says that the last block was one row of a list, which another may follow closely.
	listing bool

	summaries activity.Summaries
	reply     *reply
	streamed  bool
	activity  string
	call      *call
	// previewed is the call whose diff was shown in a question.
	previewed string

	// These are of the latest turn, to be shown again in full.
	calls    []*call
	thoughts string
}

// A reply is the text, or the reasoning, that is arriving.
type reply struct {
	*markdown.Stream
	style theme.Style
	kind  astralis.DeltaKind
	begun bool
}

// New returns a transcript that gives its finished rows to out.
func New(page *theme.Page, out func(rows ...string)) *Transcript {
	return &Transcript{Page: page, print: out}
}

// Block prints rows, set off from those before.
func (t *Transcript) Block(rows ...string) {
	if t.listing = false; len(rows) > 0 {
		t.print("")
		t.print(rows...)
	}
}

// Item is [Transcript.Block], except that items of one row each stay together.
func (t *Transcript) Item(rows ...string) {
	if !t.listing {
		t.print("")
	}
	t.print(rows...)
	t.listing = len(rows) == 1
}

// Note prints a remark.
func (t *Transcript) Note(text string) { t.Item(t.Paragraphs(Margin, t.Muted, text)...) }

// Done prints news of a success.
func (t *Transcript) Done(text string) { t.Item(t.Paragraphs(t.Good.Render("✓ "), "", text)...) }

// Warning prints what needs the user's attention.
func (t *Transcript) Warning(text string) {
	t.Block(t.Paragraphs((t.Warn + t.Bold).Render("! "), "", text)...)
}

// Interrupted marks where a run was cut short.
func (t *Transcript) Interrupted() { t.Warning("Interrupted") }

// Error prints a failure.
func (t *Transcript) Error(text string) { t.Block(t.Paragraphs(t.Bad.Render("✗ "), t.Bad, text)...) }

// Markdown prints a whole document.
func (t *Transcript) Markdown(text string) { t.Block(markdown.Render(t.Page, Margin, text)...) }

// Prompt prints what the user sent.
func (t *Transcript) Prompt(text string) {
	lines := theme.Clean(text)
	shown := strings.Join(lines[:min(len(lines), maxPromptRows)], "\n")
	rows := t.Paragraphs((t.Accent + t.Bold).Render("❯ "), t.Bold, shown)
	if len(lines) > maxPromptRows || len(rows) > 2*maxPromptRows {
		rows = append(rows[:maxPromptRows], Margin+t.Muted.Render("… "+Count(len(lines), "line")+" in all"))
	}
	for i, row := range rows {
		rows[i] = t.Panel.Fill(row, t.Width)
	}
	t.Block(rows...)
}

// Replay prints a turn that is over.
func (t *Transcript) Replay(turn *coder.Turn) {
	t.Prompt(turn.Prompt)
	for _, e := range turn.Step.Events {
		t.Event(e)
	}
	t.Settle()
	if turn.Step.Outcome == nil {
		t.Interrupted()
	} else {
		on(turn.Step.Outcome, func(failure journal.StepError) { t.Error(failure.Cause.Err().Error()) })
	}
}

// Delta takes a part of a reply, or of a command's output.
func (t *Transcript) Delta(d astralis.Delta) {
	switch d.Kind {
	case astralis.DeltaText, astralis.DeltaThinking:
		t.streamed = true
		t.say(d.Kind, d.Text)
	case astralis.DeltaToolCall:
		t.endReply()
		t.activity = "Preparing a tool call"
	case astralis.DeltaStdout, astralis.DeltaStderr:
		if t.call != nil {
			t.call.write(d.Text)
		}
	}
}

func (t *Transcript) say(kind astralis.DeltaKind, text string) {
	t.activity = "Writing"
	style := theme.Style("")
	if kind == astralis.DeltaThinking {
		t.activity, t.thoughts, style = "Thinking", t.thoughts+text, t.Muted+t.Italic
		if !t.Thinking {
			return
		}
	}
	if t.reply == nil || t.reply.kind != kind {
		t.endReply()
		t.reply = &reply{Stream: markdown.New(t.Page, Margin), kind: kind, style: style}
	}
	t.printReply(t.reply.Write(text))
}

func (t *Transcript) printReply(rows []string) {
	if r := t.reply; r.begun {
		t.print(r.style.Each(rows)...)
	} else {
		r.begun = len(rows) > 0
		t.Block(r.style.Each(rows)...)
	}
}

func (t *Transcript) endReply() {
	if t.reply != nil {
		t.printReply(t.reply.Close())
		t.reply = nil
	}
}

// Settle prints whatever was left unfinished by a run that has stopped.
func (t *Transcript) Settle() {
	t.endReply()
	if t.call != nil {
		t.endCall(journal.ToolResult{Unknown: true})
	}
	t.activity = ""
}

// Event takes the next event.
func (t *Transcript) Event(e *journal.Event) {
	if t.summaries.Holds(e) && e.Type != journal.TypeInferenceError {
		t.activity = "Summarizing"
		return
	}
	switch e.Type {
	case coder.TypePrompt:
		t.calls, t.thoughts = nil, ""
	case journal.TypeInferenceRequest:
		t.streamed, t.activity = false, "Waiting for the model"
	case journal.TypeInferenceResponse:
		on(e, t.response)
	case journal.TypeInferenceError:
		on(e, t.retry)
	case journal.TypeContextCut:
		on(e, func(c journal.ContextCut) { t.Note(activity.Cut(c, false)) })
	case journal.TypeAgentNotice:
		on(e, func(n journal.AgentNotice) { t.Warning(activity.Notice(n)) })
	case journal.TypeToolCall:
		on(e, func(c journal.ToolCall) {
			t.call, t.activity = newCall(c.Tool, c.Args), "Running"
		})
	case journal.TypeToolResult:
		on(e, t.endCall)
	case journal.TypeToolBlocked:
		on(e, t.blocked)
	case coder.TypeWorkspaceChanges:
		t.Settle()
		on(e, func(c coder.WorkspaceChanges) { t.Changes(c.Summary, false) })
	}
}

// on passes over an event of another type, and a damaged one, which the journal's own readers report.
func on[P journal.Payload](e *journal.Event, show func(P)) {
	if payload, err := journal.Decode[P](e); err == nil {
		show(payload)
	}
}

func (t *Transcript) response(r journal.InferenceResponse) {
	for _, block := range r.Content {
		if !t.streamed && (block.Type == model.Text || block.Type == model.Thinking) {
			t.say(astralis.DeltaKind(block.Type), block.Text)
		}
	}
	t.endReply()
	if t.streamed, t.activity = false, ""; t.thoughts != "" {
		t.thoughts += "\n\n"
	}
}

func (t *Transcript) retry(failure journal.InferenceError) {
	if t.endReply(); failure.RetryInMs > 0 {
		t.Warning(fmt.Sprintf("%s\nTrying again in %s.", failure.Error, Duration(time.Duration(failure.RetryInMs)*time.Millisecond)))
	}
}

// Live returns the rows that are not finished.
func (t *Transcript) Live() []string {
	switch {
	case t.call != nil:
		return append([]string{""}, t.running(t.call)...)
	case t.reply == nil:
		return nil
	case t.reply.begun:
		return t.reply.style.Each(t.reply.Pending())
	}
	return append([]string{""}, t.reply.style.Each(t.reply.Pending())...)
}

// Activity says what the run is doing, if that is known.
func (t *Transcript) Activity() string { return t.activity }

// ToggleThinking shows or hides reasoning from now on. Rows that are printed
// can't change, so that of the latest turn is printed anew.
func (t *Transcript) ToggleThinking() {
	if t.Thinking = !t.Thinking; t.Thinking {
		t.Block((t.Muted + t.Italic).Each(markdown.Render(t.Page, Margin, t.thoughts))...)
	}
}

// Table prints labels and their values, in two columns.
func (t *Transcript) Table(title string, pairs [][2]string) {
	width := 0
	for _, pair := range pairs {
		width = max(width, ansi.StringWidth(theme.OneLine(pair[0]))+2)
	}
	rows := t.Paragraphs(Margin, t.Bold, title)
	for _, pair := range pairs {
		label := theme.Pad(t.Accent.Render(theme.OneLine(pair[0]))+"  ", min(width, t.Width/2))
		rows = append(rows, t.Paragraphs(Margin+label, "", pair[1])...)
	}
	t.Block(rows...)
}

// Verbatim prints a path or a link on a row of its own, for the terminal to wrap, so that it can be copied.
func (t *Transcript) Verbatim(text string) {
	t.listing = true
	t.print(Margin + theme.OneLine(text))
}
