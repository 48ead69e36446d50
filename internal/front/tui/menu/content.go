package menu

import (
	"strings"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/text/clip"
)

// Content is a long text that an item can be found by, such as all of a conversation.
type Content struct {
	text, lower string
}

// NewContent prepares a text to be searched.
func NewContent(text string) *Content { return &Content{text, strings.ToLower(text)} }

// Has reports whether each word of the query is in the text, in any case and any order.
func (c *Content) Has(query string) bool {
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		if !strings.Contains(c.lower, word) {
			return false
		}
	}
	return true
}

// Excerpt returns, on one line, the text from just before where it has the query, or
// else the query's first word. It is empty if the text has neither.
func (c *Content) Excerpt(query string) string {
	const before, length = 20, 400
	words := strings.Fields(strings.ToLower(query))
	if len(words) == 0 {
		return ""
	}
	at := strings.Index(c.lower, strings.Join(words, " "))
	if at < 0 {
		at = strings.Index(c.lower, words[0])
	}
	if at < 0 {
		return ""
	}
	// A letter's small form may have another size, so the place is carried over in runes.
	line := strings.LastIndexByte(c.lower[:at], '\n') + 1
	skipped := max(0, utf8.RuneCountInString(c.lower[line:at])-before)
	text := c.text
	for range utf8.RuneCountInString(c.lower[:line]) + skipped {
		_, size := utf8.DecodeRuneInString(text)
		text = text[size:]
	}
	text, _, _ = strings.Cut(text, "\n")
	if skipped > 0 {
		text = "…" + text
	}
	return clip.Line(text, length)
}
