package schema

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// keywords are the parts of a schema that a field's tag can set.
type keywords struct {
	Title            string           `json:"title,omitempty"`
	Enum             []jsontext.Value `json:"enum,omitempty"`
	Examples         []jsontext.Value `json:"examples,omitempty"`
	Format           string           `json:"format,omitempty"`
	Pattern          string           `json:"pattern,omitempty"`
	MinLength        *int             `json:"minLength,omitempty"`
	MaxLength        *int             `json:"maxLength,omitempty"`
	Minimum          jsontext.Value   `json:"minimum,omitzero"`
	Maximum          jsontext.Value   `json:"maximum,omitzero"`
	ExclusiveMinimum jsontext.Value   `json:"exclusiveMinimum,omitzero"`
	ExclusiveMaximum jsontext.Value   `json:"exclusiveMaximum,omitzero"`
	MultipleOf       jsontext.Value   `json:"multipleOf,omitzero"`
	MinItems         *int             `json:"minItems,omitempty"`
	MaxItems         *int             `json:"maxItems,omitempty"`
	UniqueItems      bool             `json:"uniqueItems,omitzero"`
}

// applyTags sets what a field's tags ask for. One that cannot take effect is
// an error, since a constraint that is dropped lets wrong values through.
func applyTags(n *node, tag reflect.StructTag) (required bool, err error) {
	n.Description = tag.Get("jsonschema_description")
	for item := range strings.SplitSeq(strings.ReplaceAll(tag.Get("jsonschema"), `\,`, "\x00"), ",") {
		item = strings.ReplaceAll(item, "\x00", ",")
		switch key, value, _ := strings.Cut(item, "="); key {
		case "":
		case "required":
			required = true
		case "nullable":
			inner := *n
			*n = *nullable(&inner)
		case "description":
			n.Description = value
		case "title":
			n.Title = value
		default:
			if err := n.nonNull().constrain(key, value); err != nil {
				return false, fmt.Errorf("jsonschema tag %q: %w", item, err)
			}
		}
	}
	return required, nil
}

func (n *node) constrain(key, value string) (err error) {
	number := n.Type == "integer" || n.Type == "number"
	bounds := map[string]*jsontext.Value{
		"minimum": &n.Minimum, "maximum": &n.Maximum, "multipleOf": &n.MultipleOf,
		"exclusiveMinimum": &n.ExclusiveMinimum, "exclusiveMaximum": &n.ExclusiveMaximum,
	}
	lists := map[string]*[]jsontext.Value{"enum": &n.Enum, "example": &n.Examples}
	counts := map[string]map[string]**int{
		"string": {"minLength": &n.MinLength, "maxLength": &n.MaxLength},
		"array":  {"minItems": &n.MinItems, "maxItems": &n.MaxItems},
	}[n.Type]
	switch {
	case n.AnyOf != nil, n.own != nil && n.Type == "array" && counts[key] == nil:
		return errors.New("this type takes no such keyword; check the value in a method Validate() error")
	case counts[key] != nil:
		count, err := strconv.ParseUint(value, 10, 31)
		if err != nil {
			return errors.New("want a whole number")
		}
		*counts[key] = new(int(count))
	case n.Type == "array" && key == "uniqueItems":
		n.UniqueItems = value != "false"
	case n.Type == "array":
		return n.Items.nonNull().constrain(key, value)
	case number && bounds[key] != nil:
		*bounds[key], err = n.literal(value)
	case (number || n.Type == "string") && lists[key] != nil:
		literal, err := n.literal(value)
		*lists[key] = append(*lists[key], literal)
		return err
	case n.Type == "string" && key == "format":
		n.Format = value
	case n.Type == "string" && key == "pattern":
		n.Pattern = value
		_, err = regexp.Compile(value)
	default:
		return errors.New(`not a keyword for this type; list values as enum=a,enum=b and write a comma as \\,`)
	}
	return err
}

// literal reads a value of n's type.
func (n *node) literal(text string) (jsontext.Value, error) {
	if n.Type == "string" {
		return jsontext.AppendQuote(nil, text)
	}
	if value := jsontext.Value(text); value.IsValid() && value.Kind() == '0' {
		return value, nil
	}
	return nil, errors.New("want a number")
}
