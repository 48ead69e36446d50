// Package markdown renders Markdown for a terminal while it is still arriving.
//
// A line is rendered once, when it ends, so the cost is linear and what has been
// printed never changes. Only a table waits for its last row.
package markdown

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/settings/theme"
)

// maxLine is where a line that has not ended is broken, to keep redrawing cheap.
const maxLine = 4096

// A Stream renders one document.
type Stream struct {
	page    *theme.Page
	margin  string
	partial string
	table   []string
	fence   *fence
	// started says that a row has been put out, and gap that a blank one is due.
	started, gap bool
	rows         []string
}

// New returns a stream whose rows start with margin.
func New(page *theme.Page, margin string) *Stream { return &Stream{page: page, margin: margin} }

// Render returns the rows of a whole document.
func Render(page *theme.Page, margin, text string) []string {
	s := New(page, margin)
	return append(s.Write(text), s.Close()...)
}

// Write takes more text, and returns the rows that it finishes.
func (s *Stream) Write(text string) []string {
	s.partial += text
	for {
		line, rest, ended := cutLine(s.partial)
		if !ended {
			break
		}
		s.partial = rest
		s.line(theme.CleanLine(strings.TrimSuffix(line, "\r")))
	}
	return s.take()
}

// Close returns the rows that were still held back. The stream takes no more text.
func (s *Stream) Close() []string {
	if s.partial != "" {
		s.line(theme.CleanLine(s.partial))
	}
	s.flushTable()
	return s.take()
}

// Pending returns what Close would, with no row left for the terminal to wrap, and changes nothing.
func (s *Stream) Pending() []string {
	draft := *s
	draft.table = slices.Clone(s.table)
	if over := len(s.table) - maxLiveTableRows; over > 0 {
		draft.table = slices.Delete(draft.table, 2, 2+over) // those after the head and its rule
	}
	if s.fence != nil {
		draft.fence = new(*s.fence)
		draft.fence.code.context = nil // reading it again for each frame would be slow
	}
	var rows []string
	for _, row := range draft.Close() {
		rows = append(rows, s.page.Fold("", "", row)...)
	}
	return rows
}

// cutLine returns the first line, if it has ended. One over maxLine is broken, at a space if it can be.
func cutLine(text string) (line, rest string, ended bool) {
	head := text[:min(len(text), maxLine)]
	if end := strings.IndexByte(head, '\n'); end >= 0 {
		return text[:end], text[end+1:], true
	}
	if len(text) <= maxLine {
		return "", text, false
	}
	end := strings.LastIndexByte(head, ' ') + 1
	if end < maxLine/2 {
		for end = maxLine; end > maxLine-4 && !utf8.RuneStart(text[end]); {
			end--
		}
	}
	return text[:end], text[end:], true
}

// take returns the finished rows, with those of the code so far, and forgets them.
func (s *Stream) take() []string {
	s.flushCode()
	rows := s.rows
	s.rows = nil
	return rows
}

// put adds finished rows, after a blank one if that is due.
func (s *Stream) put(rows ...string) {
	if s.gap && s.started {
		s.rows = append(s.rows, "")
	}
	s.started, s.gap = true, false
	s.rows = append(s.rows, rows...)
}
