package redact

import (
	"io"
	"strings"
)

// A Writer redacts a stream, however its secrets are split across writes. It
// holds back only an ending that may be the start of one.
type Writer struct {
	set  Set
	dst  io.Writer
	held string
}

// Writer returns a writer to dst, which must be flushed at the end.
func (s Set) Writer(dst io.Writer) *Writer { return &Writer{set: s, dst: dst} }

func (w *Writer) Write(data []byte) (int, error) {
	if len(w.set.values) == 0 {
		return w.dst.Write(data)
	}
	text := w.held + string(data)
	cut := w.set.settled(text)
	w.held = text[cut:]
	_, err := io.WriteString(w.dst, w.set.Text(text[:cut]))
	return len(data), err
}

// Flush writes what was held back.
func (w *Writer) Flush() error {
	_, err := io.WriteString(w.dst, w.set.Text(w.held))
	w.held = ""
	return err
}

// settled returns how much of text can be redacted without knowing what follows.
func (s Set) settled(text string) int {
	cut := len(text)
	for _, value := range s.values {
		for i := max(0, len(text)-len(value)+1); i < cut; i++ {
			if text[i] == value[0] && strings.HasPrefix(value, text[i:]) {
				cut = i
			}
		}
	}
	// That may be the middle of a whole secret, if its end could start another.
	if cut == len(text) {
		return cut
	}
	for _, value := range candidates(s.valueIndex, s.values, text) {
		for from := 0; from < cut; from += len(value) {
			i := strings.Index(text[from:], value)
			if i < 0 {
				break
			}
			if from += i; from+len(value) > cut {
				cut = min(cut, from)
			}
		}
	}
	return cut
}
