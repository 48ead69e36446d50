package schema

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A node is a JSON Schema under construction.
type node struct {
	Ref         string           `json:"$ref,omitempty"`
	Type        string           `json:"type,omitempty"`
	AnyOf       []*node          `json:"anyOf,omitempty"`
	Description string           `json:"description,omitempty"`
	Properties  properties       `json:"properties,omitzero"`
	Required    []string         `json:"required,omitempty"`
	Additional  jsontext.Value   `json:"additionalProperties,omitzero"`
	Items       *node            `json:"items,omitempty"`
	Defs        map[string]*node `json:"$defs,omitempty"`
	keywords

	own jsontext.Value // the schema that the type gives of itself, or nil
}

// properties keeps the order of a struct's fields, which is the order in which
// a model fills them in.
type properties []property

type property struct {
	name   string
	schema *node
}

func (list properties) MarshalJSONTo(enc *jsontext.Encoder) error {
	if err := enc.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, p := range list {
		if err := enc.WriteToken(jsontext.String(p.name)); err != nil {
			return err
		}
		if err := jsonv2.MarshalEncode(enc, p.schema); err != nil {
			return err
		}
	}
	return enc.WriteToken(jsontext.EndObject)
}

// A deriver writes schemas inline, which small models follow best, and uses
// references only for types that contain themselves.
type deriver struct {
	open      []reflect.Type
	recursive map[reflect.Type]string
	defs      map[string]*node
	findings
}

// findings are what came of the types that read their own JSON.
type findings struct {
	guessed bool
	untyped []reflect.Type
}

// of returns the schema of t, or a reference to it if t is being derived further up.
func (d *deriver) of(t reflect.Type) (*node, error) {
	if t.Name() != "" && slices.Contains(d.open, t) {
		if d.recursive[t] == "" {
			name, _, _ := strings.Cut(t.Name(), "[")
			d.recursive[t] = fmt.Sprint(name, len(d.recursive)+1)
		}
		return &node{Ref: "#/$defs/" + d.recursive[t]}, nil
	}
	d.open = append(d.open, t)
	n, err := d.byKind(t)
	d.open = d.open[:len(d.open)-1]
	if name := d.recursive[t]; name != "" && err == nil {
		def := *n
		d.defs[name] = &def
	}
	return n, err
}

func (d *deriver) byKind(t reflect.Type) (*node, error) {
	zero := reflect.Zero(t)
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		n, err := d.of(t.Elem())
		return nullable(n), err
	case has[describer](t):
		return ownSchema(t)
	case t == reflect.TypeFor[time.Time]():
		return &node{Type: "string", keywords: keywords{Format: "date-time"}}, nil
	case t == reflect.TypeFor[json.Number]():
		return &node{Type: "number"}, nil
	case t == reflect.TypeFor[json.RawMessage](), t == reflect.TypeFor[jsontext.Value](), kind == reflect.Interface && t.NumMethod() == 0:
		return &node{}, nil
	case has[json.Unmarshaler](t):
		return d.ofUnmarshaler(t), nil
	case has[union](t):
		return d.ofUnion(t)
	case has[encoding.TextUnmarshaler](t), kind == reflect.String,
		kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return &node{Type: "string"}, nil
	case kind == reflect.Bool:
		return &node{Type: "boolean"}, nil
	case zero.CanInt():
		return &node{Type: "integer"}, nil
	case zero.CanUint():
		return &node{Type: "integer", keywords: keywords{Minimum: jsontext.Value("0")}}, nil
	case zero.CanFloat():
		return &node{Type: "number"}, nil
	case kind == reflect.Slice, kind == reflect.Array:
		items, err := d.of(t.Elem())
		n := &node{Type: "array", Items: items}
		if kind == reflect.Array {
			n.MinItems, n.MaxItems = new(t.Len()), new(t.Len())
		}
		return n, err
	case kind == reflect.Map:
		return d.ofMap(t)
	case kind == reflect.Struct:
		n := &node{Type: "object", Properties: properties{}, Additional: jsontext.Value("false")}
		return n, d.addFields(n, t, true)
	}
	return nil, fmt.Errorf("a %s cannot be stored as JSON", t)
}

func (d *deriver) ofMap(t reflect.Type) (*node, error) {
	if key, err := d.of(t.Key()); err != nil || key.Type != "string" && key.Type != "integer" {
		return nil, fmt.Errorf("the keys of a %s are neither strings nor integers", t)
	}
	values, err := d.of(t.Elem())
	if err != nil {
		return nil, err
	}
	text, err := values.MarshalJSON()
	return &node{Type: "object", Additional: text}, err
}

// addFields adds the fields of struct t, and of those it embeds, to n. Present is
// false under an embedded pointer, whose fields may all be missing.
func (d *deriver) addFields(n *node, t reflect.Type, present bool) error {
	for field := range t.Fields() {
		if err := d.addField(n, field, present); err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
	}
	return nil
}

func (d *deriver) addField(n *node, field reflect.StructField, present bool) error {
	options := strings.Split(field.Tag.Get("json"), ",")
	name, t := options[0], field.Type
	embedded := field.Anonymous && name == ""
	switch {
	case field.Tag.Get("json") == "-" || field.Name == "_":
		return nil
	case embedded && t.Kind() == reflect.Struct:
		return d.addFields(n, t, present)
	case !field.IsExported():
		return fmt.Errorf("it is not exported, so its value would be lost; export it, or tag it `json:%q`", "-")
	case embedded && t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct && !slices.Contains(d.open, t.Elem()):
		return d.addFields(n, t.Elem(), false)
	case name == "":
		name = field.Name
	}
	if slices.ContainsFunc(n.Properties, func(p property) bool { return p.name == name }) {
		return fmt.Errorf("another field is also called %q in JSON; rename one", name)
	}
	optional := isOptional(field)
	if optional && t.Kind() == reflect.Pointer {
		t = t.Elem() // nil is left out, so null never appears
	}
	schema, err := d.of(t)
	if err != nil {
		return err
	}
	if value := schema.nonNull(); slices.Contains(options[1:], "string") && value.Type != "object" && value.Type != "array" {
		*value = node{Type: "string"}
	}
	required, err := applyTags(schema, field.Tag)
	if required || present && !optional {
		n.Required = append(n.Required, name)
	}
	n.Properties = append(n.Properties, property{name, schema})
	return err
}

func isOptional(field reflect.StructField) bool {
	options := strings.Split(field.Tag.Get("json"), ",")[1:]
	return slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero")
}

func nullable(n *node) *node { return &node{AnyOf: []*node{n, {Type: "null"}}} }

func (n *node) nonNull() *node {
	for len(n.AnyOf) == 2 && n.AnyOf[1].Type == "null" {
		n = n.AnyOf[0]
	}
	return n
}

// has reports whether t, or a pointer to it, implements the interface.
func has[Interface any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Interface]())
}
