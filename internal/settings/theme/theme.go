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
	if hasRoomAtEnd(text, width) {
		text += ansi.EraseLineRight
	}
	return s.Render(text)
}

// hasRoomAtEnd reports whether a line, as a terminal wraps it, ends short of the edge.
func hasRoomAtEnd(line string, width int) bool {
	if ansi.StringWidth(line) > width {
		line = ansi.Hardwrap(line, width, true)
		line = line[strings.LastIndexByte(line, '\n')+1:]
	}
	return ansi.StringWidth(line) < width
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
	Bold, Italic, Underline, Struck, Muted Style
	Accent, Good, Warn, Bad                Style
	// These are for source code.
	Keyword, Literal, Number, Name Style
	// These go behind the user's messages, blocks of code and the changed lines of a
	// diff, where the background is known.
	Panel, Code, Added, Removed Style
	// These mark the words that differ between two lines of a diff.
	AddedWord, RemovedWord Style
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
	panel, code                                                    color.Color
	// diff256 is for 256 colours, in which the nearest to a faint tint would be grey.
	diff, diff256 diffTints
}

type diffTints struct{ added, removed, addedWord, removedWord color.Color }

func indexed(i uint8) color.Color { return ansi.IndexedColor(i) }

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
		panel: hex(0x2b2f38), code: hex(0x22252c),
		diff:    diffTints{hex(0x173a24), hex(0x4a1f24), hex(0x21643a), hex(0x832c36)},
		diff256: diffTints{indexed(22), indexed(52), indexed(28), indexed(88)},
	},
	Light: {
		muted: hex(0x69717d), accent: hex(0x0a6e94), good: hex(0x1a7a35), warn: hex(0x946200), bad: hex(0xc42b2b),
		keyword: hex(0x8438c4), literal: hex(0x276e1c), number: hex(0xa84b0a), name: hex(0x1a56b8),
		panel: hex(0xeeeeee), code: hex(0xf3f3f3),
		diff:    diffTints{hex(0xdcf7e0), hex(0xfde3e1), hex(0xa3e8b1), hex(0xf9b6b1)},
		diff256: diffTints{indexed(194), indexed(224), indexed(157), indexed(217)},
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
	const reversed = "\x1b[7m"
	t := Theme{
		Bold: "\x1b[1m", Italic: "\x1b[3m", Underline: "\x1b[4m", Struck: "\x1b[9m", Muted: "\x1b[2m",
		AddedWord: reversed, RemovedWord: reversed,
		Accent: fg(p.accent), Good: fg(p.good), Warn: fg(p.warn), Bad: fg(p.bad),
		Keyword: fg(p.keyword), Literal: fg(p.literal), Number: fg(p.number), Name: fg(p.name),
	}
	if profile == colorprofile.ANSI256 {
		p.diff = p.diff256
	}
	if profile >= colorprofile.ANSI256 {
		bg := func(c color.Color) Style { return paint(ansi.Style.BackgroundColor, c) }
		t.Muted = cmp.Or(fg(p.muted), t.Muted)
		t.Panel = bg(p.panel)
		t.Code = bg(p.code)
		t.Added = bg(p.diff.added)
		t.Removed = bg(p.diff.removed)
		t.AddedWord = cmp.Or(bg(p.diff.addedWord), reversed)
		t.RemovedWord = cmp.Or(bg(p.diff.removedWord), reversed)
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
