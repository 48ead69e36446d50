package markdown

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A fence is an open block of code.
type fence struct {
	marker, language string
	// indent is the marker's column, and quotes how deeply the block is quoted.
	indent, quotes int

	code Highlighter
	// lines wait to be highlighted together.
	lines []string
}

// openFence returns the block of code that a line opens, if it does. That may be in a
// quotation, or begin an item of a list, whose bullet is returned too.
func openFence(line string) (f *fence, bullet string) {
	line, quotes := unquote(line, len(line))
	bullet, text := cutBullet(strings.TrimLeft(line, " "))
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return nil, ""
	}
	info := strings.TrimLeft(text, text[:1])
	if strings.Contains(info, "`") || text[0] == '~' && strings.Contains(info, "~~") {
		return nil, "" // a span within the line
	}
	language, _, _ := strings.Cut(strings.TrimSpace(info), " ")
	return &fence{marker: text[:len(text)-len(info)], language: language, indent: len(line) - len(text), quotes: quotes}, bullet
}

// unquote takes the marks of at most limit quotations off a line, and counts them.
func unquote(line string, limit int) (rest string, quotes int) {
	for ; quotes < limit; quotes++ {
		quoted, ok := strings.CutPrefix(strings.TrimLeft(line, " "), ">")
		if !ok {
			break
		}
		line = strings.TrimPrefix(quoted, " ")
	}
	return line, quotes
}

// read returns the code on the next line, or reports that the line closes the block.
func (f *fence) read(line string) (code string, closed bool) {
	line, _ = unquote(line, f.quotes)
	text := strings.TrimLeft(line, " ")
	indent := len(line) - len(text)
	closed = strings.HasPrefix(text, f.marker) && strings.Trim(text, f.marker[:1]+" ") == "" && indent < f.indent+4
	return line[min(indent, f.indent):], closed
}

// CodeBlocks returns the code of each fenced block of a document, as it was written.
func CodeBlocks(document string) (blocks []string) {
	var open *fence
	for line := range strings.Lines(document) {
		line = strings.TrimRight(line, "\r\n")
		if open == nil {
			open, _ = openFence(line)
		} else if code, closed := open.read(line); closed {
			blocks = append(blocks, strings.Join(open.lines, "\n"))
			open = nil
		} else {
			open.lines = append(open.lines, code)
		}
	}
	if open != nil {
		blocks = append(blocks, strings.Join(open.lines, "\n"))
	}
	return blocks
}

func (s *Stream) beginCode(f *fence, bullet string) {
	s.gap = true
	if bullet != "" {
		s.put(s.margin + s.page.Accent.Render(strings.TrimSpace(bullet)))
	}
	f.code = *ForLanguage(s.page, f.language)
	s.fence = f
	s.edge("```" + ansi.Truncate(f.language, 20, "…"))
}

func (s *Stream) codeLine(line string) {
	code, closed := s.fence.read(line)
	if !closed {
		s.fence.lines = append(s.fence.lines, code)
		return
	}
	s.flushCode()
	s.edge("```")
	s.fence = nil
	s.gap = true
}

// edge marks where code begins or ends, if there is no tint to set it off.
func (s *Stream) edge(mark string) {
	if s.page.Code == "" {
		s.put(s.page.Muted.Render(mark))
	}
}

// flushCode puts out each line as one row, with no margin, and leaves a long one for the
// terminal to wrap. What the user selects is then the code, and nothing else.
func (s *Stream) flushCode() {
	f := s.fence
	if f == nil {
		return
	}
	for _, line := range f.code.Lines(f.lines) {
		s.put(s.page.Code.Fill(line, s.page.Width))
	}
	f.lines = nil
}
