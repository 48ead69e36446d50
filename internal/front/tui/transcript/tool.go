package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/plan"
	"github.com/astralis-go/astralis/internal/front/tui/markdown"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// How many lines of a result are shown.
const (
	briefLines    = 6
	expandedLines = 12
	diffLines     = 40
	fullLines     = 400
)

// maxOutput is how much of the end of a running command's output is kept.
const maxOutput = 8 << 10

// A call is a tool call as it is shown.
type call struct {
	tool.Description
	// output is the end of what it printed live.
	output string
	result feed.Result
	// running is true until it has ended, and previewed if a question has just shown its diff.
	running, previewed bool
	// isPlan says that it proposes a plan, which is printed as Markdown and not as arguments.
	isPlan bool
}

func newCall(from *feed.ToolCall) call {
	c := call{Description: from.Tool().Description, output: from.Output(maxOutput)}
	c.isPlan = from.Tool().Name == plan.Tool
	if c.isPlan {
		c.Verb, c.Subject = "Propose", "a plan"
	} else if c.Kind == tool.KindOther {
		c.Subject = clip.Line(c.Subject, 200)
	}
	return c
}

// isCommand reports whether the call's result is the output of a command.
func (c call) isCommand() bool { return c.Kind == tool.KindExecute || c.Kind == tool.KindJob }

// summary is the one row for a call. The outcome stays in view, however long the subject.
func (t *Transcript) summary(mark string, c call, outcome string) string {
	head := mark + " " + t.Bold.Render(theme.OneLine(c.Verb)) + " " + theme.OneLine(clip.Line(c.Subject, 1000))
	if outcome == "" {
		return t.Cut(head)
	}
	return t.CutBefore(head, "  "+outcome)
}

func (t *Transcript) running(from *feed.ToolCall) []string {
	c := newCall(from)
	c.running = true
	rows := []string{"", t.summary(t.Accent.Render("○"), c, "")}
	lines := briefLines
	if t.byUser {
		lines = expandedLines
	}
	return append(rows, t.excerpt(c, c.output, lines, t.Muted)...)
}

// endCall prints a call that has ended, or that the run has left without a result.
func (t *Transcript) endCall(from *feed.ToolCall) {
	c := newCall(from)
	c.result = from.Result()
	t.calls = append(t.calls, c)
	t.activity = ""

	stepID := from.Begin.StepID
	c.previewed = c.result.CallID != "" && t.previewed[stepID] == c.result.CallID
	delete(t.previewed, stepID)
	lines := 0
	if t.byUser {
		lines = fullLines
	} else if t.Expanded {
		lines = expandedLines
	}
	t.Item(t.finished(c, lines)...)
}

// finished shows at least the given number of lines of a call's result.
func (t *Transcript) finished(c call, lines int) []string {
	result := c.result
	if result.Unknown || result.IsError || c.isCommand() {
		lines = max(lines, briefLines)
	}
	var outcome string
	mark, style := t.Good.Render("●"), t.Muted
	text := result.Shown()
	if result.IsError && c.Kind == tool.KindFetch { // which refuses a host as it runs
		text = activity.WithoutAdvice(text)
	}
	if lines == fullLines && !t.byUser { // all that the model was given
		text = result.Content.Text()
	}
	switch {
	case result.Unknown && c.isPlan:
		mark = t.Warn.Render("!")
		outcome = t.Warn.Render("not answered")
		text = ""
	case result.Unknown:
		mark = t.Warn.Render("!")
		outcome = t.Warn.Render("interrupted, outcome unknown")
		text = c.output // the result's own is advice for the model
	case result.IsError:
		mark, style = t.Bad.Render("✗"), t.Bad
	case c.isCommand() && result.ExitCode != 0:
		mark = t.Bad.Render("✗")
		outcome = t.Bad.Render(fmt.Sprint("exit ", result.ExitCode))
	case c.isCommand() && result.Job != 0:
		outcome = t.Muted.Render(activity.JobState(result))
	case c.isCommand() && result.KilledBackground:
		outcome = t.Warn.Render("what it left running was killed")
	case c.Kind == tool.KindEdit:
		rows := []string{t.summary(mark, c, t.lineCounts(result.Added, result.Removed))}
		if c.previewed {
			return rows
		}
		return append(rows, t.Diff(result.Path, result.Diff, max(lines, diffLines))...)
	case c.Unit != "":
		outcome = t.Muted.Render(pageSize(result.Page, c.Unit))
	}
	rows := []string{t.summary(mark, c, outcome)}
	if lines == fullLines && !strings.Contains(rows[0], c.Subject) {
		rows = append(rows, t.Paragraphs(Margin, "", c.Subject)...)
	}
	return append(rows, t.excerpt(c, text, lines, style)...)
}

func pageSize(page tool.Page, unit string) string {
	if page.Total != nil && *page.Total > page.Shown {
		return fmt.Sprintf("%d of %s", page.Shown, Count(*page.Total, unit))
	}
	return Count(page.Shown, unit)
}

// excerpt returns n lines of a call's text: the last if it is output, and otherwise the first.
func (t *Transcript) excerpt(c call, text string, n int, style theme.Style) (rows []string) {
	isOutput := c.running || c.isCommand()
	if isOutput {
		text = clip.AsLastDrawn(text) // live output, and older journals, have not been through that
	}
	text = strings.TrimRight(text, " \r\n")
	if n == 0 || text == "" {
		return nil
	}
	bar := Margin + t.Muted.Render("│ ")
	lines := strings.Split(text, "\n")
	shown := lines[:min(n, len(lines))]
	if isOutput {
		shown = theme.Tail(lines, n)
	}
	for _, line := range shown {
		line = style.Render(theme.CleanLine(line[:min(len(line), maxOutput)]))
		if style == t.Bad || n == fullLines {
			rows = append(rows, t.Wrap(bar, bar, line)...)
		} else {
			rows = append(rows, t.Cut(bar+line))
		}
	}
	more := bar + t.more(len(lines)-len(shown), n < fullLines && !c.running)
	switch {
	case len(shown) == len(lines):
		return rows
	case isOutput:
		return append([]string{more}, rows...)
	}
	return append(rows, more)
}

// more stands for the lines that a limit leaves out, and names the key that shows them if one does.
func (t *Transcript) more(lines int, expandable bool) string {
	text := "… " + Count(lines, "more line")
	if t.ExpandKey != "" && expandable {
		text += " (" + t.ExpandKey + ")"
	}
	return t.Muted.Render(text)
}

func (t *Transcript) refused(item feed.ToolRefused) {
	delete(t.previewed, item.StepID)
	bar := Margin + t.Muted.Render("│ ")
	rows := []string{t.summary(t.Warn.Render("⊘"), newCall(item.Call), t.Warn.Render("not run"))}
	rows = append(rows, t.Wrap(bar, bar, t.Muted.Render(theme.OneLine(activity.WhyRefused(item.Decode()))))...)
	t.Item(rows...)
}

// ToggleExpanded shows more or less of results from now on. Rows that are printed
// can't change, so the results of the latest turn are printed anew. It returns a
// remark that says which it has done.
func (t *Transcript) ToggleExpanded() string {
	t.Expanded = !t.Expanded
	if !t.Expanded {
		return "Tool results are collapsed"
	}
	for _, c := range t.calls {
		t.Block(t.finished(c, fullLines)...)
	}
	return "Tool results are expanded"
}

// Question prints all that a person must see before answering, with nothing
// left out and nothing invisible.
func (t *Transcript) Question(q journal.Question) {
	t.endReply()
	rows := t.Paragraphs((t.Warn + t.Bold).Render("? "), t.Bold, sanitize.Exact(q.Question))
	rows = append(t.asker(q), rows...)
	about := tool.Describe(q.Tool, q.Args)
	code := func(language, text string) {
		for _, line := range markdown.ForLanguage(t.Page, language).Lines(theme.Clean(sanitize.Exact(text))) {
			rows = append(rows, t.Fold(Margin+t.Warn.Render("│ "), Margin+t.Warn.Render("┆ "), line)...)
		}
	}
	switch {
	case about.Kind == tool.KindExecute && about.Command != "":
		code("bash", about.Command)
	case about.Kind == tool.KindEdit && q.Details != "":
		t.previewed[q.StepID] = q.CallID
		rows = append(rows, t.Diff(about.Path, sanitize.Exact(strings.ReplaceAll(q.Details, "\r\n", "\n")), math.MaxInt)...)
	case q.Details != "":
		code("", q.Details)
	case q.Tool != "":
		var indented bytes.Buffer
		_ = json.Indent(&indented, q.Args, "", "  ") // they have passed a schema
		code("json", indented.String())
	}
	if len(rows) > briefLines+expandedLines {
		rows = append(rows, Margin+t.Warn.Render(fmt.Sprintf("That is %d rows in all. Scroll up to see the start.", len(rows))))
	}
	t.Block(rows...)
}
