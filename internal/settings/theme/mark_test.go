package theme_test

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/astralis-go/astralis/internal/settings/theme"
)

func TestAMarkReplacesTheStyleOfItsSpansOnly(t *testing.T) {
	const faint, mark theme.Style = "\x1b[2m", "\x1b[7m"
	got := mark.Mark("x "+faint.Render("// old note"), []theme.Span{{Start: 0, End: 1}, {Start: 5, End: 8}})
	got = strings.NewReplacer(string(faint), "(", string(mark), "<", ansi.ResetStyle, "|").Replace(got)
	if want := "<x| (// |<old|( note|"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
