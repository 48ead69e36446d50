package composer_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/internal/front/tui/composer"
	"github.com/astralis-go/astralis/internal/settings/theme"
)

var named = map[string]tea.KeyPressMsg{
	"left": {Code: tea.KeyLeft}, "right": {Code: tea.KeyRight}, "home": {Code: tea.KeyHome}, "end": {Code: tea.KeyEnd},
	"backspace": {Code: tea.KeyBackspace}, "delete": {Code: tea.KeyDelete},
	"alt+b": {Code: 'b', Mod: tea.ModAlt}, "alt+d": {Code: 'd', Mod: tea.ModAlt},
	"ctrl+w": {Code: 'w', Mod: tea.ModCtrl}, "ctrl+u": {Code: 'u', Mod: tea.ModCtrl},
	"ctrl+k": {Code: 'k', Mod: tea.ModCtrl}, "ctrl+y": {Code: 'y', Mod: tea.ModCtrl},
}

func press(c *composer.Composer, key string) {
	switch msg, ok := named[key]; {
	case ok:
		c.Key(msg)
	case key == "up":
		c.Move(-1)
	case key == "down":
		c.Move(1)
	default:
		_ = c.Paste(key)
	}
}

func TestKeys(t *testing.T) {
	large := strings.Repeat("x", 9000)
	for _, c := range []struct{ text, keys, want string }{
		{"a👩‍💻e\u0301", "backspace left |", "a|👩‍💻"},
		{"a\nb", "home backspace |", "a|b"},
		{"one two three", "alt+b ctrl+w end ctrl+y", "one threetwo "},
		{"one\ntwo", "ctrl+u ctrl+u home alt+d |", "|"},
		{"日本語\nabcd", "up |", "日本|語\nabcd"},
		{"one two three four", "up home | down ctrl+k", "|one two t"},
		{"\ta", "home right |", "\t|a"},
		{large, "left |", "|" + large},
		{large, "ctrl+w |", "|"},
	} {
		field := composer.New(&theme.Page{Width: 15})
		if len(c.text) > 100 {
			field = composer.New(&theme.Page{Width: 80})
		}
		field.Set(c.text)
		for key := range strings.FieldsSeq(c.keys) {
			press(field, key)
		}
		if got := field.Text(); got != c.want {
			t.Errorf("%.20q, %s: got %.40q, want %.40q", c.text, c.keys, got, c.want)
		}
	}
}

func TestTheCursorStaysInView(t *testing.T) {
	keys := []string{"up", "down", "left", "right", "home", "end", "backspace", "delete", "alt+b", "ctrl+w", "ctrl+k", "ctrl+y",
		" ", "\n", "\t", "word", "日本", "\u0301", "👩‍💻", "\x1b[2J", strings.Repeat("long", 9)}
	rapid.Check(t, func(t *rapid.T) {
		page := &theme.Page{Width: rapid.IntRange(8, 40).Draw(t, "width"), Cells: ansi.GraphemeWidth}
		field := composer.New(page)
		for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 0, 50).Draw(t, "keys") {
			press(field, key)
			rows, cursor := field.View(3, "", "")
			bad := slices.ContainsFunc(rows, func(row string) bool {
				return ansi.StringWidth(row) > page.Width || !utf8.ValidString(row) || strings.Contains(row, "\x1b")
			})
			if bad || len(rows) > 3 || cursor.Y < 0 || cursor.Y >= len(rows) || cursor.X >= page.Width {
				t.Fatalf("the cursor is at %v in %q", cursor, rows)
			}
		}
	})
}
