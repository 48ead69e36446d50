package search

import (
	"regexp/syntax"
	"unicode/utf8"
)

const (
	// window is how many bytes are tested at once, and so the length of the shortest shape.
	window = 4
	// maxShape bounds how often a byte can be read again, in a text that nearly fits.
	maxShape = 16
)

// A shape is a run of ASCII classes that every match holds, such as the sixteen
// of [a-z]{12}\d{4}. It narrows the lines for a pattern that has no good literal.
type shape struct {
	size   int
	places [256]uint16 // bit i is set if the byte may stand at offset i
}

// newShape returns the longest shape in re, or nil if there is none.
func newShape(re *syntax.Regexp) *shape {
	var best, run shape
	var extend func(re *syntax.Regexp)
	extend = func(re *syntax.Regexp) {
		for _, part := range sequence(re) {
			switch spans := asciiSpans(part); {
			case part.Op == syntax.OpCapture:
				extend(part.Sub[0])
			case part.Op == syntax.OpPlus: // its first round ends one run, and its last starts the next
				extend(part.Sub[0])
				if run = (shape{}); asciiSpans(part.Sub[0]) != nil {
					extend(part.Sub[0])
				}
			case spans == nil:
				run = shape{}
			case run.size < maxShape:
				run.add(spans)
			}
			if run.size > best.size {
				best = run
			}
		}
	}
	if extend(re); best.size < window {
		return nil
	}
	return &best
}

// asciiSpans returns the first and last rune of each range that re matches, if it
// matches one ASCII character and nothing else.
func asciiSpans(re *syntax.Regexp) (spans []rune) {
	switch {
	case re.Op == syntax.OpCharClass:
		spans = re.Rune
	case re.Op == syntax.OpLiteral && len(re.Rune) == 1 && re.Flags&syntax.FoldCase == 0:
		spans = []rune{re.Rune[0], re.Rune[0]}
	}
	if len(spans) == 0 || spans[len(spans)-1] >= utf8.RuneSelf {
		return nil
	}
	return spans
}

func (s *shape) add(spans []rune) {
	for i := 0; i < len(spans); i += 2 {
		for c := spans[i]; c <= spans[i+1]; c++ {
			s.places[c] |= 1 << s.size
		}
	}
	s.size++
}

// find returns the shape's first offset in text at or after from, or len(text).
// It reads backwards from where the shape would end, and moves past the first
// bytes that fit nowhere in it, so most of the text is never read.
func (s *shape) find(text []byte, from int) int {
	for from+s.size <= len(text) {
		at := from + s.size - window
		w := text[at : at+window : at+window]
		fits := s.places[w[0]] & (s.places[w[1]] >> 1) & (s.places[w[2]] >> 2) & (s.places[w[3]] >> 3)
		for fits != 0 {
			if at == from {
				return from
			}
			at--
			fits = s.places[text[at]] & (fits >> 1)
		}
		from = at + 1
	}
	return len(text)
}
