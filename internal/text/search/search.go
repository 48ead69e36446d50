// Package search finds the lines of a text that match a regular expression, many
// times faster than package regexp: it looks first for text that every match must
// hold, and confirms those lines with an automaton.
package search

import (
	"bytes"
	"errors"
	"iter"
	"regexp/syntax"
	"slices"
	"strings"
)

// A Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	prog    *syntax.Prog
	needles []needle // every match holds one; if there are none, any line may match
}

// Compile reads an expression in the syntax of package regexp.
func Compile(expr string) (*Pattern, error) {
	re, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	re = re.Simplify()
	prog, err := syntax.Compile(re)
	if err != nil {
		return nil, err
	}
	var a analysis
	texts := a.required(re)
	fitsALine := func(text string) bool { return !strings.Contains(text, "\n") }
	if texts != nil && !slices.ContainsFunc(texts, fitsALine) {
		return nil, errors.New("it holds a line break, but each line is matched alone")
	}
	// Such texts as the ten digits each take a pass, and rule out few lines.
	if len(texts) > 2 && shortest(texts) == 1 {
		texts = nil
	}
	return &Pattern{prog: prog, needles: a.needles(texts)}, nil
}

// A Matcher applies a pattern, and gets faster as it goes. It is not safe for
// concurrent use.
type Matcher struct {
	needles []needle
	next    []int // where each needle next occurs in the current block
	dfa     dfa
}

// Matcher returns a new matcher for the pattern.
func (p *Pattern) Matcher() *Matcher {
	return &Matcher{needles: p.needles, next: make([]int, len(p.needles)), dfa: newDFA(p.prog)}
}

// Lines yields the offset of each matching line in a block of whole lines, and
// the offset within that line at which its first match ends. A line's LF or CRLF
// is no part of it.
func (m *Matcher) Lines(block []byte) iter.Seq2[int, int] {
	return func(yield func(start, matchEnd int) bool) {
		for i := range m.next {
			m.next[i] = -1
		}
		for from := 0; from < len(block); {
			at := m.candidate(block, from)
			if at == len(block) {
				return
			}
			start := from + bytes.LastIndexByte(block[from:at], '\n') + 1
			line, size := FirstLine(block[start:])
			if end, ok := m.dfa.match(line); ok && !yield(start, end) {
				return
			}
			from = start + size
		}
	}
}

// candidate returns an offset in the next line that might match, or len(block).
func (m *Matcher) candidate(block []byte, from int) int {
	if len(m.needles) == 0 {
		return from
	}
	for i := range m.needles {
		if m.next[i] < from {
			m.next[i] = m.needles[i].find(block, from)
		}
	}
	return slices.Min(m.next)
}

// FirstLine returns the first line of text without its ending, and its size with it.
func FirstLine(text []byte) (line []byte, size int) {
	end := bytes.IndexByte(text, '\n')
	if end < 0 {
		return text, len(text)
	}
	return bytes.TrimSuffix(text[:end], []byte("\r")), end + 1
}
