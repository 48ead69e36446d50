package cmdline

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A word is one argument or assignment.
type word struct {
	text string // as written
	// value is without its quotes or, if the shell expands the word, as written.
	value   string
	expands bool
	assigns bool
}

// same reports whether two words mean the same, however they are quoted.
func (w word) same(other word) bool {
	other.text = w.text
	return w == other
}

// word reads a word. A pattern for the names of files is understood, as some arguments or
// other. Any other expansion is in doubt.
func (r *reader) word(node *syntax.Word) word {
	var value, bare strings.Builder
	known := unquote(node.Parts, &value, &bare)
	w := word{text: r.source(node), value: value.String()}
	if !known || hasBraceList(bare.String()) {
		r.doubt("a variable, a substitution or another expansion")
		w.expands = true
	}
	if w.expands || strings.ContainsAny(bare.String(), "*?[") || hasTilde(bare.String()) {
		w.value = w.text
		w.expands = true
	}
	return w
}

// unquote writes the value of a word's parts, and to bare what is not quoted. It reports
// whether that value is all that they stand for.
func unquote(parts []syntax.WordPart, value, bare *strings.Builder) bool {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			bare.WriteString(part.Value)
			value.WriteString(unescape(part.Value, func(byte) bool { return true }))
		case *syntax.SglQuoted:
			if part.Dollar {
				return false
			}
			value.WriteString(part.Value)
		case *syntax.DblQuoted:
			if part.Dollar {
				return false
			}
			for _, inner := range part.Parts {
				literal, ok := inner.(*syntax.Lit)
				if !ok {
					return false
				}
				value.WriteString(unescape(literal.Value, escapesInQuotes))
			}
		default:
			return false
		}
	}
	return true
}

func escapesInQuotes(c byte) bool { return strings.IndexByte("$`\"\\", c) >= 0 }

// unescape drops the backslash before each character that it escapes.
func unescape(text string, escapes func(byte) bool) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && escapes(text[i+1]) {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

// hasBraceList reports whether text may hold {a,b} or {1..9}, as HEAD@{1} does not.
func hasBraceList(text string) bool {
	_, opened, _ := strings.Cut(text, "{")
	inside := opened[:max(strings.LastIndexByte(opened, '}'), 0)]
	return strings.Contains(inside, ",") || strings.Contains(inside, "..")
}

// hasTilde reports whether text may name a home folder, as HEAD~1 does not.
func hasTilde(text string) bool {
	return strings.HasPrefix(text, "~") || strings.Contains(text, "=~") || strings.Contains(text, ":~")
}

// assignment reads NAME=VALUE, or an argument of export or the like.
func (r *reader) assignment(node *syntax.Assign) word {
	if node.Name == nil {
		return r.word(node.Value)
	}
	if node.Index != nil || node.Array != nil {
		r.doubt("an array")
	}
	var value word
	if node.Value != nil {
		value = r.word(node.Value)
	}
	text := r.source(node)
	return word{text: text, value: strings.TrimSuffix(text, value.text) + value.value, expands: value.expands, assigns: true}
}
