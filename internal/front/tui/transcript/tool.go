package transcript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/astralis-go/astralis/internal/front/tui/markdown"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/sanitize"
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

type call struct {
	tool    string
	subject string
	output  string
	result  journal.ToolResult
}

// arguments are those of the built-in tools that say what a call is about.
type arguments struct {
	Path    string `json:"path"`
	Pattern string `json:"pattern"`
	Command string `json:"command"`
	ID      string `json:"id"`
	Query   string `json:"query"`
}

func newCall(name string, raw json.RawMessage) *call {
	var args arguments
	_ = jsonx.Unmarshal(raw, &args) // a call with other arguments shows them as they are
	c := &call{tool: name, subject: clip.Line(string(raw), 200)}
	switch name {
	case "read", "edit", "write", "ls":
		c.subject = cmp.Or(args.Path, ".")
	case "grep", "find":
		if c.subject = args.Pattern; args.Path != "" && args.Path != "." {
			c.subject += " in " + args.Path
		}
	case "bash":
		c.subject = args.Command
	case "recall":
		c.subject = strings.TrimSpace(args.ID + " " + args.Query)
	}
	return c
}

func (c *call) write(text string) {
	c.output += text
	c.output = c.output[max(0, len(c.output)-maxOutput):]
}

func verb(name string) string {
	switch name {
	case "read", "edit", "write", "find", "recall":
		return strings.ToUpper(name[:1]) + name[1:]
	case "ls":
		return "List"
	case "grep":
		return "Search"
	case "bash":
		return "Run"
	}
	return theme.OneLine(name)
}

// summary is the one row for a call. The outcome stays in view, however long the subject.
func (t *Transcript) summary(mark string, c *call, outcome string) string {
	head := mark + " " + t.Bold.Render(verb(c.tool)) + " " + theme.OneLine(clip.Line(c.subject, 1000))
	if outcome == "" {
		return t.Cut(head)
	}
	return t.CutBefore(head, "  "+outcome)
}

func (t *Transcript) running(c *call) []string {
	return append([]string{t.summary(t.Accent.Render("○"), c, "")}, t.excerpt(clip.AsLastDrawn(c.output), briefLines, true, t.Muted)...)
}

func (t *Transcript) endCall(result journal.ToolResult) {
	c := cmp.Or(t.call, &call{tool: result.Tool})
	c.result, t.call, t.activity = result, nil, ""
	t.calls = append(t.calls, c)
	lines := 0
	if t.Expanded {
		lines = expandedLines
	}
	t.Item(t.finished(c, lines)...)
	t.previewed = ""
}

// finished shows at least the given number of lines of a call's result.
func (t *Transcript) finished(c *call, lines int) []string {
	result := c.result
	mark, outcome, text, style := t.Good.Render("●"), "", result.Content.Text(), t.Muted
	switch {
	case result.Unknown:
		mark, outcome, lines = t.Warn.Render("!"), t.Warn.Render("interrupted, outcome unknown"), max(lines, briefLines)
		text = c.output // the result's own is advice for the model
	case result.IsError:
		mark, lines, style = t.Bad.Render("✗"), max(lines, briefLines), t.Bad
	case c.tool == "bash":
		if code := details[tool.BashDetails](result).ExitCode; code != 0 {
			mark, outcome = t.Bad.Render("✗"), t.Bad.Render(fmt.Sprint("exit ", code))
		}
		lines = max(lines, briefLines)
	case c.tool == "edit" || c.tool == "write":
		change := details[tool.Change](result)
		rows := []string{t.summary(mark, c, t.lineCounts(change.Added, change.Removed))}
		if t.previewed != "" && t.previewed == result.CallID {
			return rows
		}
		return append(rows, t.Diff(change.Path, sanitize.Text(change.Diff), max(lines, diffLines))...)
	default:
		outcome = t.Muted.Render(pageSize(c.tool, details[tool.Page](result)))
	}
	if c.tool == "bash" {
		text = clip.AsLastDrawn(text) // live output, and older journals, have not been through that
	}
	rows := []string{t.summary(mark, c, outcome)}
	if lines == fullLines && !strings.Contains(rows[0], c.subject) {
		rows = append(rows, t.Paragraphs(Margin, "", c.subject)...)
	}
	return append(rows, t.excerpt(text, lines, c.tool == "bash", style)...)
}

func details[T any](result journal.ToolResult) (d T) {
	_ = jsonx.Unmarshal(result.Details, &d) // a result with none has no counts to show
	return d
}

func pageSize(name string, page tool.Page) string {
	unit, ok := map[string]string{"read": "line", "ls": "item", "find": "file", "grep": "result"}[name]
	switch {
	case !ok:
		return ""
	case page.Total != nil && *page.Total > page.Shown:
		return fmt.Sprintf("%d of %s", page.Shown, Count(*page.Total, unit))
	}
	return Count(page.Shown, unit)
}

// excerpt returns the first n lines of some text, or the last.
func (t *Transcript) excerpt(text string, n int, last bool, style theme.Style) (rows []string) {
	if text = strings.TrimRight(text, " \r\n"); n == 0 || text == "" {
		return nil
	}
	bar := Margin + t.Muted.Render("│ ")
	lines := strings.Split(text, "\n")
	shown := lines[:min(n, len(lines))]
	if last {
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
	more := bar + t.more(len(lines)-len(shown), n)
	switch {
	case len(shown) == len(lines):
		return rows
	case last:
		return append([]string{more}, rows...)
	}
	return append(rows, more)
}

// more stands for the lines that a limit leaves out.
func (t *Transcript) more(lines, limit int) string {
	text := "… " + Count(lines, "more line")
	if t.ExpandKey != "" && limit < fullLines && t.call == nil {
		text += " (" + t.ExpandKey + ")"
	}
	return t.Muted.Render(text)
}

func (t *Transcript) blocked(b journal.ToolBlocked) {
	bar := Margin + t.Muted.Render("│ ")
	t.previewed = ""
	rows := []string{t.summary(t.Warn.Render("⊘"), newCall(b.Tool, b.Args), t.Warn.Render("not run"))}
	t.Item(append(rows, t.Wrap(bar, bar, t.Muted.Render(theme.OneLine(b.Reason)))...)...)
}

// ToggleExpanded shows more or less of results from now on. Rows that are printed
// can't change, so the results of the latest turn are printed anew.
func (t *Transcript) ToggleExpanded() {
	if t.Expanded = !t.Expanded; t.Expanded {
		for _, c := range t.calls {
			t.Block(t.finished(c, fullLines)...)
		}
	}
}

// Question prints all that a person must see before answering, with nothing
// left out and nothing invisible.
func (t *Transcript) Question(q journal.Question) {
	t.endReply()
	rows := t.Paragraphs((t.Warn + t.Bold).Render("? "), t.Bold, sanitize.Exact(q.Question))
	var args arguments
	_ = jsonx.Unmarshal(q.Args, &args) // then they are shown whole
	code := func(language, text string) {
		for _, line := range markdown.ForLanguage(t.Page, language).Lines(theme.Clean(sanitize.Exact(text))) {
			rows = append(rows, t.Fold(Margin+t.Warn.Render("│ "), Margin+t.Warn.Render("┆ "), line)...)
		}
	}
	switch {
	case q.Tool == "bash" && args.Command != "":
		code("bash", args.Command)
	case (q.Tool == "edit" || q.Tool == "write") && q.Details != "":
		t.previewed = q.CallID
		rows = append(rows, t.Diff(args.Path, sanitize.Exact(strings.ReplaceAll(q.Details, "\r\n", "\n")), math.MaxInt)...)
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
