package wire

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// Pack encodes a value whose type always can be, such as a block's opaque data.
func Pack(v any) json.RawMessage {
	data, err := jsonx.Marshal(v)
	if err != nil {
		panic(err) // only a type can be at fault
	}
	return data
}

// Unpack returns a block's opaque data. That is zero if there is none, or if it
// was written under another protocol.
func Unpack[T any](b model.Block) (v T) {
	if b.Opaque == nil || jsonx.Unmarshal(b.Opaque, &v) != nil {
		return *new(T)
	}
	return v
}

// Merge lays the JSON object over on top of the compact object base. Objects that both
// have are merged in turn, and a null in over removes the member.
func Merge(base, over []byte) ([]byte, error) {
	var extra map[string]jsontext.Value
	if err := jsonx.Unmarshal(over, &extra); err != nil {
		return nil, err
	}
	var members []string
	for name, value := range gjson.ParseBytes(base).ForEach {
		other, replaced := extra[name.Str]
		if !replaced {
			members = append(members, name.Raw+":"+value.Raw)
		} else if value.IsObject() && other.Kind() == '{' {
			extra[name.Str], _ = Merge([]byte(value.Raw), other) // other has been decoded once already
		}
	}
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		if extra[name].Kind() != 'n' {
			members = append(members, string(jsonx.AppendString(nil, name))+":"+string(extra[name]))
		}
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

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
