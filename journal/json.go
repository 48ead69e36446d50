package journal

import (
	"cmp"
	"encoding/json"
)

// JSON is the text of a JSON value, or empty for none. It is stored as that value, like a
// [json.RawMessage], but can be compared with ==.
type JSON string

// MarshalJSON returns the text, or null if it is empty.
func (j JSON) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(j, "null")), nil }

// UnmarshalJSON keeps the text.
func (j *JSON) UnmarshalJSON(text []byte) error {
	*j = JSON(text)
	return nil
}

// JSONSchema allows any value.
func (JSON) JSONSchema() json.RawMessage { return json.RawMessage("{}") }
