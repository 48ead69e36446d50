// Package unified compares two texts line by line.
package unified

import (
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// Hunks returns a unified diff without its header. Only the lines between the
// first and last difference are compared, so a small edit to a large file is cheap.
func Hunks(before, after string) string {
	const context = 3
	shorter := min(len(before), len(after))
	head, tail := 0, 0
	for head < shorter && before[head] == after[head] {
		head++
	}
	for head+tail < shorter && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	for range context + 1 {
		head = max(0, strings.LastIndexByte(before[:head], '\n'))
		_, rest, _ := strings.Cut(before[len(before)-tail:], "\n")
		tail = len(rest)
	}
	if head > 0 {
		head++ // past the newline
	}
	skipped := strings.Count(before[:head], "\n")
	whole := string(diff.Diff("a", []byte(before[head:len(before)-tail]), "b", []byte(after[head:len(after)-tail])))

	var out strings.Builder
	for line := range strings.Lines(whole[max(0, strings.Index(whole, "@@")):]) {
		if line[0] == '@' {
			const header = "@@ -%d,%d +%d,%d @@\n"
			var from, removed, to, added int
			_, _ = fmt.Sscanf(line, header, &from, &removed, &to, &added) // Diff wrote it so
			line = fmt.Sprintf(header, from+skipped, removed, to+skipped, added)
		}
		out.WriteString(line)
	}
	return out.String()
}
