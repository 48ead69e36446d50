// Package jsonedit changes one member of a JSON file that a person keeps. The rest
// stays as it was: its order, spacing, comments, line ends and byte order mark.
package jsonedit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

// ErrNotFound means that there is no member to delete.
var ErrNotFound = errors.New("there is no such key")

// Set returns a file with value as the member at path, which is one or more keys.
// Objects that are missing on the way are added.
func Set(file []byte, value jsontext.Value, path ...string) ([]byte, error) {
	d, err := open(file)
	if err != nil {
		return nil, err
	}
	object, found, rest := d.find(path)
	if len(rest) > 0 && !object.IsObject() {
		return nil, fmt.Errorf("%q is not an object", path[len(path)-len(rest)-1])
	}
	for i := len(rest) - 1; i > 0; i-- {
		value = slices.Concat([]byte("{"), jsonx.AppendString(nil, rest[i]), []byte(":"), value, []byte("}"))
	}
	if len(rest) == 0 {
		text, err := d.format(value, d.indentAt(found.start))
		return d.splice(object.Index, found.end, text), err
	}
	return d.add(object, rest[0], value)
}

// Delete returns a file without the member at path.
func Delete(file []byte, path ...string) ([]byte, error) {
	d, err := open(file)
	if err != nil {
		return nil, err
	}
	_, found, rest := d.find(path)
	if len(rest) > 0 {
		return nil, ErrNotFound
	}
	start, end := found.start, found.end
	if comma := d.commaAfter(end); comma >= 0 {
		d.text = d.splice(comma, comma+1, "")
	} else if before := bytes.TrimRight(d.plain[:start], space); bytes.HasSuffix(before, []byte(",")) {
		d.text = d.splice(len(before)-1, len(before), "")
		start--
		end--
	}
	before := bytes.TrimRight(d.text[:start], " \t")
	after := bytes.TrimLeft(d.text[end:], " \t")
	if rest, endsLine := bytes.CutPrefix(after, []byte(d.newline)); endsLine && bytes.HasSuffix(before, []byte("\n")) {
		return slices.Concat(before, rest), nil
	}
	return d.splice(start, end, ""), nil
}

const (
	space = " \t\r\n"
	bom   = "\ufeff"
)

type document struct {
	text []byte
	// plain is text with spaces for all that is not JSON.
	plain   []byte
	newline string
}

// open accepts a file that has one object, or nothing. One in UTF-16 becomes UTF-8.
func open(text []byte) (d *document, err error) {
	if bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")) {
		if text, err = textfile.Clean(text); err != nil {
			return nil, err
		}
	}
	d = &document{text: text, plain: jsonx.Relax(text), newline: "\n"}
	if bytes.HasPrefix(text, []byte(bom)) {
		copy(d.plain, "   ")
	}
	if bytes.Contains(text, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	content := jsontext.Value(bytes.TrimSpace(d.plain))
	if len(content) == 0 {
		if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
			text = slices.Concat(text, []byte(d.newline))
		}
		d.text = slices.Concat(text, []byte("{}"+d.newline))
		d.plain = slices.Concat(bytes.Repeat([]byte(" "), len(text)), []byte("{}"+d.newline))
	} else if !content.IsValid(jsontext.AllowDuplicateNames(true)) || content.Kind() != '{' {
		return nil, errors.New("it is not a valid JSON object")
	}
	return d, nil
}

// A span is where a member is, from its key to the end of its value.
type span struct{ start, end int }

// find follows a path as far as it leads. It returns the value there, its member, and the keys that are left.
func (d *document) find(path []string) (value gjson.Result, member span, rest []string) {
	value = gjson.ParseBytes(bytes.TrimRight(d.plain, space))
	for ; len(path) > 0 && value.IsObject(); path = path[1:] {
		found := false
		for key, inner := range value.ForEach {
			if key.Str == path[0] {
				found = true
				value = inner
				member = span{key.Index, inner.Index + len(inner.Raw)}
				break
			}
		}
		if !found {
			break
		}
	}
	return value, member, path
}

// add appends a member to an object, on lines of its own.
func (d *document) add(object gjson.Result, key string, value jsontext.Value) ([]byte, error) {
	outer := d.indentAt(object.Index)
	indent := outer + d.indentStep()
	formatted, err := d.format(value, indent)
	if err != nil {
		return nil, err
	}
	member := d.newline + indent + string(jsonx.AppendString(nil, key)) + ": " + formatted
	closer := object.Index + len(object.Raw) - 1
	at := len(bytes.TrimRight(d.text[:closer], space)) // which is after any comment
	if !bytes.Contains(d.text[at:closer], []byte("\n")) {
		member += d.newline + outer
	}
	lastEnd := len(bytes.TrimRight(d.plain[:closer], space))
	needsComma := lastEnd > object.Index+1 && d.commaAfter(lastEnd) < 0
	d.text = d.splice(at, at, member)
	if needsComma {
		d.text = d.splice(lastEnd, lastEnd, ",")
	}
	return d.text, nil
}

// commaAfter returns the offset of the comma, trailing or not, after a value that ends at end, or -1.
func (d *document) commaAfter(end int) int {
	next := len(d.plain) - len(bytes.TrimLeft(d.plain[end:], space))
	if d.plain[next] == ',' {
		return next
	}
	// With no bracket after it, a trailing comma is left in.
	if at := bytes.IndexByte(jsonx.Relax(d.text[end:next]), ','); at >= 0 {
		return end + at
	}
	return -1
}

func (d *document) format(value jsontext.Value, indent string) (string, error) {
	value = value.Clone()
	err := value.Indent(jsontext.WithIndentPrefix(indent), jsontext.WithIndent(d.indentStep()))
	return strings.ReplaceAll(string(value), "\n", d.newline), err
}

// indentAt returns the indent of the line that has an offset.
func (d *document) indentAt(offset int) string {
	line := d.text[bytes.LastIndexByte(d.text[:offset], '\n')+1:]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// indentStep returns the indent of the first key, or else two spaces.
func (d *document) indentStep() string {
	return cmp.Or(d.indentAt(max(0, bytes.IndexByte(d.plain, '"'))), "  ")
}

func (d *document) splice(start, end int, text string) []byte {
	return slices.Concat(d.text[:start], []byte(text), d.text[end:])
}
