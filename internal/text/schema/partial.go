package schema

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// SoFar returns what can be read of a value of a derived schema that is still arriving. A string that
// has only begun is part of that if it is free text: half of a date or of an amount would mislead.
func (s *Schema) SoFar(value *jsonx.Prefix) []byte {
	closed, end := value.ClosedInString()
	if end == 0 || !s.holdsAt(lastPointer(closed[:end]), isFreeText) || !s.storesAnyText(closed, end) {
		closed = value.Closed()
	}
	return s.Interpret(closed, Hints{})
}

// lastPointer returns the place of the last token of the start of a value.
func lastPointer(start []byte) jsontext.Pointer {
	dec := jsontext.NewDecoder(bytes.NewBuffer(start), jsonx.Options)
	for {
		if _, err := dec.ReadToken(); err != nil {
			return dec.StackPointer()
		}
	}
}

func isFreeText(s *jsonschema.Schema) bool {
	return s.Types != nil && allows(s, '"') && s.Format == nil && s.Pattern == nil && s.Enum == nil && s.Const == nil
}

// storesAnyText reports whether the Go type takes other words in the string that ends at the given
// offset. It does not if that is a number in quotes or a type that parses its text, which a schema can't show.
func (s *Schema) storesAnyText(value []byte, end int) bool {
	longer := slices.Concat(value[:end-1], []byte(" ?"), value[end-1:])
	return s.Store(s.Interpret(longer, Hints{}), reflect.New(s.of).Interface()) == nil
}

// holdsAt reports whether the test holds for any of the schemas that a place in a value may have.
func (s *Schema) holdsAt(place jsontext.Pointer, test func(*jsonschema.Schema) bool) bool {
	root, err := s.validator()
	if err != nil {
		return false
	}
	candidates := alternatives(nil, root)
	for name := range place.Tokens() {
		var inner []*jsonschema.Schema
		for _, outer := range candidates {
			inner = alternatives(inner, memberOf(outer, name))
			inner = alternatives(inner, itemsOf(outer))
		}
		candidates = inner
	}
	return slices.ContainsFunc(candidates, test)
}

// alternatives adds s to a list, with all that it refers to or offers a choice of.
func alternatives(list []*jsonschema.Schema, s *jsonschema.Schema) []*jsonschema.Schema {
	if s == nil || slices.Contains(list, s) {
		return list
	}
	list = alternatives(append(list, s), s.Ref)
	for _, choice := range slices.Concat(s.AnyOf, s.OneOf) {
		list = alternatives(list, choice)
	}
	return list
}

// memberOf returns the schema of an object's member, or nil.
func memberOf(s *jsonschema.Schema, name string) *jsonschema.Schema {
	if property := s.Properties[name]; property != nil || len(s.PatternProperties) > 0 {
		return property
	}
	others, _ := s.AdditionalProperties.(*jsonschema.Schema)
	return others
}
