package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// A shape is as much of a workflow's schema as it takes to read a cell, and to
// catch an expectation that can't be met. The nil shape allows anything.
type shape struct {
	Type       string            `json:"type"`
	AnyOf      []*shape          `json:"anyOf"`
	Properties map[string]*shape `json:"properties"`
	Required   []string          `json:"required"`
	Items      *shape            `json:"items"`
	Enum       []json.RawMessage `json:"enum"`
}

// plain sees through a shape that may also be null.
func (s *shape) plain() *shape {
	switch {
	case s == nil:
		return new(shape)
	case len(s.AnyOf) > 0:
		return s.AnyOf[0].plain()
	}
	return s
}

// fold lets "Key points" and "key_points" stand for keyPoints.
func fold(name string) string { return separators.Replace(strings.ToLower(name)) }

var separators = strings.NewReplacer(" ", "", "_", "", "-", "", "\u00a0", "")

// field returns the proper name of one, and its shape.
func (s *shape) field(name string) (string, *shape, error) {
	s = s.plain()
	if exact, ok := s.Properties[name]; ok || s.Properties == nil && (s.Type == "" || s.Type == "object") {
		return name, exact, nil
	}
	for _, proper := range slices.Sorted(maps.Keys(s.Properties)) {
		if fold(proper) == fold(name) {
			return proper, s.Properties[proper], nil
		}
	}
	return "", nil, s.noField(name)
}

func (s *shape) noField(name string) error {
	if s.Type != "object" {
		return fmt.Errorf("the value is of type %s, and has no field %q", s.Type, name)
	}
	return fmt.Errorf("there is no field %q; the fields are %s", name, strings.Join(slices.Sorted(maps.Keys(s.Properties)), ", "))
}

func (s *shape) has(name string) bool {
	_, field, _ := s.field(name)
	return field != nil
}

// keys returns the key that a record would have for each field.
func (s *shape) keys(prefix role) (keys []string) {
	for _, name := range slices.Sorted(maps.Keys(s.plain().Properties)) {
		keys = append(keys, string(prefix)+"."+name)
	}
	if keys == nil {
		return []string{string(prefix)}
	}
	return keys
}

// parse reads a cell as a value of this shape.
func (s *shape) parse(cell string) (json.RawMessage, error) {
	s = s.plain()
	word := strings.TrimSpace(cell)
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for _, option := range s.Enum {
			if same(field{value: option}.text(), word) {
				return option, nil
			}
		}
	}
	value := jsontext.Value(word)
	switch {
	case s.isFile() && value.Kind() != '{':
		return jsonx.AppendString(nil, word), nil
	case s.Items.isFile() && value.Kind() != '[':
		return jsonx.Marshal([]string{word})
	}
	switch s.Type {
	case "boolean":
		yes, err := strconv.ParseBool(strings.NewReplacer("yes", "true", "no", "false").Replace(strings.ToLower(word)))
		if err != nil {
			return nil, fmt.Errorf("%q is not true or false", clip.Line(word, 40))
		}
		return strconv.AppendBool(nil, yes), nil
	case "integer", "number":
		if !value.IsValid() || value.Kind() != '0' {
			return nil, fmt.Errorf("%q is not a plain number: write it as in -1234.5, with no unit or separator", clip.Line(word, 40))
		}
		if whole, zeros, _ := strings.Cut(word, "."); len(zeros) != 3 && strings.Trim(zeros, "0") == "" {
			value = jsontext.Value(whole) // 5.0 is an integer, but 5.000 may be five thousand
		} else if s.Type == "integer" {
			return nil, fmt.Errorf("%q is not a whole number: write it with digits alone", word)
		}
	case "array", "object":
		if !value.IsValid() {
			return nil, fmt.Errorf("%q is not a JSON %s", clip.Line(word, 40), s.Type)
		}
	default:
		if s.Type == "string" || !value.IsValid() {
			return jsonx.AppendString(nil, cell), nil
		}
	}
	return json.RawMessage(value), nil
}

var schemaTypes = map[jsontext.Kind]string{'"': "string", '0': "number", 't': "boolean", 'f': "boolean", '{': "object", '[': "array"}

// admits says why no value of this shape could match want, if none could.
func (s *shape) admits(want json.RawMessage) error {
	s = s.plain()
	switch is := schemaTypes[jsontext.Value(want).Kind()]; {
	case is == "" || s.Type == "":
		return nil
	case is != strings.Replace(s.Type, "integer", "number", 1):
		return fmt.Errorf("%s is not of type %s", clip.Line(string(want), 40), s.Type)
	case s.Enum != nil && !slices.ContainsFunc(s.Enum, func(option json.RawMessage) bool { return sameValue(want, option) }):
		return fmt.Errorf("%s is not one of %s", clip.Line(string(want), 40), s.Enum)
	}
	for _, item := range itemsOf(want) {
		if err := s.Items.admits(item); err != nil {
			return err
		}
	}
	fields := fieldsOf(want)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if s.Properties != nil && s.Properties[name] == nil {
			return s.noField(name)
		}
		if err := s.Properties[name].admits(fields[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// A tree gathers a value from its fields. Each member is a JSON value or another tree.
// The outermost has one member, with no name, which is the whole value.
type tree map[string]any

// put adds a field at path. An empty cell adds nothing, unless it is text that
// an input must have.
func (t tree) put(s *shape, path []string, f field, input bool) (err error) {
	required := true
	path = slices.Clone(path)
	for i, name := range path {
		parent := s.plain()
		if path[i], s, err = s.field(strings.TrimSpace(name)); err != nil {
			return err
		}
		required = required && slices.Contains(parent.Required, path[i])
	}
	if f.value == nil {
		if f.text() == "" && (!input || !required || s.plain().Type != "string") {
			return nil
		}
		if !input {
			f.cell = f.text()
		}
		if f.value, err = s.parse(f.cell); err != nil {
			return err
		}
	}
	member := ""
	for _, name := range path {
		if t[member] == nil {
			t[member] = tree{}
		}
		branch, ok := t[member].(tree)
		if !ok {
			break
		}
		t, member = branch, name
	}
	if t[member] != nil {
		return errors.New("it is given twice")
	}
	t[member] = f.value
	return nil
}

// json returns the value on one line, or nil if there is none.
func (t tree) json() json.RawMessage {
	if len(t) == 0 {
		return nil
	}
	text, _ := jsonx.Marshal(t[""]) // each part is valid JSON
	return text
}
