// Package clip shortens text without splitting a character, and reduces a command's
// output to what a terminal would have shown.
package clip

import (
	"fmt"
	"strings"
)

// Line returns the start of text as one line of at most about n bytes.
func Line(text string, n int) string {
	var line []byte
	for word := range strings.FieldsSeq(text) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		line = append(line, word[:min(len(word), n+1)]...)
		if len(line) > n {
			return strings.ToValidUTF8(string(line[:n]), "") + "…"
		}
	}
	return string(line)
}

// Middle leaves out the middle of text, so that about n bytes remain, and says
// so there, with the given advice.
func Middle(text string, n int, advice string) string {
	if len(text) <= n {
		return text
	}
	head, tail := text[:n*2/3], text[len(text)-n/3:]
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes left out; %s]\n%s", head, len(text)-len(head)-len(tail), advice, tail), "")
}
