package theme

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/astralis-go/astralis/internal/text/sanitize"
)

// minWidth keeps text moving when deep indents leave it no room.
const minWidth = 8

// Clean returns text from outside as lines that are safe to print.
func Clean(text string) []string {
	return strings.Split(CleanLine(strings.TrimRight(text, "\r\n")), "\n")
}

// CleanLine is [Clean] for text that has no line break.
func CleanLine(text string) string { return strings.ReplaceAll(sanitize.Text(text), "\t", "    ") }

// OneLine returns text from outside, safe to print, with its lines joined.
func OneLine(text string) string { return sanitize.Line(strings.TrimSpace(text)) }

// Wrap breaks a line of prose between words. The first row starts with first,
// and the others with rest, which is as wide.
func (p *Page) Wrap(first, rest, line string) []string {
	room := p.room(first)
	if ansi.StringWidth(line) > room {
		line = ansi.Wrap(line, room, "")
	}
	return hang(first, rest, line)
}

// Fold is [Page.Wrap] for code: it breaks at the edge, and keeps every space.
func (p *Page) Fold(first, rest, line string) []string {
	room := p.room(first)
	if ansi.StringWidth(line) > room {
		line = ansi.Hardwrap(line, room, true)
	}
	return hang(first, rest, line)
}

// Cut shortens a line to the width.
func (p *Page) Cut(line string) string { return ansi.Truncate(line, p.Width, "…") }

// CutBefore shortens head, so that it fits the width together with tail.
func (p *Page) CutBefore(head, tail string) string {
	return ansi.Truncate(head, p.room(tail), "…") + tail
}

// CutStart shortens a path from its start, to fit beside so many other columns.
func (p *Page) CutStart(path string, beside int) string {
	if over := ansi.StringWidth(path) - max(minWidth, p.Width-beside); over > 0 {
		return ansi.TruncateLeft(path, over+1, "…")
	}
	return path
}

// Paragraphs cleans and wraps text from outside, and hangs it from a mark.
func (p *Page) Paragraphs(mark string, style Style, text string) (rows []string) {
	indent := strings.Repeat(" ", ansi.StringWidth(mark))
	for _, line := range Clean(text) {
		rows = append(rows, p.Wrap(mark, indent, style.Render(line))...)
		mark = indent
	}
	return rows
}

// Pad adds spaces to make text as wide as width.
func Pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}

// Tail returns the last n lines.
func Tail(lines []string, n int) []string { return lines[max(0, len(lines)-max(0, n)):] }

func (p *Page) room(prefix string) int { return max(minWidth, p.Width-ansi.StringWidth(prefix)) }

// hang gives each row of text its prefix, and whatever style was on at its start.
func hang(first, rest, text string) []string {
	rows := strings.Split(text, "\n")
	style := ""
	for i, row := range rows {
		row = style + row
		if style = styleAtEnd(row); style != "" {
			row += ansi.ResetStyle
		}
		rows[i] = first + row
		first = rest
	}
	return rows
}

// styleAtEnd returns the sequences that no reset follows.
func styleAtEnd(row string) (style string) {
	for _, part := range strings.Split(row, "\x1b[")[1:] {
		switch end := strings.IndexAny(part, "mK"); {
		case end < 0 || part[end] == 'K':
		case end == 0:
			style = ""
		default:
			style += "\x1b[" + part[:end+1]
		}
	}
	return style
}
