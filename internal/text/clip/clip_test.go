package clip_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/text/clip"
)

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "",
		" a\n\tb ":                         "a b",
		"exactly 10":                       "exactly 10",
		"rather more than ten":             "rather mor…",
		"aéééééééé":                        "aéééé…",
		strings.Repeat(" ", 100) + "hello": "hello",
		"hello" + strings.Repeat(" ", 100): "hello",
	} {
		if got := clip.Line(text, 10); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestMiddle(t *testing.T) {
	text := "start" + strings.Repeat("€", 100) + "end"
	if got := clip.Middle(text, len(text), "advice"); got != text {
		t.Errorf("what fits became %q", got)
	}
	for n := 15; n < 30; n++ {
		got := clip.Middle(text, n, "advice")
		if !utf8.ValidString(got) || !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "end") || !strings.Contains(got, "bytes left out; advice") || len(got) > n+32 {
			t.Errorf("Middle(%d) = %q", n, got)
		}
	}
}
