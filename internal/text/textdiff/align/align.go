// Package align says where each line of a text was in an earlier version of it, and
// whether that is sure. Lines that are alike, such as closing braces, can make it a guess.
package align

import (
	"slices"
	"strings"
	"unicode"
)

// New is the place of a line that the earlier version did not have.
const New = -1

// A Source is where a line came from.
type Source struct {
	// Line is an index into the earlier lines, or [New].
	Line int
	// Guess says that the two versions fit another source as well.
	Guess bool
}

// minMovedLetters is how much of a moved block shows that it was not written again by chance.
const minMovedLetters = 20

// Split returns the lines of a text, without a byte order mark or line ends of either kind.
func Split(text string) []string {
	lines := make([]string, 0, strings.Count(text, "\n")+1)
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		lines = append(lines, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	return lines
}

// Lines returns the source of each line of after. A line that was moved keeps its source.
func Lines(before, after []string) []Source {
	a := alignment{before: before, after: after, sources: make([]Source, len(after))}
	a.keepEnds()
	a.keepMiddle()
	a.doubtSlides()
	a.doubtIslands()
	a.findMoves()
	return a.sources
}

type alignment struct {
	before, after []string
	sources       []Source
	// places has the index in after of each line of before, or New if it was removed.
	places []int
	// head and tail count the lines that both versions start and end with.
	head, tail int
	// counts says how often each version has a line between those.
	counts map[string]count
}

type count struct{ before, after int }

func (a *alignment) keep(before, after int) {
	a.sources[after].Line = before
	a.places[before] = after
}

func (a *alignment) keepEnds() {
	n, m := len(a.before), len(a.after)
	a.places = slices.Repeat([]int{New}, n)
	for i := range a.sources {
		a.sources[i].Line = New
	}
	for ; a.head < min(n, m) && a.before[a.head] == a.after[a.head]; a.head++ {
		a.keep(a.head, a.head)
	}
	for ; a.head+a.tail < min(n, m) && a.before[n-1-a.tail] == a.after[m-1-a.tail]; a.tail++ {
		a.keep(n-1-a.tail, m-1-a.tail)
	}
}

// keepMiddle pairs as many of the other lines as it can, in order.
func (a *alignment) keepMiddle() {
	a.counts = map[string]count{}
	for _, line := range a.before[a.head : len(a.before)-a.tail] {
		a.counts[line] = count{before: a.counts[line].before + 1}
	}
	for _, line := range a.after[a.head : len(a.after)-a.tail] {
		a.counts[line] = count{a.counts[line].before, a.counts[line].after + 1}
	}
	before, beforeAt := a.shared(a.before)
	after, afterAt := a.shared(a.after)
	for _, p := range commonSubsequence(before, after) {
		a.keep(beforeAt[p.x], afterAt[p.y])
	}
}

// shared returns those of a version's middle lines that the other has too, and their indexes.
func (a *alignment) shared(version []string) (lines []string, at []int) {
	for i := a.head; i < len(version)-a.tail; i++ {
		if c := a.counts[version[i]]; c.before > 0 && c.after > 0 {
			lines = append(lines, version[i])
			at = append(at, i)
		}
	}
	return lines, at
}

// doubtSlides marks the lines that would have other sources if an added or a removed
// block lay higher or lower. It can, for as long as its edge is like the line beyond its other edge.
func (a *alignment) doubtSlides() {
	isAdded := func(i int) bool { return a.sources[i].Line == New }
	slide(a.after, isAdded, func(i int) { a.sources[i].Guess = true })

	isRemoved := func(i int) bool { return a.places[i] == New }
	slide(a.before, isRemoved, func(i int) {
		if !isRemoved(i) {
			a.sources[a.places[i]].Guess = true
		}
	})
}

// slide marks each line that a block of changed lines could take in or give up.
func slide(lines []string, isChanged func(int) bool, mark func(int)) {
	for start := 0; start < len(lines); start++ {
		if !isChanged(start) {
			continue
		}
		size := 1
		for start+size < len(lines) && isChanged(start+size) {
			size++
		}
		for i := start - 1; i >= 0 && !isChanged(i) && lines[i] == lines[i+size]; i-- {
			mark(i)
			mark(i + size)
		}
		for i := start + size; i < len(lines) && !isChanged(i) && lines[i] == lines[i-size]; i++ {
			mark(i)
			mark(i - size)
		}
		start += size
	}
}

// doubtIslands marks the kept lines that have changes on both sides, and nothing to know them by.
func (a *alignment) doubtIslands() {
	for start, end := a.head, 0; start < len(a.after)-a.tail; start = end {
		end = a.endOfRun(start)
		if a.sources[start].Line != New && !slices.ContainsFunc(a.after[start:end], a.isDistinct) {
			a.doubt(start, end)
		}
	}
	if a.head+a.tail < len(a.after) && a.head+a.tail < len(a.before) && !a.keepsWords() { // it was written afresh
		a.doubt(0, a.head)
		a.doubt(len(a.after)-a.tail, len(a.after))
	}
}

// keepsWords reports whether any kept line has a letter or a digit.
func (a *alignment) keepsWords() bool {
	for i, source := range a.sources {
		if source.Line != New && letters(a.after[i]) > 0 {
			return true
		}
	}
	return false
}

// findMoves looks for the added lines among those that were removed.
func (a *alignment) findMoves() {
	removed := map[string]int{}
	for i := a.head; i < len(a.before)-a.tail; i++ {
		if a.places[i] == New {
			removed[a.before[i]] = i
		}
	}
	for i := a.head; i < len(a.after)-a.tail; i++ {
		from, found := removed[a.after[i]]
		switch {
		case !found || a.sources[i].Line != New:
		case a.isDistinct(a.after[i]):
			a.move(from, i)
		default:
			a.sources[i].Guess = true
		}
	}
}

// move pairs a removed line with an added one, and likewise their neighbours that are alike.
func (a *alignment) move(from, to int) {
	fits := func(i int) bool {
		j := from + i - to
		inBoth := min(i, j) >= 0 && i < len(a.after) && j < len(a.before)
		return inBoth && a.sources[i].Line == New && a.places[j] == New && a.after[i] == a.before[j]
	}
	start := to
	for fits(start - 1) {
		start--
	}
	end := start
	for ; fits(end); end++ {
		a.keep(from+end-to, end)
	}
	if letters(strings.Join(a.after[start:end], "")) < minMovedLetters {
		a.doubt(start, end)
	}
}

// endOfRun returns the end of the lines, from start on, that were together before too.
func (a *alignment) endOfRun(start int) int {
	end := start + 1
	for end < len(a.after)-a.tail && a.sources[start].Line != New && a.sources[end].Line == a.sources[end-1].Line+1 {
		end++
	}
	return end
}

func (a *alignment) doubt(start, end int) {
	for i := start; i < end; i++ {
		a.sources[i].Guess = true
	}
}

// isDistinct reports whether a line has words, and is once in the middle of each version.
func (a *alignment) isDistinct(line string) bool {
	return a.counts[line] == count{1, 1} && letters(line) > 0
}

func letters(text string) (n int) {
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			n++
		}
	}
	return n
}
