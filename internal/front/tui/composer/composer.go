// Package composer is the field in which the user writes a message.
//
// It is not Bubbles' text area, which moves by code point and not by character,
// and whose imports look for programs, and run tmux, whenever the process starts.
package composer

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/text/sanitize"
)

// MaxBytes is the size of the largest message.
const MaxBytes = 1 << 20

// Text beyond these sizes is held aside, and stands in the field as a label.
const (
	maxPasteLines = 12
	maxPasteBytes = 1500
	maxShownBytes = 8000
)

// A Composer edits text of several lines.
type Composer struct {
	page *theme.Page
	// before and after are the text on each side of the cursor.
	before, after string
	// held has a label and its text for each paste that is held aside.
	held []string
	// killed is the text last deleted in bulk.
	killed string
	// top is the first row in view.
	top int
}

// New returns an empty composer.
func New(page *theme.Page) *Composer { return &Composer{page: page} }

// Text returns the message, with every paste in its place.
func (c *Composer) Text() string { return strings.NewReplacer(c.held...).Replace(c.before + c.after) }

// Empty reports whether there is no text.
func (c *Composer) Empty() bool { return c.before == "" && c.after == "" }

// Set replaces the text.
func (c *Composer) Set(text string) {
	*c = Composer{page: c.page}
	c.insert(text, len(text) > maxShownBytes)
}

// Paste inserts text, unless the message would be too large.
func (c *Composer) Paste(text string) error {
	if size := len(c.Text()) + len(text); size > MaxBytes {
		return fmt.Errorf("nothing was pasted: the message would be %d KiB, and the limit is %d KiB; save the text in a file, and name that with @", size>>10, MaxBytes>>10)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	c.insert(text, len(text) > maxPasteBytes || strings.Count(text, "\n") >= maxPasteLines)
	return nil
}

// insert adds text at the cursor. Text that is large, or not safe to draw, is held aside.
func (c *Composer) insert(text string, large bool) {
	if large || sanitize.Text(text) != text {
		size := fmt.Sprintf("%d characters", utf8.RuneCountInString(text))
		if lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1; lines > 1 {
			size = fmt.Sprintf("%d lines", lines)
		}
		label := fmt.Sprintf("[paste %d: %s]", len(c.held)/2+1, size)
		c.held = append(c.held, label, text)
		text = label
	}
	c.before += text
}

// Replace puts text in the place of old, which ends at the cursor.
func (c *Composer) Replace(old, text string) {
	c.before = strings.TrimSuffix(c.before, old)
	c.insert(text, false)
}

// Word returns the part of a word that ends at the cursor, and whether that is all the text.
func (c *Composer) Word() (word string, alone bool) {
	start := strings.TrimRightFunc(c.before, inWord)
	return c.before[len(start):], start == "" && c.after == ""
}
