package ask

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/tool/mcp"
)

// This file asks for the value that an Await waits for, as a flat form.

// A Form has a blank for each property of an object, or one for any other value. A blank
// for what is neither text, a number nor a yes or no takes JSON.
type Form struct {
	schema json.RawMessage
	blanks []blank
	single bool // its one blank is the whole value
}

type blank struct {
	mcp.Field
	rules  gjson.Result // its JSON Schema
	isJSON bool
	// empty is its value if it is left empty, for a property that can't be left out.
	empty string
}

// FormFor returns the form for a value with the given JSON Schema.
func FormFor(valueSchema json.RawMessage) Form {
	f := Form{schema: valueSchema}
	root := gjson.ParseBytes(valueSchema)
	required := texts(root.Get("required"))
	root.Get("properties").ForEach(func(name, rules gjson.Result) bool {
		b := newBlank(name.Str, rules)
		b.Required = slices.Contains(required, name.Str)
		for _, empty := range []string{"null", `""`} {
			if b.Required && check([]byte(rules.Raw), []byte(empty)) == nil {
				b.Required, b.empty = false, empty
			}
		}
		f.blanks = append(f.blanks, b)
		return true
	})
	if len(f.blanks) == 0 {
		f.blanks, f.single = []blank{newBlank("answer", root)}, true
		f.blanks[0].Required = true
	}
	return f
}

func newBlank(name string, rules gjson.Result) blank {
	b := blank{rules: rules}
	plain := rules
	if rules.Get("anyOf.#").Int() == 2 && rules.Get("anyOf.1.type").Str == "null" {
		plain = rules.Get("anyOf.0")
	}
	b.Name = name
	b.Type = plain.Get("type").Str
	b.Description = cmp.Or(rules.Get("description").Str, plain.Get("description").Str)
	switch b.Type {
	case "string":
		b.Choices = texts(plain.Get("enum"))
		b.Description = cmp.Or(b.Description, plain.Get("format").Str)
	case "integer", "number", "boolean":
	default:
		b.Type, b.isJSON = "string", true
		b.Description = strings.TrimPrefix(b.Description+", as JSON: "+Shape([]byte(rules.Raw)), ", ")
	}
	return b
}

func texts(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.String())
	}
	return all
}

// check says how a value fails a schema. A part of one that refers to another part passes all but null.
func check(rules, value []byte) error {
	s, err := schema.Parse(rules)
	if err != nil {
		if string(value) == "null" || string(value) == `""` {
			return errors.New("it needs a value")
		}
		return nil
	}
	if violations := s.Check(value); violations != nil {
		return errors.New(strings.TrimPrefix(strings.Join(violations, "; "), "/: "))
	}
	return nil
}

// Schema returns the form as an MCP client is asked to fill it in.
func (f Form) Schema() json.RawMessage {
	type property struct {
		Type        string   `json:"type"`
		Description string   `json:"description,omitempty"`
		Enum        []string `json:"enum,omitempty"`
	}
	form := struct {
		Type       string              `json:"type"`
		Properties map[string]property `json:"properties"`
		Required   []string            `json:"required,omitempty"`
	}{Type: "object", Properties: map[string]property{}}
	for _, b := range f.blanks {
		form.Properties[b.Name] = property{b.Type, b.Description, b.Choices}
		if b.Required {
			form.Required = append(form.Required, b.Name)
		}
	}
	text, _ := jsonx.Marshal(form) // it is all text
	return text
}

// Value returns the value that a filled form stands for, given its blanks by name. It need not fit.
func (f Form) Value(filled map[string]json.RawMessage) json.RawMessage {
	var members [][]byte
	for _, b := range f.blanks {
		value := b.value(filled[b.Name])
		switch {
		case f.single && value == nil:
			return json.RawMessage("null")
		case f.single:
			return value
		case value != nil:
			members = append(members, slices.Concat(jsonx.AppendString(nil, b.Name), []byte(":"), value))
		}
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

// value returns what a blank stands for, or nil if its property is left out.
func (b blank) value(filled json.RawMessage) json.RawMessage {
	text := gjson.ParseBytes(filled).Str
	switch isEmpty := filled == nil || string(filled) == `""`; {
	case isEmpty && b.empty != "":
		return json.RawMessage(b.empty)
	case isEmpty:
		return nil
	case b.isJSON && json.Valid([]byte(text)):
		return json.RawMessage(text)
	}
	return filled
}

// FillIn asks for each blank until it fits, and returns the value. Read shows a prompt, which is
// not yet safe for a terminal, and returns what was typed. The whole value may be typed first, as JSON.
func (f Form) FillIn(read func(prompt string) (string, error)) (json.RawMessage, error) {
	filled := map[string]json.RawMessage{}
	for i, b := range f.blanks {
		for complaint := ""; ; {
			text, err := read(complaint + promptFor(b.Field))
			if err != nil {
				return nil, err
			}
			if i == 0 && json.Valid([]byte(text)) && check(f.schema, []byte(text)) == nil {
				return json.RawMessage(text), nil
			}
			if filled[b.Name], err = b.Parse(text); err == nil && filled[b.Name] != nil {
				err = check([]byte(b.rules.Raw), b.value(filled[b.Name]))
			}
			if err == nil {
				break
			}
			complaint = clip.Line(err.Error(), 300) + ". "
		}
	}
	return f.Value(filled), nil
}

// Shape sketches in a line the values that a JSON Schema allows, as in {"cents": integer, "note"?: string}.
func Shape(valueSchema json.RawMessage) string {
	return clip.Line(shapeOf(gjson.ParseBytes(valueSchema)), 500)
}

func shapeOf(rules gjson.Result) string {
	var parts []string
	for _, value := range rules.Get("enum").Array() {
		parts = append(parts, value.Raw)
	}
	for _, alternative := range rules.Get("anyOf").Array() {
		parts = append(parts, shapeOf(alternative))
	}
	if parts != nil {
		return strings.Join(parts, " | ")
	}
	required := texts(rules.Get("required"))
	rules.Get("properties").ForEach(func(name, property gjson.Result) bool {
		colon := "?: "
		if slices.Contains(required, name.Str) {
			colon = ": "
		}
		parts = append(parts, name.Raw+colon+shapeOf(property))
		return true
	})
	switch {
	case parts != nil:
		return "{" + strings.Join(parts, ", ") + "}"
	case rules.Get("items").Exists():
		return "[" + shapeOf(rules.Get("items")) + ", ...]"
	case rules.Get("format").Exists():
		return rules.Get("format").Str + " " + rules.Get("type").Str
	}
	return cmp.Or(rules.Get("type").Str, "any")
}
