package transcript

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/front/tui/markdown"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/text/textdiff/unified"
)

const maxListedFiles = 12

// linesOf returns the lines of a diff, safe for a terminal, with a remark between its hunks.
func linesOf(text string) (lines []unified.Line) {
	diff := unified.Parse(theme.CleanLine(text))
	for _, remark := range diff.Remarks {
		lines = append(lines, unified.Line{Text: remark})
	}
	for i, hunk := range diff.Hunks {
		if i > 0 {
			lines = append(lines, unified.Line{Text: "⋮"})
		}
		for line := range hunk.Lines() {
			line.Text = strings.TrimSuffix(line.Text, "\n")
			if line != (unified.Line{}) { // an empty remark
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// Diff returns the rows for at most limit lines of one file's unified diff.
func (t *Transcript) Diff(path, diff string, limit int) (rows []string) {
	all := linesOf(diff)
	lines := all[:min(limit, len(all))]
	code := make([]string, len(lines))
	digits := 1
	for i, line := range lines {
		code[i] = line.Text
		digits = max(digits, len(fmt.Sprint(line.Number)))
	}
	if t.Added != "" { // with no tint to tell the lines apart, their colour must
		code = markdown.ForLanguage(t.Page, strings.TrimPrefix(filepath.Ext(path), ".")).Lines(code)
	}
	changed := changedWords(all[:min(len(all), 2*len(lines))]) // a new form may lie past the limit
	hang := Margin + strings.Repeat(" ", digits+3)
	for i, line := range lines {
		var colour, tint, mark theme.Style
		switch line.Sign {
		case unified.Remark:
			rows = append(rows, t.Wrap(hang, hang, t.Muted.Render(line.Text))...)
			continue
		case unified.Added:
			colour, tint, mark = t.Good, t.Added, t.AddedWord
		case unified.Removed:
			colour, tint, mark = t.Bad, t.Removed, t.RemovedWord
		}
		code[i] = mark.Mark(code[i], changed[i])
		if tint == "" {
			code[i] = colour.Render(code[i])
		}
		gutter := t.Muted.Render(fmt.Sprintf("%*d ", digits, line.Number)) + colour.Render(string(rune(line.Sign))) + " "
		for _, row := range t.Fold(Margin+gutter, hang, code[i]) {
			rows = append(rows, Margin+tint.Fill(row[len(Margin):], t.Width-len(Margin)))
		}
	}
	if len(all) > len(lines) {
		rows = append(rows, hang+t.more(len(all)-len(lines), limit < fullLines))
	}
	return rows
}

func (t *Transcript) lineCounts(added, removed int) string {
	return t.Good.Render(fmt.Sprint("+", added)) + " " + t.Bad.Render(fmt.Sprint("-", removed))
}

// Changes prints what became of files, with or without their diffs.
func (t *Transcript) Changes(summary changes.Summary, diffs bool) {
	var rows []string
	files := summary.Files
	if total := len(files) + summary.More; total > 0 {
		rows = append(rows, t.Accent.Render("± ")+t.Bold.Render(Count(total, "file")+" changed"))
	}
	if !diffs {
		files = files[:min(len(files), maxListedFiles)]
	}
	for _, file := range files {
		outcome := "  " + t.lineCounts(file.Added, file.Removed)
		if file.Status != changes.Modified {
			outcome += "  " + t.Muted.Render(theme.OneLine(string(file.Status)))
		}
		row := t.CutBefore(Margin+theme.OneLine(file.Path.String()), outcome)
		if !diffs {
			rows = append(rows, row)
			continue
		}
		rows = append(rows, "", t.Bold.Render(row))
		rows = append(rows, t.Diff(string(file.Path), file.Diff, len(file.Diff))...)
		for _, note := range file.Notes {
			rows = append(rows, t.Paragraphs(Margin, t.Muted, note)...)
		}
	}
	if more := len(summary.Files) + summary.More - len(files); more > 0 {
		rows = append(rows, Margin+t.Muted.Render("… "+Count(more, "more file")))
	}
	for _, problem := range summary.Problems {
		rows = append(rows, t.Paragraphs(t.Warn.Render("! "), "", problem)...)
	}
	t.Block(rows...)
}
