package composer

import (
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/astralis-go/astralis/internal/settings/theme"
)

const (
	// gutter is the width of the bar at the left.
	gutter    = 2
	tabSpaces = "    "
)

// firstCharacter returns the character that text starts with, and its width.
func (c *Composer) firstCharacter(text string) (character string, width int) {
	switch {
	case text == "":
		return "", 0
	case text[0] == '\t':
		return "\t", len(tabSpaces)
	case text[0] == '\n', text[0] < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf):
		return text[:1], 1
	}
	return ansi.FirstGraphemeCluster(text, c.page.Cells)
}

// A row is part of a line.
type row struct {
	start int
	text  string
}

// wrap breaks the text into rows, after a space where it can.
func (c *Composer) wrap() (rows []row) {
	text := c.before + c.after
	room := max(1, c.page.Width-gutter-1)
	var start, at, afterSpace int // offsets in the text
	var used int                  // columns of the row that begins at start
	for {
		character, width := c.firstCharacter(text[at:])
		switch {
		case character == "":
			return append(rows, row{start, text[start:]})
		case character == "\n":
			rows = append(rows, row{start, text[start:at]})
			at++
			start, used = at, 0
		case used+width > room && at > start:
			if afterSpace > start {
				at = afterSpace
			}
			rows = append(rows, row{start, text[start:at]})
			start, used = at, 0
		default:
			at += len(character)
			used += width
			if character == " " {
				afterSpace = at
			}
		}
	}
}

// layout returns the rows, and says which row and column the cursor is in.
func (c *Composer) layout() (rows []row, cursor tea.Position) {
	rows = c.wrap()
	for y, r := range rows {
		if r.start <= len(c.before) {
			cursor.Y = y
		}
	}
	cursor.X = c.page.Cells.StringWidth(drawn(c.before[rows[cursor.Y].start:]))
	return rows, cursor
}

func drawn(text string) string { return strings.ReplaceAll(text, "\t", tabSpaces) }

// Move moves the cursor a row up or down, and reports whether there was one.
func (c *Composer) Move(by int) bool {
	rows, cursor := c.layout()
	y := cursor.Y + by
	if y < 0 || y >= len(rows) {
		return false
	}
	at, rest := rows[y].start, rows[y].text
	for x := 0; rest != ""; {
		character, width := c.firstCharacter(rest)
		x += width
		// The end of a wrapped row is the start of the next.
		if x > cursor.X || y+1 < len(rows) && at+len(character) == rows[y+1].start {
			break
		}
		at += len(character)
		rest = rest[len(character):]
	}
	c.seek(c.outsideLabel(at))
	return true
}

// View returns at most height rows behind a bar, with a hint if there is no text,
// and the cursor's place among them.
func (c *Composer) View(height int, bar theme.Style, hint string) (lines []string, cursor tea.Position) {
	edge := bar.Render("┃") + " "
	if c.Empty() {
		return []string{edge + c.page.Muted.Render(hint)}, tea.Position{X: gutter}
	}
	rows, cursor := c.layout()
	height = max(1, min(height, len(rows)))
	c.top = max(cursor.Y-height+1, min(c.top, cursor.Y, len(rows)-height))
	for _, r := range rows[c.top : c.top+height] {
		lines = append(lines, edge+drawn(r.text))
	}
	return lines, tea.Position{X: cursor.X + gutter, Y: cursor.Y - c.top}
}
