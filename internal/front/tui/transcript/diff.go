package transcript

import (
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/front/tui/markdown"
	"github.com/astralis-go/astralis/internal/settings/theme"
)

const maxListedFiles = 12

type diffLine struct {
	// sign is '+', '-' or ' ', and zero for a remark or the break between hunks.
	sign   byte
	number int
	text   string
}

func parseDiff(diff string) (lines []diffLine) {
	var before, after int
	inHunk := false
	for _, line := range theme.Clean(diff) {
		switch {
		case strings.HasPrefix(line, "@@ "):
			_, _ = fmt.Sscanf(line, "@@ -%d", &before) // without numbers it is still a diff
			_, _ = fmt.Sscanf(line[strings.IndexByte(line, '+')+1:], "%d", &after)
			if inHunk {
				lines = append(lines, diffLine{text: "⋮"})
			}
			inHunk = true
		case line == "", !inHunk && (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
		case inHunk && line[0] == '-':
			lines, before = append(lines, diffLine{'-', before, line[1:]}), before+1
		case inHunk && line[0] == '+':
			lines, after = append(lines, diffLine{'+', after, line[1:]}), after+1
		case inHunk && line[0] == ' ':
			lines, before, after = append(lines, diffLine{' ', after, line[1:]}), before+1, after+1
		default:
			lines = append(lines, diffLine{text: line})
		}
	}
	return lines
}

// Diff returns the rows for at most limit lines of one file's unified diff.
func (t *Transcript) Diff(path, diff string, limit int) (rows []string) {
	all := parseDiff(diff)
	lines := all[:min(limit, len(all))]
	code, digits := make([]string, len(lines)), 1
	for i, line := range lines {
		code[i], digits = line.text, max(digits, len(fmt.Sprint(line.number)))
	}
	if t.Added != "" { // with no tint to tell the lines apart, their colour must
		code = markdown.ForFile(t.Page, path).Lines(code)
	}
	hang := Margin + strings.Repeat(" ", digits+3)
	for i, line := range lines {
		colour, tint := theme.Style(""), theme.Style("")
		switch line.sign {
		case 0:
			rows = append(rows, t.Wrap(hang, hang, t.Muted.Render(line.text))...)
			continue
		case '+':
			colour, tint = t.Good, t.Added
		case '-':
			colour, tint = t.Bad, t.Removed
		}
		if tint == "" {
			code[i] = colour.Render(code[i])
		}
		gutter := t.Muted.Render(fmt.Sprintf("%*d ", digits, line.number)) + colour.Render(string(line.sign)) + " "
		for _, row := range t.Fold(Margin+gutter, hang, code[i]) {
			rows = append(rows, Margin+tint.Fill(row[len(Margin):], t.Width-len(Margin)))
		}
	}
	if len(all) > len(lines) {
		rows = append(rows, hang+t.more(len(all)-len(lines), limit))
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
		rows = append(append(rows, "", t.Bold.Render(row)), t.Diff(string(file.Path), file.Diff, len(file.Diff))...)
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
