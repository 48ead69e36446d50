// Package schema derives strict JSON Schemas from Go types, and checks values
// against them.
package schema

import (
	"bytes"
	"cmp"
	"context"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// A Schema describes the JSON values that are acceptable somewhere.
type Schema struct {
	JSON json.RawMessage
	// Object is true if every acceptable value is an object.
	Object bool
	// OneOf is true for a struct that embeds [OneOf]. Its values are objects, though the schema does not say so at its top.
	OneOf bool

	validator func() (*jsonschema.Schema, error)
	meter     *meter       // nil unless it was parsed, and has references
	of        reflect.Type // nil unless it was derived
	findings
}

var derived sync.Map // reflect.Type to *Schema

// For returns the schema of T, or says why values of T would not survive being
// stored as JSON.
func For[T any]() (*Schema, error) {
	t := reflect.TypeFor[T]()
	if s, ok := derived.Load(t); ok {
		return s.(*Schema), nil
	}
	d := deriver{recursive: map[reflect.Type]string{}, defs: map[string]*node{}}
	root, err := d.of(t)
	if err != nil {
		return nil, fmt.Errorf("type %s has no JSON schema: %w", t, err)
	}
	root.Defs = d.defs
	text, err := jsonx.Marshal(root)
	if err != nil {
		return nil, err
	}
	s := &Schema{JSON: text, Object: root.Type == "object", of: t, findings: d.findings}
	s.OneOf = has[union](t) && root.AnyOf != nil
	s.validator = sync.OnceValues(func() (*jsonschema.Schema, error) { return compile(newCompiler(), text) })
	derived.Store(t, s)
	if s.guessed || s.untyped != nil {
		unusual.Store(string(text), s)
	}
	return s, nil
}

// Parse reads a JSON Schema. It may refer only to parts of itself. One that would
// take too long to compile or to check a value against is refused.
func Parse(text []byte) (*Schema, error) {
	anchors, err := survey(text)
	if err != nil {
		return nil, err
	}
	var root struct {
		Type json.RawMessage `json:"type"`
	}
	if err := jsonx.Unmarshal(text, &root); err != nil {
		return nil, fmt.Errorf("a JSON Schema must be a JSON object: %w", err)
	}
	compiler := newCompiler()
	validator, err := compile(compiler, text)
	if err != nil {
		return nil, fmt.Errorf("invalid JSON Schema: %w", err)
	}
	s := &Schema{JSON: text, Object: string(root.Type) == `"object"`}
	s.validator = func() (*jsonschema.Schema, error) { return validator, nil }
	roots := []*jsonschema.Schema{validator}
	for _, fragment := range anchors { // a $dynamicRef can lead to these, though nothing points at them
		anchored, err := compiler.Compile(resource + fragment)
		if err != nil {
			break // it is data, such as an example
		}
		roots = append(roots, anchored)
	}
	if s.meter, err = meterFor(roots); err != nil {
		return nil, err
	}
	return s, nil
}

// ParseContext is [Parse], which can take seconds, for a caller that must stop at
// once when ctx ends. The work can't be stopped, and is left to finish unseen.
func ParseContext(ctx context.Context, text []byte) (*Schema, error) {
	var parsed *Schema
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if value := recover(); value != nil { // no caller could recover it
				err = fmt.Errorf("invalid JSON Schema: %v", value)
			}
		}()
		parsed, err = Parse(text)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return parsed, err
}

// resource is the URL under which a compiler knows the schema.
const resource = "urn:schema"

func newCompiler() *jsonschema.Compiler {
	c := jsonschema.NewCompiler()
	c.UseLoader(jsonschema.SchemeURLLoader{}) // the default reads files
	c.AssertFormat()
	return c
}

func compile(c *jsonschema.Compiler, text []byte) (*jsonschema.Schema, error) {
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	if err := c.AddResource(resource, doc); err != nil {
		return nil, err
	}
	return c.Compile(resource)
}

// Check lists each way in which data fails the schema, as "/path: problem".
func (s *Schema) Check(data []byte) []string {
	value, err := parseValue(data)
	if err != nil {
		return []string{"malformed JSON: " + strings.TrimPrefix(err.Error(), "jsontext: ")}
	}
	validator, err := s.validator()
	if err == nil {
		err = s.meter.run(len(data), func() error { return validator.Validate(value) })
	}
	if err == nil {
		return nil
	}
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return []string{err.Error()}
	}
	list := violations(invalid)
	slices.Sort(list)
	return slices.Compact(list)
}

// Decode checks data and, if it passes, stores it in v.
func (s *Schema) Decode(data []byte, v any) []string {
	if list := s.Check(data); list != nil {
		return list
	}
	return s.Store(data, v)
}

// Store is [Schema.Decode] without the check.
func (s *Schema) Store(data []byte, v any) []string {
	err := jsonx.Unmarshal(data, v)
	if _, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
		err = jsonx.Unmarshal(s.plainIntegers(data), v)
	}
	if err == nil {
		return nil
	}
	misfit, ok := errors.AsType[*jsonv2.SemanticError](err)
	if !ok {
		return []string{err.Error()}
	}
	problem := fmt.Sprintf("%s: does not fit a Go %s", cmp.Or(misfit.JSONPointer, "/"), misfit.GoType)
	if t := misfit.GoType; misfit.Err != nil && t != nil && (has[json.Unmarshaler](t) || has[encoding.TextUnmarshaler](t)) {
		problem += ": " + misfit.Err.Error() // the type's own words
	}
	return []string{problem}
}
