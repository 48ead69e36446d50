package jsonx

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A Prefix is one JSON value that is still arriving. It follows only the value's
// structure, and leaves it to a decoder to find errors. The zero Prefix is empty.
type Prefix struct {
	text []byte
	// closers has the bracket that each open object or list lacks, outermost first.
	closers []byte
	// settled is the length of the text up to the end of its last whole value or opening bracket.
	settled int

	inString, inScalar, escaped bool
	// atName is true where a string is the name of a member.
	atName bool
	done   bool
}

// Write adds text, and returns the part of it that belongs to the value: none of the
// white space before it, and nothing after its end.
func (p *Prefix) Write(text string) string {
	if len(p.text) == 0 {
		text = strings.TrimLeft(text, space)
	}
	for i := range len(text) {
		if p.inScalar && strings.IndexByte(space+",]}", text[i]) >= 0 {
			p.inScalar = false
			p.endValue()
		}
		if p.done {
			return text[:i]
		}
		p.add(text[i])
	}
	return text
}

const space = " \t\r\n"

func (p *Prefix) add(c byte) {
	p.text = append(p.text, c)
	switch {
	case p.escaped:
		p.escaped = false
	case p.inString:
		p.escaped = c == '\\'
		p.inString = c != '"'
		if !p.inString && !p.atName {
			p.endValue()
		}
	case c == '"':
		p.inString = true
	case c == '{':
		p.open('}')
	case c == '[':
		p.open(']')
	case c == '}' || c == ']':
		p.closers = p.closers[:max(len(p.closers)-1, 0)]
		p.endValue()
	case c == ',':
		p.atName = len(p.closers) > 0 && p.closers[len(p.closers)-1] == '}'
	case c == ':':
		p.atName = false
	case strings.IndexByte(space, c) < 0:
		p.inScalar = true
	}
}

func (p *Prefix) open(closer byte) {
	p.closers = append(p.closers, closer)
	p.atName = closer == '}'
	p.settled = len(p.text)
}

func (p *Prefix) endValue() {
	p.settled = len(p.text)
	p.done = len(p.closers) == 0
}

// Len returns how many bytes of the value have come.
func (p *Prefix) Len() int { return len(p.text) }

// Done reports whether the value has ended.
func (p *Prefix) Done() bool { return p.done }

// String returns the text of the value so far.
func (p *Prefix) String() string { return string(p.text) }

// Closed returns the value so far as JSON, without a name, string or number that is not
// whole. It returns nothing if no more than that has come.
func (p *Prefix) Closed() []byte { return p.close(slices.Clone(p.text[:p.settled])) }

// ClosedInString is [Prefix.Closed] for a value that stops inside a string, which it keeps
// up to its last whole character. End is the offset after that string, or 0 if there is none.
func (p *Prefix) ClosedInString() (closed []byte, end int) {
	if !p.inString || p.atName {
		return nil, 0
	}
	closed = slices.Concat(p.text[:p.wholeCharacters()], []byte{'"'})
	return p.close(closed), len(closed)
}

// wholeCharacters returns the length of the text, less a last character, escape or
// surrogate pair that has only begun.
func (p *Prefix) wholeCharacters() int {
	whole := p.settled
	for i := p.settled; i < len(p.text); whole = i {
		rest := p.text[i:]
		_, size := utf8.DecodeRune(rest)
		switch {
		case !utf8.FullRune(rest):
			return whole
		case rest[0] != '\\':
		case len(rest) < 2 || rest[1] != 'u':
			size = len(`\n`)
		case len(rest) >= 4 && rest[2]|' ' == 'd' && strings.IndexByte("89abAB", rest[3]) >= 0:
			size = len(`\ud83d\ude00`)
		default:
			size = len(`\u00e9`)
		}
		if size > len(rest) {
			return whole
		}
		i += size
	}
	return whole
}

func (p *Prefix) close(text []byte) []byte {
	for _, closer := range slices.Backward(p.closers) {
		text = append(text, closer)
	}
	return text
}
