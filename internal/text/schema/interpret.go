package schema

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// Hints are what the owner of a schema knows of other ways to write its objects.
type Hints struct {
	// Synonyms maps another name for a property to the property's own. A key with
	// no capital, '_' or '-' stands for that name in every style.
	Synonyms map[string]string
	// Comments are properties that only describe the object, and can be dropped.
	Comments []string
	// Phrases maps a property with one value to what it means. The zero Field means nothing.
	Phrases map[Field]Field
}

// A Field is a property, and its value as JSON.
type Field struct{ Name, Value string }

// maxNesting ends the reading of a schema that refers to itself.
const maxNesting = 64

// Interpret returns what a model meant by data, for [Schema.Check] to judge. Data
// that fits is returned as it is. Otherwise it takes only readings that lose
// nothing and can mean one thing:
//
//   - JSON in a code fence, with a trailing comma, or with a raw line break in a string
//   - a number, a boolean, a list or an object in quotes
//   - one object for a list of them, or its properties in place of that list
//   - null for an optional property, or for the alternatives that are not chosen
//   - a property's name in another case or style, or a synonym
func (s *Schema) Interpret(data []byte, hints Hints) []byte {
	root, err := s.validator()
	if err != nil || s.Check(data) == nil {
		return data
	}
	value := asJSON(data)
	if !value.IsValid() {
		return data
	}
	err = s.meter.run(len(data), func() error {
		value = hints.value(root, value, 0)
		return nil
	})
	if err != nil {
		return data
	}
	return value
}

// value interprets valid JSON.
func (h Hints) value(s *jsonschema.Schema, v jsontext.Value, depth int) jsontext.Value {
	s = resolve(s)
	if s == nil || depth > maxNesting {
		return v
	}
	s, v = h.choose(s, convert(s, v))
	switch {
	case v.Kind() == '{' && allows(s, '{'):
		return h.object(s, v, depth)
	case v.Kind() == '[' && allows(s, '['):
		var list []jsontext.Value
		_ = jsonv2.Unmarshal(v, &list) // it is a valid list
		for i := range list {
			list[i] = h.value(itemsOf(s), list[i], depth+1)
		}
		return encode(list)
	}
	return v
}

// convert returns a value of a kind that the schema does not allow as one that it does, if it can.
func convert(s *jsonschema.Schema, v jsontext.Value) jsontext.Value {
	switch kind := v.Kind(); {
	case allows(s, kind):
		return v
	case kind == '"':
		var text string
		_ = jsonv2.Unmarshal(v, &text) // it is a valid string
		if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
			text = strings.ToLower(text)
		}
		if inner := asJSON([]byte(text)); inner.IsValid() && inner.Kind() != '"' {
			if inner = convert(s, inner); allows(s, inner.Kind()) {
				return inner
			}
		}
	case kind == '{' && allows(s, '[') && !isEmpty(v): // an empty one may mean an empty list
		return encode([]jsontext.Value{v})
	}
	return v
}

func isEmpty(object jsontext.Value) bool { return len(bytes.Trim(object, "{} \t\r\n")) == 0 }

type object map[string]jsontext.Value

// object interprets an object: first the names of its fields, and then their values.
func (h Hints) object(s *jsonschema.Schema, v jsontext.Value, depth int) jsontext.Value {
	var fields object
	_ = jsonv2.Unmarshal(v, &fields) // it is a valid object
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		h.rename(s, fields, name)
	}
	h.gather(s, fields)
	for name, value := range fields {
		property := s.Properties[name]
		fields[name] = h.value(memberOf(s, name), value, depth+1)
		if value.Kind() == 'n' && property != nil && property.Validate(nil) != nil && !slices.Contains(s.Required, name) {
			delete(fields, name)
		}
	}
	return encode(fields)
}

// rename gives a field the name of the property that it stands for, or drops one that says nothing.
func (h Hints) rename(s *jsonschema.Schema, fields object, name string) {
	own, value := h.propertyFor(s, name), fields[name]
	meaning, isPhrase := h.Phrases[Field{name, string(value)}]
	if isPhrase {
		own, value = meaning.Name, jsontext.Value(meaning.Value)
	}
	if own == "" && (isPhrase || slices.Contains(h.Comments, name)) {
		delete(fields, name)
	}
	// Where other properties are allowed, a similar name may be one of those.
	mustBeOwn := s.AdditionalProperties == false || slices.Contains(s.Required, own)
	if s.Properties[own] != nil && fields[own] == nil && mustBeOwn {
		fields[own] = value
		delete(fields, name)
	}
}

// gather makes a list of one object of the fields that belong in it, if that list
// is the one thing that is missing.
func (h Hints) gather(s *jsonschema.Schema, fields object) {
	missing := slices.DeleteFunc(slices.Clone(s.Required), func(name string) bool { return fields[name] != nil })
	if len(missing) != 1 {
		return
	}
	element := resolve(itemsOf(resolve(s.Properties[missing[0]])))
	if element == nil {
		return
	}
	inner := object{}
	for name, value := range fields {
		if s.Properties[name] == nil && h.propertyFor(element, name) != "" {
			inner[name] = value
			delete(fields, name)
		}
	}
	if len(inner) > 0 {
		fields[missing[0]] = encode([]object{inner})
	}
}

// propertyFor returns the one property that a name can stand for, or nothing.
func (h Hints) propertyFor(s *jsonschema.Schema, name string) string {
	if s.Properties[name] != nil {
		return name
	}
	var found []string
	for own := range s.Properties {
		if fold(own) == fold(name) || own == h.Synonyms[name] || own == h.Synonyms[fold(name)] {
			found = append(found, own)
		}
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

// fold makes fileName, file_name and File-Name one name.
func fold(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", ""))
}

// resolve follows references, and sees through a choice between one schema and null.
func resolve(s *jsonschema.Schema) *jsonschema.Schema {
	for range maxNesting {
		if s == nil || s.Types != nil {
			break
		}
		choices := choicesOf(s)
		switch {
		case s.Ref != nil:
			s = s.Ref
		case len(choices) == 1:
			s = choices[0]
		default:
			return s
		}
	}
	return s
}

func isNull(s *jsonschema.Schema) bool {
	return s.Types != nil && slices.Equal(s.Types.ToStrings(), []string{"null"})
}

// itemsOf returns the schema of every element of a list, or nil if there is no one such.
func itemsOf(s *jsonschema.Schema) *jsonschema.Schema {
	if s == nil || len(s.PrefixItems) > 0 {
		return nil
	}
	if items, ok := s.Items.(*jsonschema.Schema); ok {
		return items
	}
	return s.Items2020
}

var typeNames = map[jsontext.Kind]string{'"': "string", '0': "number", 't': "boolean", 'f': "boolean", '[': "array", '{': "object", 'n': "null"}

// allows reports whether the schema's types include a kind of JSON value.
func allows(s *jsonschema.Schema, kind jsontext.Kind) bool {
	if choices := choicesOf(s); len(choices) > 1 {
		return kind == 'n' || slices.ContainsFunc(choices, func(choice *jsonschema.Schema) bool { return hasType(choice, kind) })
	}
	return hasType(s, kind)
}

func hasType(s *jsonschema.Schema, kind jsontext.Kind) bool {
	if s.Types == nil {
		return true
	}
	types := s.Types.ToStrings()
	return slices.Contains(types, typeNames[kind]) || kind == '0' && slices.Contains(types, "integer")
}

func encode[T object | []object | []jsontext.Value](v T) jsontext.Value {
	text, _ := jsonx.Marshal(v) // its parts are valid
	return text
}

// asJSON takes text out of a code fence, and mends the slips of syntax that have
// one reading. What it returns need not be valid.
func asJSON(text []byte) jsontext.Value {
	text = bytes.TrimSpace(text)
	if inner, fenced := bytes.CutPrefix(text, []byte("```")); fenced && bytes.HasSuffix(inner, []byte("```")) {
		inner = bytes.TrimSuffix(inner, []byte("```"))
		text = bytes.TrimSpace(bytes.TrimLeft(inner, "jsonJSON"))
	}
	var mended []byte
	inString, escaped := false, false
	for i, c := range text {
		switch {
		case escaped:
			escaped = false
		case inString && c == '\\':
			escaped = true
		case c == '"':
			inString = !inString
		case inString && c < ' ':
			quoted := jsonx.AppendString(nil, string(rune(c)))
			mended = append(mended, quoted[1:len(quoted)-1]...)
			continue
		case !inString && c == ',' && closesNext(text[i+1:]):
			continue
		}
		mended = append(mended, c)
	}
	return mended
}

func closesNext(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\r\n")
	return len(text) > 0 && (text[0] == '}' || text[0] == ']')
}
