package markdown

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// line takes in one clean line. Lines of code and of tables are held, to be rendered together.
func (s *Stream) line(line string) {
	if s.fence != nil {
		s.codeLine(line)
		return
	}
	opened, bullet := openFence(line)
	if opened == nil && s.holdForTable(line) {
		return
	}
	s.flushTable()
	switch text := strings.TrimSpace(line); {
	case text == "":
		s.gap = true
	case opened != nil:
		s.beginCode(opened, bullet)
	case isRule(text):
		s.put(s.margin + s.page.Muted.Render(strings.Repeat("─", max(3, min(40, s.page.Width-len(s.margin))))))
	default:
		s.prose(line)
	}
}

// prose renders a heading, a list item or a line of a paragraph, any of which may be quoted.
func (s *Stream) prose(line string) {
	p := s.page
	text := strings.TrimLeft(line, " ")
	indent := len(line) - len(text)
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
		if open := strings.TrimRight(strings.TrimRight(title, " "), "#"); strings.HasSuffix(open, " ") {
			title = open // it was closed with more marks, unlike "C#"
		}
		s.gap = true
		s.put(p.Wrap(margin, margin, style.Render(inline(p, title)))...)
		return
	}
	if title, ok := alerts[strings.TrimSpace(text)]; ok {
		text = title
	}
	bullet, text := cutBullet(text)
	s.put(p.Wrap(margin+p.Accent.Render(bullet), margin+strings.Repeat(" ", ansi.StringWidth(bullet)), inline(p, text))...)
}

// alerts are the lines with which GitHub's Markdown gives a quotation a title.
var alerts = map[string]string{
	"[!NOTE]": "**Note**", "[!TIP]": "**Tip**", "[!IMPORTANT]": "**Important**", "[!WARNING]": "**Warning**", "[!CAUTION]": "**Caution**",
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
		if strings.HasPrefix(rest, "[x] ") || strings.HasPrefix(rest, "[X] ") {
			return "☑ ", rest[len("[x] "):]
		}
		return "• ", rest
	case number != mark && len(mark) <= 10 && (number == "." || number == ")"):
		return mark + " ", rest
	}
	return "", text
}

// isRule reports whether a line is a rule, or underlines a heading that has been printed by now.
func isRule(text string) bool {
	return strings.Contains("-*_=", text[:1]) && strings.Count(text, text[:1]) >= 3 && strings.Trim(text, text[:1]+" ") == ""
}
