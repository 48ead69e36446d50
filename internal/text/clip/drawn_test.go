package clip_test

import (
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/text/clip"
)

func TestAsLastDrawn(t *testing.T) {
	for output, want := range map[string]string{
		"plain é\n\ttext":                           "plain é\n\ttext",
		"\x1b[1;31mFAIL\x1b(B\x1b[m\x1b[K x\n":      "FAIL x\n",
		"\x1b[?25l\x1b7a\x1b8\x1b[?25h":             "a",
		"\x1b]8;;file:///a\x1b\\a.go\x1b]8;;\a:1":   "a.go:1",
		"one\n 10%\r 50%\r\x1b[2K100%\r\ntwo\r\r\n": "one\n100%\ntwo\n",
		"last\r": "last",
		"\x1b]never closed\nkept\x1b[3\nkept\x1bé\n": "\nkept\nkepté\n",
	} {
		if got := clip.AsLastDrawn(output); got != want {
			t.Errorf("%q gave %q, want %q", output, got, want)
		}

		var got strings.Builder
		lines := clip.NewLineWriter(&got)
		plain := clip.NewPlainWriter(lines)
		for _, b := range []byte(output) {
			_, _ = plain.Write([]byte{b})
		}
		if err := lines.Flush(); err != nil || got.String() != want {
			t.Errorf("%q, a byte at a time, gave %q and %v", output, got.String(), err)
		}
	}
}
