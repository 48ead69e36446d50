// Package tokens bounds how many tokens a text has, with no tokenizer.
package tokens

import "unicode"

// longestToken is more bytes than the average token has, in a long word of any script.
const longestToken = 16

// AtLeast returns a count that no model's tokenizer is expected to go below. They all
// split text between words, so this counts those, and takes off a fifth for the
// few tokens that span two.
func AtLeast(text string) int {
	count := 0
	start := -1 // of the word, or of the part of a long one, that was counted last
	for i, r := range text {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r):
			start = -1
		case start < 0 || i-start >= longestToken:
			count++
			start = i
		}
	}
	return count * 4 / 5
}
