package claude

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The most optional properties, and schemas with a choice of types, that a format may have.
// Anthropic states a limit of 24 optional ones, but may find a schema too complex from 11.
const (
	maxOptional = 10
	maxUnions   = 16
)

// Format returns a schema in the subset that a response format takes, less the keywords
// that are refused there. It returns nil if there is no schema, or if the subset cannot
// hold it: it has a map, a value of any type, a reference or too many choices.
//
// Nothing rests on the format alone. A step puts the whole schema in its prompt, and
// validates the reply against it.
func Format(schema json.RawMessage) json.RawMessage {
	var f formatter
	text := f.schema(gjson.ParseBytes(schema))
	if f.unfit || f.optional > maxOptional || f.unions > maxUnions {
		return nil
	}
	return json.RawMessage(text)
}

// A formatter rewrites a schema, and notes what it meets on the way.
type formatter struct {
	unfit            bool
	optional, unions int
}

// schema returns one schema's JSON. Order is kept, since a model writes properties in the order given.
func (f *formatter) schema(node gjson.Result) string {
	if !fits(node) {
		f.unfit = true
		return ""
	}
	if node.Get("type").IsArray() {
		f.unions++
	}
	var members []string
	for keyword, value := range node.ForEach {
		switch keyword.Str {
		case "properties":
			members = append(members, `"properties":`+f.properties(value, node.Get("required").Array()))
		case "items":
			members = append(members, `"items":`+f.schema(value))
		case "anyOf", "oneOf":
			members = append(members, `"anyOf":`+f.choices(value))
		default:
			if isKept(keyword.Str, value) {
				members = append(members, keyword.Raw+":"+value.Raw)
			}
		}
	}
	if hasType(node, "object") {
		members = append(members, `"additionalProperties":false`)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (f *formatter) properties(named gjson.Result, required []gjson.Result) string {
	var members []string
	for name, node := range named.ForEach {
		if !contains(required, name.Str) {
			f.optional++
		}
		members = append(members, name.Raw+":"+f.schema(node))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (f *formatter) choices(list gjson.Result) string {
	f.unions++
	var choices []string
	for _, node := range list.Array() {
		choices = append(choices, f.schema(node))
	}
	return "[" + strings.Join(choices, ",") + "]"
}

// fits reports whether the subset can hold a schema, leaving aside the schemas inside it.
func fits(node gjson.Result) bool {
	has := func(keyword string) bool { return node.Get(gjson.Escape(keyword)).Exists() }
	values := slices.Concat(node.Get("enum").Array(), []gjson.Result{node.Get("const")})
	isComplex := func(value gjson.Result) bool { return value.Type == gjson.JSON }
	switch {
	case has("$ref"), has("allOf"), has("patternProperties"), has("prefixItems"), slices.ContainsFunc(values, isComplex):
		return false
	case has("anyOf") || has("oneOf"):
		return has("anyOf") != has("oneOf") && !has("type") && !has("properties")
	case hasType(node, "object"):
		return isClosed(node)
	case hasType(node, "array"):
		return has("items")
	}
	return has("type") || has("enum") || has("const")
}

// isClosed reports whether an object can do without keys that it does not list.
func isClosed(object gjson.Result) bool {
	if others := object.Get("additionalProperties"); others.Exists() {
		return others.Type == gjson.False
	}
	return len(object.Get("properties").Map()) > 0
}

// isKept reports whether the subset has a keyword that holds no schema, with this value.
func isKept(keyword string, value gjson.Result) bool {
	switch keyword {
	case "type", "description", "title", "enum", "const", "required":
		return true
	case "minItems":
		return value.Num <= 1
	case "format":
		return slices.Contains([]string{"date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"}, value.Str)
	}
	return false
}

func hasType(node gjson.Result, name string) bool { return contains(node.Get("type").Array(), name) }

func contains(list []gjson.Result, text string) bool {
	return slices.ContainsFunc(list, func(item gjson.Result) bool { return item.Str == text })
}
