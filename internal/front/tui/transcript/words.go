package transcript

import (
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/text/textdiff/unified"
)

// These keep the cost of marking words linear in the size of a diff.
const (
	maxMarkedBytes = 600
	// maxCandidates is how many added lines are tried as the new form of a removed one.
	maxCandidates = 4
)

// changedWords returns, for each line of a diff, the parts in which it differs from its
// old or its new form. A line that is not much like any other has none.
func changedWords(lines []unified.Line) [][]theme.Span {
	spans := make([][]theme.Span, len(lines))
	next := 0 // the first added line that may still be paired
	for i, line := range lines {
		if line.Sign != unified.Removed {
			continue
		}
		next = max(next, i)
		if next == i { // a run of removed lines begins
			for next < len(lines) && lines[next].Sign == unified.Removed {
				next++
			}
		}
		var best rewording
		partner := 0
		for j := next; j < min(len(lines), next+maxCandidates) && lines[j].Sign == unified.Added; j++ {
			if r := reword(line.Text, lines[j].Text); r.likeness > best.likeness {
				best, partner = r, j
			}
		}
		if best.likeness >= 0.5 {
			spans[i], spans[partner] = best.removed, best.added
			next = partner + 1
		}
	}
	return spans
}

// A rewording is how one line becomes another.
type rewording struct {
	removed, added []theme.Span
	// likeness is the share of the two lines' text that is kept, apart from their indents.
	likeness float64
}

func reword(before, after string) (r rewording) {
	size := len(strings.TrimSpace(before)) + len(strings.TrimSpace(after))
	if size == 0 || max(len(before), len(after)) > maxMarkedBytes {
		return r
	}
	oldWords, oldStarts := words(before)
	newWords, newStarts := words(after)
	changed := 0
	for _, hunk := range unified.Compare(oldWords, newWords).Hunks {
		for word := range hunk.Lines() {
			switch word.Sign {
			case unified.Removed:
				r.removed = extend(r.removed, oldStarts[word.Number-1], oldStarts[word.Number])
			case unified.Added:
				r.added = extend(r.added, newStarts[word.Number-1], newStarts[word.Number])
			default:
				continue
			}
			changed += len(strings.TrimSpace(word.Text))
		}
	}
	r.likeness = 1 - float64(changed)/float64(size)
	return r
}

// words puts each word, run of spaces and other character of a line on a line of its own.
// It also returns where each starts, and then the line's end.
func words(line string) (split string, starts []int) {
	inWord := func(r rune) bool { return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit) }
	var out strings.Builder
	var last rune
	for at, r := range line {
		joins := inWord(last) && inWord(r) || last == ' ' && r == ' ' || unicode.IsMark(r)
		if at == 0 || !joins {
			starts = append(starts, at)
		}
		last = r
	}
	starts = append(starts, len(line))
	for i, end := range starts[1:] {
		out.WriteString(line[starts[i]:end] + "\n")
	}
	return out.String(), starts
}

// extend adds a span, as part of the last if at most one byte lies between them.
func extend(spans []theme.Span, start, end int) []theme.Span {
	if last := len(spans) - 1; last >= 0 && start-spans[last].End <= 1 {
		spans[last].End = end
		return spans
	}
	return append(spans, theme.Span{Start: start, End: end})
}
