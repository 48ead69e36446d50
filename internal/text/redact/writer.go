package redact

import (
	"io"
	"slices"
	"strings"
)

// maxHeld is the most that a [Writer] holds back. It is more than any secret takes.
const maxHeld = 32 << 10

// A Writer redacts a stream, however its secrets are split across writes. It
// holds back only an ending that may be the start of one.
type Writer struct {
	current func() Set
	dst     io.Writer
	passed  string // the end of what has been passed on, as it came, since it may be a label
	held    string
}

// NewWriter returns a writer to dst, which must be flushed at the end. It calls
// current at each write, since more may be secret by then.
func NewWriter(dst io.Writer, current func() Set) *Writer {
	return &Writer{current: current, dst: dst}
}

// Writer is [NewWriter] for a set that does not change.
func (s Set) Writer(dst io.Writer) *Writer { return NewWriter(dst, func() Set { return s }) }

func (w *Writer) Write(data []byte) (int, error) {
	set := w.current()
	if len(set.spellings) == 0 && set.inKey == nil {
		return w.dst.Write(data)
	}
	text := w.passed + w.held + string(data)
	spans := set.find(text)
	cut := set.safeLength(text)
	for _, found := range slices.Backward(spans) {
		if found.from < cut && cut < found.to {
			cut = found.from
		}
	}
	cut = max(cut, len(w.passed))
	if len(text)-cut > maxHeld {
		cut = len(text) - maxHeld/2
	}
	return len(data), w.pass(text, spans, cut)
}

// Flush writes what was held back.
func (w *Writer) Flush() error {
	if w.held == "" {
		return nil
	}
	text := w.passed + w.held
	return w.pass(text, w.current().find(text), len(text))
}

// pass writes what is new in text up to the cut, and holds the rest.
func (w *Writer) pass(text string, spans []span, cut int) error {
	clean := replace(text, spans, len(w.passed), cut)
	w.passed = text[max(0, cut-lookBehind):cut]
	w.held = text[cut:]
	if clean == "" {
		return nil
	}
	_, err := io.WriteString(w.dst, clean)
	return err
}

// safeLength returns how much of text can be redacted without knowing what follows.
func (s Set) safeLength(text string) int {
	cut := s.unfinishedValue(text)
	if s.inKey == nil {
		return cut
	}
	cut = min(cut, unfinishedKey(text))
	if strings.HasSuffix(text, "..") { // a line such as "Loading...", which no key ends like, must show at once
		return cut
	}
	word, _ := keyBytes.runAround(text, len(text))
	return min(cut, word)
}

// unfinishedValue returns where the longest ending of text begins that starts a
// secret or is one, or len(text).
func (s Set) unfinishedValue(text string) int {
	for i := max(0, len(text)-s.longest); i < len(text); i++ {
		next, _ := slices.BinarySearch(s.spellings, text[i:])
		if next < len(s.spellings) && strings.HasPrefix(s.spellings[next], text[i:]) {
			return i
		}
	}
	return len(text)
}
