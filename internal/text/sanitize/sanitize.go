// Package sanitize makes text from a model, a file or a command safe to put on a
// terminal, or in Markdown. For a terminal it works a character at a time, so text
// may be split anywhere.
package sanitize

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text keeps newlines and tabs, drops carriage returns, and writes out any other
// character that could move the cursor, start a sequence or reorder the line.
func Text(text string) string { return escape(text, "\n\t", "\r") }

// Exact is for text that a person must judge, such as a command to approve. It
// is [Text], except that nothing is dropped and nothing invisible stays so.
func Exact(text string) string { return escape(text, "\n\t", "") }

// Line is [Text] on one line.
func Line(text string) string {
	return escape(strings.ReplaceAll(strings.ReplaceAll(text, "\n", " "), "\t", " "), "", "\r")
}

func escape(text, kept, dropped string) string {
	unsafe := func(r rune) bool {
		if r >= ' ' && r <= '~' || strings.ContainsRune(kept, r) {
			return false
		}
		return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || dropped == "" && unicode.Is(unicode.Cf, r)
	}
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case strings.ContainsRune(dropped, r):
		case !unsafe(r):
			out.WriteRune(r)
		case r < 0x100:
			fmt.Fprintf(&out, `\x%02x`, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}
