package menu_test

import (
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/front/tui/menu"
)

func TestContentIsFoundByItsWordsAndShowsWhere(t *testing.T) {
	// The small form of the first letter has another size.
	content := menu.NewContent("İİİ first\nMend the Parser\n" + strings.Repeat("é", 30) + " lexer\nlast")
	for query, want := range map[string]string{
		"parser MEND": "Mend the Parser",
		"the  parser": "Mend the Parser",
		"lexer":       "…" + strings.Repeat("é", 19) + " lexer",
		"poem parser": "",
	} {
		if got := content.Excerpt(query); got != want {
			t.Errorf("%q shows %q, want %q", query, got, want)
		}
		if got := content.Has(query); got != (want != "") {
			t.Errorf("whether it has %q is %t", query, got)
		}
	}
}
