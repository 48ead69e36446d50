package pdf

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// This file reads the values of a PDF. Besides the types below, a value may be a float64,
// a string, a []any or nil. What is malformed is read as something, and is never an error.

type (
	// A name is written /Name.
	name string
	// A keyword is any other word, such as an operator, or a closing bracket.
	keyword string
	// A reference is the number of an object.
	reference int
	// A dict is a dictionary. That of a stream has the packed bytes under streamKey.
	dict map[name]any
)

const streamKey name = " stream"

const (
	spaces     = "\x00\t\n\f\r "
	delimiters = spaces + "()<>[]{}/%"
	// maxDepth bounds how deep values, pages and forms are nested.
	maxDepth = 32
	// valueBytes and dictBytes are about the memory that a value takes, which is far more than its text.
	valueBytes = 40
	dictBytes  = 320
	// maxObjectMemory bounds that memory for a file's objects, and maxOperandMemory for one operator.
	maxObjectMemory  = 192 << 20
	maxOperandMemory = 8 << 20
)

// A scanner reads one value after another.
type scanner struct {
	rest  []byte
	depth int
	// memory is what lists and dictionaries may still take. Past it, they are cut short.
	memory int
}

// next returns the next value. At the end, ok is false.
func (s *scanner) next() (value any, ok bool) {
	s.skipSpace()
	switch {
	case len(s.rest) == 0:
		return nil, false
	case s.skip("<<"):
		s.memory -= dictBytes
		return dictOf(s.listUpTo(">>")), true
	case s.skip(">>"):
		return keyword(">>"), true
	case s.skip("["):
		return s.listUpTo("]"), true
	case s.skip("("):
		return s.literal(), true
	case s.skip("<"):
		var digits []byte
		digits, s.rest, _ = bytes.Cut(s.rest, []byte(">"))
		return string(fromHex(digits)), true
	case s.skip("/"):
		return name(s.word(0)), true
	}
	word := s.word(1)
	if strings.Trim(word, "+-.0123456789") == "" {
		number, _ := strconv.ParseFloat(word, 64)
		return number, true
	}
	return keyword(word), true
}

func (s *scanner) skip(prefix string) (found bool) {
	s.rest, found = bytes.CutPrefix(s.rest, []byte(prefix))
	return found
}

// skipSpace skips comments too.
func (s *scanner) skipSpace() {
	for {
		s.rest = bytes.TrimLeft(s.rest, spaces)
		if !s.skip("%") {
			return
		}
		s.rest = bytes.TrimLeftFunc(s.rest, func(r rune) bool { return r != '\n' && r != '\r' })
	}
}

// word reads up to a delimiter, and at least so many bytes.
func (s *scanner) word(least int) string {
	n := 0
	for n < len(s.rest) && strings.IndexByte(delimiters, s.rest[n]) < 0 {
		n++
	}
	n = max(n, least)
	word := string(s.rest[:n])
	s.rest = s.rest[n:]
	return word
}

// listUpTo reads values up to a closing bracket, and makes a reference of each "12 0 R".
func (s *scanner) listUpTo(end keyword) (list []any) {
	s.depth++
	defer func() { s.depth-- }()
	for s.depth < maxDepth && s.memory > 0 {
		value, ok := s.next()
		if !ok || value == end {
			break
		}
		if value == keyword("R") && len(list) >= 2 {
			number, _ := list[len(list)-2].(float64)
			list = list[:len(list)-2]
			value = reference(number)
		}
		list = append(list, value)
		s.memory -= valueBytes
	}
	return list
}

func dictOf(list []any) dict {
	d := dict{}
	for i := 0; i+1 < len(list); i += 2 {
		if key, ok := list[i].(name); ok {
			d[key] = list[i+1]
		}
	}
	return d
}

// literal reads a string in round brackets, after the first of them.
func (s *scanner) literal() string {
	var text []byte
	for open := 1; len(s.rest) > 0; {
		c := s.rest[0]
		s.rest = s.rest[1:]
		switch c {
		case '\\':
			text = s.appendEscape(text)
			continue
		case '(':
			open++
		case ')':
			open--
		}
		if open == 0 {
			break
		}
		text = append(text, c)
	}
	return string(text)
}

// appendEscape reads what follows a backslash.
func (s *scanner) appendEscape(text []byte) []byte {
	if len(s.rest) == 0 || s.skip("\r\n") || s.skip("\n") || s.skip("\r") {
		return text
	}
	var code byte
	digits := 0
	for digits < min(3, len(s.rest)) && '0' <= s.rest[digits] && s.rest[digits] <= '7' {
		code = code*8 + s.rest[digits] - '0'
		digits++
	}
	if digits == 0 {
		code = s.rest[0]
		if i := strings.IndexByte("nrtbf", code); i >= 0 {
			code = "\n\r\t\b\f"[i]
		}
	}
	s.rest = s.rest[max(digits, 1):]
	return append(text, code)
}

// fromHex decodes digits that may have spaces among them, and may lack a last zero.
func fromHex(digits []byte) []byte {
	digits = slices.DeleteFunc(slices.Clone(digits), func(c byte) bool { return c <= ' ' })
	digits = append(digits, '0')
	data, _ := hex.AppendDecode(nil, digits) // the zero may be one too many
	return data
}
