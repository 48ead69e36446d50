package mcpserver

import (
	"encoding/json"
	"fmt"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// A shape is a workflow's input or output as MCP needs it: an object. Any other
// value travels as the one property of one.
type shape struct {
	schema json.RawMessage
	key    string // empty if the value is an object already
}

func shapeOf(schema json.RawMessage, key string) (shape, error) {
	var keywords map[string]json.RawMessage
	if err := jsonx.Unmarshal(schema, &keywords); err != nil || string(keywords["type"]) == `"object"` {
		return shape{schema: schema}, err
	}
	defs := keywords["$defs"] // references start from the root, so these stay there
	delete(keywords, "$defs")
	wrapped, err := jsonx.Marshal(struct {
		Type       string                                `json:"type"`
		Properties map[string]map[string]json.RawMessage `json:"properties"`
		Required   []string                              `json:"required"`
		Others     bool                                  `json:"additionalProperties"`
		Defs       json.RawMessage                       `json:"$defs,omitzero"`
	}{"object", map[string]map[string]json.RawMessage{key: keywords}, []string{key}, false, defs})
	return shape{wrapped, key}, err
}

func (s shape) wrap(value json.RawMessage) json.RawMessage {
	if s.key == "" {
		return value
	}
	return fmt.Appendf(nil, "{%q:%s}", s.key, value)
}

// unwrap returns the value in a call's arguments. The run is the one to validate it.
func (s shape) unwrap(arguments json.RawMessage) (json.RawMessage, error) {
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	}
	if s.key == "" {
		return arguments, nil
	}
	var properties map[string]json.RawMessage
	if jsonx.Unmarshal(arguments, &properties) != nil || len(properties) != 1 || properties[s.key] == nil {
		return nil, fmt.Errorf("the arguments must be an object whose one property is %q", s.key)
	}
	return properties[s.key], nil
}
