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
		c.seek(c.previousCharacter())
	case "right", "ctrl+f":
		c.seek(c.nextCharacter())
	case "alt+left", "ctrl+left", "alt+b":
		c.seek(c.previousWord())
	case "alt+right", "ctrl+right", "alt+f":
		c.seek(c.nextWord())
	case "home", "ctrl+a":
		c.seek(c.lineStart())
	case "end", "ctrl+e":
		c.seek(c.lineEnd())
	case "backspace", "shift+backspace", "ctrl+h":
		c.cut(c.previousCharacter())
	case "delete":
		c.cut(c.nextCharacter())
	case "ctrl+w", "alt+backspace", "ctrl+backspace":
		c.killed = c.cut(c.previousWord())
	case "alt+d", "alt+delete":
		c.killed = c.cut(c.nextWord())
	case "ctrl+u":
		c.killed = c.cut(min(c.lineStart(), c.previousCharacter()))
	case "ctrl+k":
		c.killed = c.cut(max(c.lineEnd(), c.nextCharacter()))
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
func (c *Composer) cut(place int) string {
	text := c.before + c.after
	from, to := min(len(c.before), place), max(len(c.before), place)
	c.before, c.after = text[:from], text[to:]
	return text[from:to]
}

// outsideLabel moves a place out of any paste's label, away from the cursor, so that none is split.
func (c *Composer) outsideLabel(place int) int {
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

// The functions below return a place, found from the cursor.

func (c *Composer) lineStart() int { return strings.LastIndexByte(c.before, '\n') + 1 }

func (c *Composer) lineEnd() int {
	line, _, _ := strings.Cut(c.after, "\n")
	return len(c.before) + len(line)
}

func (c *Composer) nextCharacter() int {
	character, _ := c.firstCharacter(c.after)
	return c.outsideLabel(len(c.before) + len(character))
}

func (c *Composer) previousCharacter() (place int) {
	for next := max(0, c.lineStart()-1); next < len(c.before); {
		character, _ := c.firstCharacter(c.before[next:])
		place = next
		next += len(character)
	}
	return c.outsideLabel(place)
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }

func (c *Composer) previousWord() int {
	return c.outsideLabel(len(strings.TrimRightFunc(strings.TrimRightFunc(c.before, unicode.IsSpace), inWord)))
}

func (c *Composer) nextWord() int {
	rest := strings.TrimLeftFunc(strings.TrimLeftFunc(c.after, unicode.IsSpace), inWord)
	return c.outsideLabel(len(c.before) + len(c.after) - len(rest))
}
