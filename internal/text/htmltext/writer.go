package htmltext

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/text/sanitize"
)

// A writer lays out text. It holds back white space and opening marks until a word follows,
// so that an empty element leaves no trace.
type writer struct {
	strings.Builder

	// What is held back, in the order in which it is written.
	breaks int
	space  bool
	start  string // of a line, such as a bullet
	marks  []byte
}

// text writes words, with one space for each run of white space.
func (w *writer) text(text string) {
	for _, r := range text {
		if unicode.IsSpace(r) {
			w.space = true
			continue
		}
		w.flush()
		w.WriteRune(r)
	}
}

// flush writes what has been held back.
func (w *writer) flush() {
	switch {
	case w.Len() == 0:
	case w.breaks > 0:
		w.WriteString("\n\n"[:w.breaks])
	case w.space:
		w.WriteByte(' ')
	}
	w.WriteString(w.start)
	w.Write(w.marks)
	w.breaks = 0
	w.space = false
	w.start = ""
	w.marks = w.marks[:0]
}

// newlines sees to it that n of them, at most two, come before the next word.
func (w *writer) newlines(n int) { w.breaks = max(w.breaks, n) }

// begin sets what starts the line of the next word.
func (w *writer) begin(start string) { w.start = start }

// open puts a mark before the next word.
func (w *writer) open(mark string) { w.marks = append(w.marks, mark...) }

// close writes the end of a mark, or takes the mark back if no word has followed it.
func (w *writer) close(mark, end string) {
	marks, unused := bytes.CutSuffix(w.marks, []byte(mark))
	w.marks = marks
	if !unused {
		w.WriteString(end)
	}
}

// fenced writes a block of code as it is.
func (w *writer) fenced(code string) {
	if strings.TrimSpace(code) == "" {
		return
	}
	w.newlines(2)
	w.start = ""
	w.flush()
	w.WriteString(sanitize.Fenced(code))
	w.newlines(2)
}
