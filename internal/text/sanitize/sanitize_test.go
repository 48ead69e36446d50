package sanitize_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/text/sanitize"
)

func TestControlsAreWrittenOut(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{sanitize.Text("a\x1b[2Jb\r\n\tc 👩‍💻"), "a\\x1b[2Jb\n\tc 👩‍💻"},
		{sanitize.Text("\u009b1m\u202e\xff"), `\x9b1m\u202e` + "\uFFFD"},
		{sanitize.Exact("rm -rf x\r ls\u200b"), `rm -rf x\x0d ls\u200b`},
		{sanitize.Line("a\r\nb\x07"), `a b\x07`},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func FuzzNoControlSurvives(f *testing.F) {
	f.Add("\x1b]52;c;aGk=\x07\xc2\x9b\x9b")
	f.Fuzz(func(t *testing.T, text string) {
		for _, got := range []string{sanitize.Text(text), sanitize.Exact(text), sanitize.Line(text)} {
			if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
				t.Errorf("%q gave %q", text, got)
			}
		}
	})
}
