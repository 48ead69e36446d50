// Package unified compares two texts line by line. It is the one place that writes
// and reads the text of a unified diff; all other code works on its hunks.
package unified

import (
	"fmt"
	"iter"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// A Diff is the changes to one file.
type Diff struct {
	// Created is true if the header says that there was no file before.
	Created bool
	// Remarks are the lines before the first hunk that are no header, such as "Binary files differ".
	Remarks []string
	Hunks   []Hunk
}

// A Hunk is a run of changed lines, with a few unchanged ones around them.
type Hunk struct {
	Old, New Range
	body     string
}

// A Range is the lines of one text that a hunk covers. Start counts from 1.
type Range struct{ Start, Count int }

// A Line is one line of a hunk.
type Line struct {
	Sign Sign
	// Number is the line's place in the new text, or in the old one if it is removed.
	Number int
	// Text ends in a newline, unless it is the last of a text that does not.
	Text string
}

// A Sign says what becomes of a line. Its value is the character that marks it.
type Sign byte

// The signs.
const (
	Kept    Sign = ' '
	Added   Sign = '+'
	Removed Sign = '-'
	// Remark is a line that belongs to neither text, such as "\ No newline at end of file".
	Remark Sign = 0
)

// Compare returns the hunks that lead from one text to the other. Only the lines between
// the first and last difference are compared, so a small edit to a large file is cheap.
func Compare(before, after string) Diff {
	head, tail := sharedEnds(before, after)
	skipped := strings.Count(before[:head], "\n")
	before = before[head : len(before)-tail]
	after = after[head : len(after)-tail]
	hunks := Parse(string(diff.Diff("a", []byte(before), "b", []byte(after)))).Hunks
	for i := range hunks {
		hunks[i].Old.Start += skipped
		hunks[i].New.Start += skipped
	}
	return Diff{Hunks: hunks}
}

// sharedEnds returns the bytes of the whole lines that both texts start and end with,
// less those that a hunk shows as context.
func sharedEnds(before, after string) (head, tail int) {
	const context = 3
	shorter := min(len(before), len(after))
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
	return head, tail
}

// Parse reads the diff of one file, as a journal holds it. It accepts any text, since
// a stored diff may have been cut short or redacted.
func Parse(text string) Diff {
	const mark = "@@ "
	d := Diff{Created: strings.HasPrefix(text, "--- /dev/null\n")}
	for text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		switch {
		case strings.HasPrefix(line, mark):
			end := len(text)
			if next := strings.Index(text, "\n"+mark); next >= 0 {
				end = next + 1
			}
			d.Hunks = append(d.Hunks, Hunk{Old: parseRange(line, " -"), New: parseRange(line, " +"), body: text[:end]})
			text = text[end:]
		case line != "" && !strings.HasPrefix(line, "--- ") && !strings.HasPrefix(line, "+++ "):
			d.Remarks = append(d.Remarks, line)
		}
	}
	return d
}

// parseRange reads the range that follows a mark in a hunk's header. A damaged one starts at 0.
func parseRange(header, mark string) Range {
	_, field, _ := strings.Cut(header, mark)
	r := Range{Count: 1}
	_, _ = fmt.Sscanf(field, "%d,%d", &r.Start, &r.Count) // a count of 1 may be left out
	return r
}

// String returns the hunks as the text of a unified diff, without its header.
func (d Diff) String() string {
	var text strings.Builder
	for _, h := range d.Hunks {
		fmt.Fprintf(&text, "@@ -%d,%d +%d,%d @@\n", h.Old.Start, h.Old.Count, h.New.Start, h.New.Count)
		text.WriteString(h.body)
	}
	return text.String()
}

// Count returns how many lines have the given sign.
func (d Diff) Count(sign Sign) (n int) {
	for _, h := range d.Hunks {
		for line := range h.Lines() {
			if line.Sign == sign {
				n++
			}
		}
	}
	return n
}

// Text returns one side of the hunk: the lines that are kept, and those with the given sign.
func (h Hunk) Text(side Sign) string {
	var text strings.Builder
	for line := range h.Lines() {
		if line.Sign == Kept || line.Sign == side {
			text.WriteString(line.Text)
		}
	}
	return text.String()
}

// Lines yields the lines of the hunk, in order.
func (h Hunk) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		before, after := h.Old.Start, h.New.Start
		rest := h.body
		for text := range strings.Lines(h.body) {
			rest = rest[len(text):]
			if strings.HasPrefix(rest, `\`) && len(text) > 1 { // no newline at the end of the file
				text = strings.TrimSuffix(text, "\n")
			}
			line := Line{Sign: Sign(text[0]), Number: after, Text: text[1:]}
			switch line.Sign {
			case Kept:
				before++
				after++
			case Added:
				after++
			case Removed:
				line.Number = before
				before++
			default:
				line = Line{Sign: Remark, Text: text}
			}
			if !yield(line) {
				return
			}
		}
	}
}
