package wire

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// EditSchema passes each keyword of a JSON Schema, at any depth, to edit. That
// returns the keyword and JSON value to put in its place, or no keyword to drop
// it. Order is kept, since a model writes properties in the order given.
func EditSchema(schema json.RawMessage, edit func(keyword, value string) (string, string)) json.RawMessage {
	var one, many func(gjson.Result) string
	one = func(node gjson.Result) string {
		if node.IsArray() {
			var items []string
			for _, item := range node.Array() {
				items = append(items, one(item))
			}
			return "[" + strings.Join(items, ",") + "]"
		}
		if !node.IsObject() {
			return node.Raw
		}
		var members []string
		for key, value := range node.ForEach {
			text := value.Raw
			switch key.Str {
			case "properties", "patternProperties", "$defs", "definitions":
				text = many(value)
			case "items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not":
				text = one(value)
			}
			if keyword, text := edit(key.Str, text); keyword != "" {
				members = append(members, string(jsonx.AppendString(nil, keyword))+":"+text)
			}
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	many = func(named gjson.Result) string {
		var members []string
		for name, node := range named.ForEach {
			members = append(members, name.Raw+":"+one(node))
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	return json.RawMessage(one(gjson.ParseBytes(schema)))
}
