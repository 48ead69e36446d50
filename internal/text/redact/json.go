package redact

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON replaces every secret in the strings of a JSON document, and reports
// whether there was one. The document stays valid.
func (s Set) JSON(data []byte) ([]byte, bool) {
	return s.JSONExcept(data, func(string) bool { return false })
}

// JSONExcept is [Set.JSON], but leaves alone each member for whose JSON Pointer verbatim is true.
func (s Set) JSONExcept(data []byte, verbatim func(pointer string) bool) ([]byte, bool) {
	holds := func(value string) bool { return bytes.Contains(data, []byte(value)) }
	if s.inKey == nil && !slices.ContainsFunc(candidates(s.encoded, data), holds) {
		return data, false
	}
	return Strings(data, func(pointer, text string) string {
		if verbatim(pointer) {
			return text
		}
		// The member's name may be the label of its value.
		label := jsontext.Pointer(pointer).LastToken() + ": "
		text = label + text
		return s.Part(text, len(label), len(text))
	})
}

// Strings puts each string of a JSON document through change, and reports whether
// any changed. The name of a member comes with the same JSON Pointer as its value.
func Strings(data []byte, change func(pointer, text string) string) ([]byte, bool) {
	var out []byte
	copied := 0
	dec := jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		from := int(dec.InputOffset())
		token, err := dec.ReadToken()
		if err != nil {
			break
		}
		if token.Kind() != '"' {
			continue
		}
		text := token.String()
		changed := change(string(dec.StackPointer()), text)
		if changed == text {
			continue
		}
		from += bytes.IndexByte(data[from:], '"')
		out = append(out, data[copied:from]...)
		out = append(out, `"`+escape(changed)+`"`...)
		copied = int(dec.InputOffset())
	}
	if copied == 0 {
		return data, false
	}
	return append(out, data[copied:]...), true
}

// escape returns text as it appears inside a JSON string.
func escape(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced, as it is everywhere else
	return string(quoted[1 : len(quoted)-1])
}
