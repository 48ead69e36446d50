package composer

import (
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
)

// Key handles a key that types, moves or deletes, as in a shell.
func (c *Composer) Key(key tea.KeyPressMsg) {
	switch key.String() {
	case "left", "ctrl+b":
		c.seek(c.characterBack())
	case "right", "ctrl+f":
		c.seek(c.characterOn())
	case "alt+left", "ctrl+left", "alt+b":
		c.seek(c.wordBack())
	case "alt+right", "ctrl+right", "alt+f":
		c.seek(c.wordOn())
	case "home", "ctrl+a":
		c.seek(c.lineStart())
	case "end", "ctrl+e":
		c.seek(c.lineEnd())
	case "backspace", "shift+backspace", "ctrl+h":
		c.cut(c.characterBack())
	case "delete":
		c.cut(c.characterOn())
	case "ctrl+w", "alt+backspace", "ctrl+backspace":
		c.killed = c.cut(c.wordBack())
	case "alt+d", "alt+delete":
		c.killed = c.cut(c.wordOn())
	case "ctrl+u":
		c.killed = c.cut(min(c.lineStart(), c.characterBack()))
	case "ctrl+k":
		c.killed = c.cut(max(c.lineEnd(), c.characterOn()))
	case "ctrl+y":
		c.before += c.killed
	default:
		c.insert(key.Text, false)
	}
}

// seek moves the cursor to a place, which is an offset in the text.
func (c *Composer) seek(to int) {
	text := c.before + c.after
	c.before, c.after = text[:to], text[to:]
}

// cut removes and returns what lies between the cursor and a place.
func (c *Composer) cut(to int) string {
	text, from := c.before+c.after, len(c.before)
	from, to = min(from, to), max(from, to)
	c.before, c.after = text[:from], text[to:]
	return text[from:to]
}

// whole moves a place out of any paste's label, back or on, so that none is split.
func (c *Composer) whole(place int) int {
	text := c.before + c.after
	for i := 0; i < len(c.held); i += 2 {
		start := strings.Index(text, c.held[i])
		if end := start + len(c.held[i]); start >= 0 && start < place && place < end {
			if place < len(c.before) {
				return start
			}
			return end
		}
	}
	return place
}

func (c *Composer) lineStart() int { return strings.LastIndexByte(c.before, '\n') + 1 }

func (c *Composer) lineEnd() int {
	line, _, _ := strings.Cut(c.after, "\n")
	return len(c.before) + len(line)
}

func (c *Composer) characterOn() int {
	character, _ := c.first(c.after)
	return c.whole(len(c.before) + len(character))
}

func (c *Composer) characterBack() (place int) {
	for next := max(0, c.lineStart()-1); next < len(c.before); {
		character, _ := c.first(c.before[next:])
		place, next = next, next+len(character)
	}
	return c.whole(place)
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }

func (c *Composer) wordBack() int {
	return c.whole(len(strings.TrimRightFunc(strings.TrimRightFunc(c.before, unicode.IsSpace), inWord)))
}

func (c *Composer) wordOn() int {
	rest := strings.TrimLeftFunc(strings.TrimLeftFunc(c.after, unicode.IsSpace), inWord)
	return c.whole(len(c.before) + len(c.after) - len(rest))
}
