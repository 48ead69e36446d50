package markdown

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A fence is an open block of code.
type fence struct {
	marker string
	indent int
	code   Highlighter
	// lines wait to be highlighted together.
	lines []string
}

// line takes in one clean line. Lines of code and of tables are held, to be rendered together.
func (s *Stream) line(line string) {
	text := strings.TrimLeft(line, " ")
	indent := len(line) - len(text)
	text = strings.TrimRight(text, " ")
	if f := s.fence; f != nil {
		if strings.HasPrefix(text, f.marker) && strings.Trim(text, f.marker[:1]) == "" && indent < f.indent+4 {
			s.flushCode()
			s.fence = nil
			s.gap = true
		} else {
			f.lines = append(f.lines, line[min(indent, f.indent):])
		}
		return
	}
	if strings.HasPrefix(text, "|") {
		s.table = append(s.table, text)
		return
	}
	s.flushTable()
	switch marker := fenceMarker(text); {
	case text == "":
		s.gap = true
	case marker != "":
		language, _, _ := strings.Cut(strings.TrimSpace(text[len(marker):]), " ")
		s.fence = &fence{marker: marker, indent: indent, code: *ForLanguage(s.page, language)}
		s.gap = true
	case isRule(text):
		s.put(s.margin + s.page.Muted.Render(strings.Repeat("─", max(3, min(40, s.page.Width-len(s.margin))))))
	default:
		s.prose(indent, text)
	}
}

func (s *Stream) flushCode() {
	f := s.fence
	if f == nil {
		return
	}
	margin := s.margin + strings.Repeat(" ", min(f.indent, s.page.Width/2)+2)
	for _, line := range f.code.Lines(f.lines) {
		s.put(s.page.Fold(margin, margin, line)...)
	}
	f.lines = nil
}

// prose renders a heading, a list item or a line of a paragraph, any of which may be quoted.
func (s *Stream) prose(indent int, text string) {
	p := s.page
	margin := s.margin + strings.Repeat(" ", min(indent, p.Width/2))
	for strings.HasPrefix(text, ">") && ansi.StringWidth(margin) < p.Width/2 {
		margin += p.Muted.Render("│ ")
		text = strings.TrimLeft(text[1:], " ")
	}
	if title := strings.TrimLeft(text, "#"); strings.HasPrefix(title, " ") && len(text)-len(title) <= 6 {
		style := p.Bold
		if len(text)-len(title) <= 2 {
			style += p.Accent
		}
		s.gap = true
		s.put(p.Wrap(margin, margin, style.Render(inline(p, title)))...)
		return
	}
	bullet, text := cutBullet(text)
	s.put(p.Wrap(margin+p.Accent.Render(bullet), margin+strings.Repeat(" ", ansi.StringWidth(bullet)), inline(p, text))...)
}

// cutBullet returns the mark of a list item, as it is shown, and the item's text.
func cutBullet(text string) (bullet, rest string) {
	mark, rest, _ := strings.Cut(text, " ")
	number := strings.TrimLeft(mark, "0123456789")
	switch {
	case rest == "":
	case mark == "-" || mark == "*" || mark == "+":
		if task, ok := strings.CutPrefix(rest, "[ ] "); ok {
			return "☐ ", task
		}
		if task, ok := strings.CutPrefix(rest, "[x] "); ok {
			return "☑ ", task
		}
		return "• ", rest
	case number != mark && len(mark) <= 10 && (number == "." || number == ")"):
		return mark + " ", rest
	}
	return "", text
}

// fenceMarker returns the backticks or tildes with which a line opens a block of code, if it does.
func fenceMarker(text string) string {
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return ""
	}
	info := strings.TrimLeft(text, text[:1])
	if strings.Contains(info, "`") {
		return "" // a span of code
	}
	return text[:len(text)-len(info)]
}

func isRule(text string) bool {
	return strings.Contains("-*_", text[:1]) && strings.Count(text, text[:1]) >= 3 && strings.Trim(text, text[:1]+" ") == ""
}
