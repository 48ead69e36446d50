package theme

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A Span is a part of a line, in bytes of its text without styles.
type Span struct{ Start, End int }

// Mark gives the style to some parts of a line, in place of their own, whose colours
// could be too faint on it. The spans are in order, and do not overlap.
func (s Style) Mark(line string, spans []Span) string {
	if s == "" || len(spans) == 0 {
		return line
	}
	var out strings.Builder
	var own Style // what the line itself has turned on
	for at := 0; line != ""; {
		if line[0] == ansi.ESC {
			sequence := line[:strings.IndexByte(line, 'm')+1]
			own += Style(sequence)
			if sequence == ansi.ResetStyle {
				own = ""
			}
			line = line[len(sequence):]
			continue
		}
		// The next piece ends at a sequence, or at the edge of a span.
		piece, _, _ := strings.Cut(line, "\x1b")
		style := own
		switch {
		case len(spans) == 0:
		case at < spans[0].Start:
			piece = piece[:min(len(piece), spans[0].Start-at)]
		default:
			piece = piece[:min(len(piece), spans[0].End-at)]
			style = s
		}
		out.WriteString(style.Render(piece))
		line = line[len(piece):]
		at += len(piece)
		if len(spans) > 0 && at == spans[0].End {
			spans = spans[1:]
		}
	}
	return out.String()
}
