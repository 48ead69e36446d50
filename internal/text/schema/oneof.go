package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// OneOf is embedded in a struct of which exactly one field is set.
type OneOf struct{}

func (OneOf) isOneOf() {}

type union interface{ isOneOf() }

// ofUnion returns a choice between closed objects that have one required property each.
// That is the form which hosted models' strict modes take.
func (d *deriver) ofUnion(t reflect.Type) (*node, error) {
	for _, field := range reflect.VisibleFields(t) {
		isChoice := field.IsExported() && jsonx.FieldName(field) != "" && field.Tag.Get("json") != "-"
		if isChoice && field.Type.Kind() != reflect.Pointer {
			return nil, fmt.Errorf("field %s: an alternative of a OneOf must be a pointer; put what all have in a struct around it", field.Name)
		}
	}
	var all node
	if err := d.addFields(&all, t, true); err != nil {
		return nil, err
	}
	if len(all.Required) > 0 {
		return nil, fmt.Errorf("an alternative of a OneOf must be optional: tag it `json:\"%s,omitempty\"`", all.Required[0])
	}
	if len(all.Properties) == 0 {
		return nil, errors.New("a OneOf needs a field for each alternative")
	}
	n := new(node)
	for _, p := range all.Properties {
		n.AnyOf = append(n.AnyOf, &node{Type: "object", Properties: properties{p}, Required: []string{p.name}, Additional: jsontext.Value("false")})
	}
	return n, nil
}

// choose returns the one alternative of s whose required properties an object has, and the
// object without the nulls that stand for the others. If there is no one such, it changes nothing.
func (h Hints) choose(s *jsonschema.Schema, v jsontext.Value) (*jsonschema.Schema, jsontext.Value) {
	var fields object
	choices := choicesOf(s)
	if len(choices) < 2 || v.Kind() != '{' || jsonx.Unmarshal(v, &fields) != nil {
		return s, v
	}
	lacks := func(choice *jsonschema.Schema) bool {
		missing := slices.Clone(choice.Required)
		for name, value := range fields {
			if i := slices.Index(missing, h.propertyFor(choice, name)); i >= 0 && value.Kind() != 'n' {
				missing = slices.Delete(missing, i, i+1)
			}
		}
		return len(missing) > 0 || !allows(choice, '{')
	}
	fitting := slices.DeleteFunc(slices.Clone(choices), lacks)
	if len(fitting) != 1 {
		return s, v
	}
	for _, other := range choices {
		for name := range other.Properties {
			if fitting[0].Properties[name] == nil && fields[name].Kind() == 'n' {
				delete(fields, name)
			}
		}
	}
	return fitting[0], encode(fields)
}

// choicesOf returns the alternatives of a schema that is only a choice, less null.
func choicesOf(s *jsonschema.Schema) []*jsonschema.Schema {
	if s.Types != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Concat(s.AnyOf, s.OneOf), isNull)
}
