package transcript

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/astralis-go/astralis/internal/front/tui/markdown"
	"github.com/astralis-go/astralis/internal/settings/theme"
)

const maxPromptRows = 16

// Block prints rows, set off from those before.
func (t *Transcript) Block(rows ...string) {
	t.listing = false
	if len(rows) > 0 {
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

// footnote prints a remark as the end of the block above.
func (t *Transcript) footnote(text string) {
	t.listing = false
	t.print(t.Paragraphs(Margin, t.Muted, text)...)
}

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
