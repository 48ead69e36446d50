// Package theme holds the colours of the terminal views, and fits styled text
// to a width.
package theme

import (
	"cmp"
	"fmt"
	"image/color"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

// A Style is the sequence that turns a look on. The zero Style is plain text.
type Style string

// Render returns one line of text in the style. It may hold styled parts.
func (s Style) Render(text string) string {
	if s == "" || text == "" {
		return text
	}
	return string(s) + strings.ReplaceAll(text, ansi.ResetStyle, ansi.ResetStyle+string(s)) + ansi.ResetStyle
}

// Fill is Render for a background, which it carries on to the given width.
func (s Style) Fill(text string, width int) string {
	if s == "" {
		return text
	}
	// Erasing paints the rest of the row with no spaces that a resize would wrap.
	if ansi.StringWidth(text) < width {
		text += ansi.EraseLineRight
	}
	return s.Render(text)
}

// Each renders every line in the style, in place.
func (s Style) Each(lines []string) []string {
	for i, line := range lines {
		lines[i] = s.Render(line)
	}
	return lines
}

// A Theme gives each role its style. The zero Theme is plain text.
type Theme struct {
	Bold, Italic, Underline, Muted Style
	Accent, Good, Warn, Bad        Style
	// These are for source code.
	Keyword, Literal, Number, Name Style
	// These go behind the user's messages and the changed lines of a diff, where
	// the background is known.
	Panel, Added, Removed Style
}

// The names of the themes. Auto is Terminal until the terminal has said whether
// it is Dark or Light.
const (
	Auto     = "auto"
	Terminal = "terminal"
	Dark     = "dark"
	Light    = "light"
	Mono     = "mono"
)

// Names lists the themes.
func Names() []string { return []string{Auto, Terminal, Dark, Light, Mono} }

type palette struct {
	muted, accent, good, warn, bad, keyword, literal, number, name color.Color
	panel, added, removed, added256, removed256                    color.Color
}

func hex(rgb uint32) color.Color {
	return color.RGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 0xff}
}

var palettes = map[string]palette{
	Terminal: {
		accent: ansi.Cyan, good: ansi.Green, warn: ansi.Yellow, bad: ansi.Red,
		keyword: ansi.Magenta, literal: ansi.Green, number: ansi.Cyan, name: ansi.Cyan,
	},
	Dark: {
		muted: hex(0x8b93a1), accent: hex(0x5fc9e8), good: hex(0x7fd08a), warn: hex(0xf0c05a), bad: hex(0xf47a7a),
		keyword: hex(0xc79bf2), literal: hex(0xa5d68a), number: hex(0xf2a97a), name: hex(0x7fb4f5),
		panel: hex(0x2b2f38), added: hex(0x173a24), removed: hex(0x4a1f24), added256: ansi.IndexedColor(22), removed256: ansi.IndexedColor(52),
	},
	Light: {
		muted: hex(0x69717d), accent: hex(0x0a6e94), good: hex(0x1a7a35), warn: hex(0x946200), bad: hex(0xc42b2b),
		keyword: hex(0x8438c4), literal: hex(0x276e1c), number: hex(0xa84b0a), name: hex(0x1a56b8),
		panel: hex(0xeeeeee), added: hex(0xdcf7e0), removed: hex(0xfde3e1), added256: ansi.IndexedColor(194), removed256: ansi.IndexedColor(224),
	},
	Mono: {},
}

// Check returns an error if there is no theme of that name.
func Check(name string) error {
	_, err := New(name, colorprofile.NoTTY)
	return err
}

// New returns the named theme, in the colours that a terminal has.
func New(name string, profile colorprofile.Profile) (Theme, error) {
	if name == "" || strings.EqualFold(name, Auto) {
		name = Terminal
	}
	p, ok := palettes[strings.ToLower(name)]
	if !ok {
		return Theme{}, fmt.Errorf("there is no theme %q: choose from %s", name, strings.Join(Names(), ", "))
	}
	if profile <= colorprofile.NoTTY {
		return Theme{}, nil
	}
	if profile < colorprofile.ANSI {
		p = palette{}
	}
	paint := func(with func(ansi.Style, ansi.Color) ansi.Style, c color.Color) Style {
		if c == nil {
			return ""
		}
		return Style(with(nil, profile.Convert(c)).String())
	}
	fg := func(c color.Color) Style { return paint(ansi.Style.ForegroundColor, c) }
	t := Theme{
		Bold: "\x1b[1m", Italic: "\x1b[3m", Underline: "\x1b[4m", Muted: "\x1b[2m",
		Accent: fg(p.accent), Good: fg(p.good), Warn: fg(p.warn), Bad: fg(p.bad),
		Keyword: fg(p.keyword), Literal: fg(p.literal), Number: fg(p.number), Name: fg(p.name),
	}
	if profile == colorprofile.ANSI256 { // the nearest to a faint tint would be grey
		p.added, p.removed = p.added256, p.removed256
	}
	if profile >= colorprofile.ANSI256 {
		bg := func(c color.Color) Style { return paint(ansi.Style.BackgroundColor, c) }
		t.Muted = cmp.Or(fg(p.muted), t.Muted)
		t.Panel = bg(p.panel)
		t.Added = bg(p.added)
		t.Removed = bg(p.removed)
	}
	return t, nil
}

// A Page is what text is laid out for. Its holders share it, and so follow a
// resize or a change of theme.
type Page struct {
	Theme
	Width int
	// Cells is how the terminal measures a character of several code points.
	Cells ansi.Method
}
