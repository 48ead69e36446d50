package clip

import (
	"bytes"
	"io"
	"strings"
)

const (
	esc = 0x1b
	// maxLine is the most of one line that a [LineWriter] holds back.
	maxLine = 64 << 10
)

// AsLastDrawn returns a command's output without its colours and other escape
// sequences, and without what a progress bar has drawn over. That joins the text
// on either side of a code, so secrets must be redacted afterwards.
func AsLastDrawn(output string) string {
	var out strings.Builder
	lines := NewLineWriter(&out)
	_, _ = io.WriteString(NewPlainWriter(lines), output) // a Builder does not fail
	_ = lines.Flush()
	return out.String()
}

// A PlainWriter drops a terminal's escape sequences from a stream, however they
// are split across writes. No sequence goes on past the end of a line.
type PlainWriter struct {
	dst   io.Writer
	state state
	plain []byte // reused by each write
}

// NewPlainWriter returns a writer to dst.
func NewPlainWriter(dst io.Writer) *PlainWriter { return &PlainWriter{dst: dst} }

func (w *PlainWriter) Write(data []byte) (int, error) {
	if w.state == inText && bytes.IndexByte(data, esc) < 0 {
		return w.dst.Write(data)
	}
	w.plain = w.plain[:0]
	for _, b := range data {
		var isText bool
		w.state, isText = w.state.next(b)
		if isText {
			w.plain = append(w.plain, b)
		}
	}
	_, err := w.dst.Write(w.plain)
	return len(data), err
}

// A state is a place in the grammar of escape sequences (ECMA-48).
type state int

const (
	inText    state = iota
	afterEsc        // just after ESC
	inEscape        // as in ESC ( B
	inControl       // as in ESC [ 3 1 m
	inString        // a title or a link, up to BEL or ESC \
)

// next returns the state after b, and whether b is text.
func (s state) next(b byte) (_ state, isText bool) {
	switch {
	case b == esc:
		return afterEsc, false
	case s == inText || b == '\n':
		return inText, true
	case s == inString && b == '\a':
		return inText, false
	case s == inString, s == afterEsc && b == ']':
		return inString, false
	case b < ' ' || b > '~': // the sequence was broken off
		return inText, true
	case s == afterEsc && b == '[', s == inControl && b < '@':
		return inControl, false
	case b < '0':
		return inEscape, false
	}
	return inText, false
}

// A LineWriter passes on each line of a stream as it was last drawn: text after a
// carriage return replaces the text before it.
type LineWriter struct {
	dst      io.Writer
	held     []byte // the unfinished line
	returned bool   // a carriage return came last
}

// NewLineWriter returns a writer to dst, which must be flushed at the end.
func NewLineWriter(dst io.Writer) *LineWriter { return &LineWriter{dst: dst} }

func (w *LineWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		text, after, returns := bytes.Cut(rest, []byte("\r"))
		if w.returned && len(text) > 0 && text[0] != '\n' {
			w.held = w.held[:w.finished()]
		}
		w.held = append(w.held, text...)
		w.returned = returns
		rest = after
	}
	if len(w.held)-w.finished() > maxLine {
		return len(data), w.Flush()
	}
	return len(data), w.pass(w.finished())
}

// Flush writes the last line, which has no end.
func (w *LineWriter) Flush() error { return w.pass(len(w.held)) }

// finished returns the length of the whole lines that are held.
func (w *LineWriter) finished() int { return bytes.LastIndexByte(w.held, '\n') + 1 }

// pass writes the first n bytes that are held.
func (w *LineWriter) pass(n int) error {
	_, err := w.dst.Write(w.held[:n])
	w.held = append(w.held[:0], w.held[n:]...)
	return err
}
