package why

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/tool"
)

// These bound a text in the explanation of a line. The JSON and the report have all of it.
const (
	maxRows     = 8
	maxRowBytes = 400
)

const timeLayout = "2006-01-02 15:04"

// String returns the answer as it is safe to print: in full for one line, and otherwise as a table.
func (a *Answer) String() string {
	file := sanitize.Line(a.File)
	switch {
	case a.Line > 0:
		return fmt.Sprintf("%s:%d: %s\n%s", file, a.Line, oneLine(a.Text, 160), a.Ranges[0].explanation())
	case len(a.Ranges) == 0:
		return file + " is empty.\n"
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "LINES\tBY\tRUN\tCALL\tPROMPT") // to memory
	for _, r := range a.Ranges {
		_, _ = fmt.Fprintln(table, strings.Join(r.row(), "\t"))
	}
	_ = table.Flush()
	var trimmed strings.Builder
	for row := range strings.Lines(text.String()) {
		trimmed.WriteString(strings.TrimRight(row, " \n") + "\n")
	}
	return trimmed.String()
}

func oneLine(text string, n int) string { return sanitize.Line(clip.Line(text, n)) }

// row returns the range's cells in the table.
func (r Range) row() []string {
	lines := fmt.Sprint(r.From)
	if r.To > r.From {
		lines += fmt.Sprint("-", r.To)
	}
	by := string(r.By)
	switch r.By {
	case Model:
		by = oneLine(r.Call.Model, 40)
	case User:
		by = "you"
	case Outside:
		by = "not astralis"
	}
	if r.Doubt != "" && r.By != Unknown {
		by += " (unsure)"
	}
	if r.Call == nil || r.By == Unknown {
		return []string{lines, by, "", "", ""}
	}
	return []string{lines, by, oneLine(r.Call.Run, 40), oneLine(r.Call.what(), 30), oneLine(r.Call.Prompt, 40)}
}

// what returns the call's tool and what that was about, or its command.
func (c *Call) what() string {
	if c.Tool == "" {
		return c.Command
	}
	return c.Tool + " " + tool.Describe(c.Tool, c.Args).Target
}

// explanation says who wrote a line, and what led to that.
func (r Range) explanation() string {
	var text strings.Builder
	text.WriteString(sanitize.Line(r.verdict()) + "\n")
	if r.Call == nil {
		return text.String()
	}
	field := func(label, value string) {
		for _, row := range rowsOf(value) {
			fmt.Fprintf(&text, "%-10s %s\n", label, row)
			label = ""
		}
	}
	c := r.Call
	run := c.Run
	if c.Step != "" {
		run += ", step " + c.Step
	}
	text.WriteString("\n")
	field("run", run+", "+c.Time.Local().Format(timeLayout))
	field("old path", c.Path)
	field("prompt", c.Prompt)
	for _, said := range c.Steering {
		field("and then", said)
	}
	field("sub-agent", c.Delegated)
	field("reasoning", c.Reasoning)
	field("said", c.Words)
	field("last said", c.Earlier)
	field("call", c.what())
	fmt.Fprintf(&text, "%-10s %s\n", "open", sanitize.Line(c.Open))
	return text.String()
}

func (r Range) verdict() string {
	var writer string
	switch r.By {
	case Unknown:
		return "Who wrote this line is not known: " + r.Doubt + "."
	case Outside:
		if r.Doubt != "" {
			return "This line is probably not from astralis, but " + r.Doubt + "."
		}
		return "This line is not from astralis: no call on record wrote it."
	case Model:
		writer = cmp.Or(r.Call.Model, "a model")
	case Hook:
		writer = "a hook"
	case Check:
		writer = "the check"
	case Job:
		writer = "a background job"
	case User:
		writer = "a command of your own, in a chat"
	}
	if r.Doubt != "" {
		return "Probably written by " + writer + ", but " + r.Doubt + "."
	}
	return "Written by " + writer + "."
}

// rowsOf returns the first lines of a stored text that are not blank.
func rowsOf(text string) (rows []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \t\r\n"); line == "" {
			continue
		}
		if len(line) > maxRowBytes {
			line = clip.Line(line, maxRowBytes)
		}
		rows = append(rows, sanitize.Text(line))
	}
	if more := len(rows) - maxRows; more > 1 {
		rows = append(rows[:maxRows], fmt.Sprintf("… and %d more lines", more))
	}
	return rows
}
