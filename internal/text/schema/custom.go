package schema

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// This file finds the schema of a type whose fields do not show it.

// A describer is a type that gives its own schema.
type describer interface{ JSONSchema() json.RawMessage }

// ownSchema returns the schema that a [describer] gives.
func ownSchema(t reflect.Type) (n *node, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%s.JSONSchema panics on the zero value: %v", t, value)
		}
	}()
	text := jsontext.Value(slices.Clone(reflect.New(t).Interface().(describer).JSONSchema()))
	parsed, err := Parse(text)
	if err == nil && parsed.meter != nil {
		err = errors.New("it has a $ref, which would not hold inside another schema; write that part in its place")
	}
	if err == nil {
		err = text.Compact()
	}
	if err != nil {
		return nil, fmt.Errorf("%s.JSONSchema: %w", t, err)
	}
	return &node{Type: gjson.GetBytes(text, "type").Str, own: text}, nil
}

// MarshalJSON writes a node, and then what its type's own schema says beyond that.
func (n *node) MarshalJSON() ([]byte, error) {
	type plain node
	text, err := jsonx.Marshal((*plain)(n))
	if err != nil || n.own == nil {
		return text, err
	}
	set := gjson.ParseBytes(text).Map()
	text = bytes.TrimSuffix(text, []byte("}"))
	for keyword, value := range gjson.ParseBytes(n.own).ForEach {
		if set[keyword.Str].Exists() {
			continue
		}
		if len(text) > 1 {
			text = append(text, ',')
		}
		text = append(text, keyword.Raw+":"+value.Raw...)
	}
	return append(text, '}'), nil
}

// decimalPattern has no backslash, so that a server can make a grammar of it.
const decimalPattern = "^-?[0-9]+([.][0-9]+)?([eE][-+]?[0-9]{1,3})?$"

// ofUnmarshaler returns the schema of a type that reads its own JSON. One that also reads
// text is a scalar, which shows its kind when it is tried. Nothing is known of any other.
func (d *deriver) ofUnmarshaler(t reflect.Type) *node {
	n := scalar(t)
	if n == nil {
		d.untyped = append(d.untyped, t)
		return &node{}
	}
	d.guessed = true
	return n
}

func scalar(t reflect.Type) (n *node) {
	if t == reflect.TypeFor[big.Int]() {
		return &node{Type: "integer"}
	}
	if !has[encoding.TextUnmarshaler](t) {
		return nil
	}
	defer func() { _ = recover() }() // then nothing is known of it
	takes := func(text string) bool { return jsonx.Unmarshal([]byte(text), reflect.New(t).Interface()) == nil }
	zero, _ := jsonx.Marshal(reflect.New(t).Interface()) // after an error it is of no kind
	written := jsontext.Value(zero).Kind()
	if takes(`"1.5"`) && takes(`1.5`) && !takes(`"x"`) {
		// The string comes first, since some servers pass a number through a float.
		n = &node{AnyOf: []*node{{Type: "string", keywords: keywords{Pattern: decimalPattern}}, {Type: "number"}}}
	}
	switch {
	case n != nil && written == 'n':
		return nullable(n)
	case n == nil && written == '"':
		return &node{Type: "string"}
	}
	return n
}

// unusual holds, by their text, the derived schemas with a part that is guessed or untyped.
var unusual sync.Map

func unusualOf(text []byte) *Schema {
	if s, ok := unusual.Load(string(text)); ok {
		return s.(*Schema)
	}
	return new(Schema)
}

// Untyped returns the types for which a derived schema allows any value, since they read
// their own JSON and do not say what they take.
func Untyped(text []byte) []reflect.Type { return unusualOf(text).untyped }

// IsGuessed reports whether a derived schema has a part that earlier releases left untyped.
func IsGuessed(text []byte) bool { return unusualOf(text).guessed }

// Refines reports whether a schema is an earlier one, apart from where that was untyped.
func Refines(text, earlier []byte) bool {
	return refines(gjson.ParseBytes(text), gjson.ParseBytes(earlier))
}

func refines(now, was gjson.Result) bool {
	switch {
	case was.IsArray():
		return slices.EqualFunc(now.Array(), was.Array(), refines)
	case !was.IsObject():
		return now.Raw == was.Raw
	}
	is, had := now.Map(), was.Map()
	untyped := true
	same := len(is) == len(had)
	for key, value := range had {
		untyped = untyped && (key == "description" || key == "title") && value.Type == gjson.String
		same = same && refines(is[key], value)
	}
	return same || untyped && (is["type"].Type == gjson.String || is["anyOf"].IsArray())
}
