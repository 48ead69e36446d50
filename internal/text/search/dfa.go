package search

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A dfa runs a program as a deterministic automaton, whose states it builds as
// the input calls for them.
type dfa struct {
	prog   *syntax.Prog
	start  *state
	states map[string]*state
	size   int // roughly, in bytes
}

func newDFA(prog *syntax.Prog) dfa { return dfa{prog: prog, states: map[string]*state{}} }

// maxDFABytes bounds the states that are kept. Past it they are built afresh.
const maxDFABytes = 4 << 20

// A state is the set of instructions that wait for the next rune.
type state struct {
	pcs      []uint32
	previous rune // stands for the kind of rune before, which \b and ^ depend on
	ascii    [utf8.RuneSelf]*state
	wide     map[rune]*state
	atEnd    *state
	decided  bool // the rest of the line can't change the answer
	matched  bool
}

var (
	accept = state{decided: true, matched: true}
	reject = state{decided: true}
)

const edgeOfLine = -1

// match reports whether a line matches, and where its earliest match ends.
func (d *dfa) match(line []byte) (end int, ok bool) {
	if d.start == nil {
		d.start = d.intern(nil, edgeOfLine)
	}
	s := d.start
	for i := 0; i < len(line); {
		var next *state
		c, size := rune(line[i]), 1
		if c < utf8.RuneSelf {
			next = s.ascii[c]
		} else {
			c, size = utf8.DecodeRune(line[i:])
			next = s.wide[c]
		}
		if next == nil {
			next = d.learn(s, c)
		}
		if next.decided {
			return i, next.matched
		}
		s, i = next, i+size
	}
	if s.atEnd == nil {
		s.atEnd = d.step(s, edgeOfLine)
	}
	return len(line), s.atEnd.matched
}

// learn works out the state that follows s on c, and records it in s.
func (d *dfa) learn(s *state, c rune) *state {
	if d.size > maxDFABytes {
		*d = newDFA(d.prog)
	}
	next := d.step(s, c)
	if c < utf8.RuneSelf {
		s.ascii[c] = next
		return next
	}
	if s.wide == nil {
		s.wide = map[rune]*state{}
	}
	s.wide[c] = next
	d.size += 32
	return next
}

// step returns the state that follows s on c.
func (d *dfa) step(s *state, c rune) *state {
	context := syntax.EmptyOpContext(s.previous, c)
	seen := make([]bool, len(d.prog.Inst))
	var waiting []uint32
	for todo := append(slices.Clone(s.pcs), uint32(d.prog.Start)); len(todo) > 0; {
		pc := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &d.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return &accept
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				todo = append(todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(c) {
				waiting = append(waiting, inst.Out)
			}
		}
	}
	if c == edgeOfLine || waiting == nil && d.prog.StartCond()&syntax.EmptyBeginText != 0 {
		return &reject
	}
	slices.Sort(waiting)
	if syntax.IsWordChar(c) {
		return d.intern(slices.Compact(waiting), 'w')
	}
	return d.intern(slices.Compact(waiting), ' ')
}

// intern returns the one state for these instructions and this kind of rune.
func (d *dfa) intern(pcs []uint32, previous rune) *state {
	key := []byte{byte(previous)}
	for _, pc := range pcs {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	s := d.states[string(key)]
	if s == nil {
		s = &state{pcs: pcs, previous: previous}
		d.states[string(key)] = s
		d.size += 1200 + 8*len(pcs)
	}
	return s
}
