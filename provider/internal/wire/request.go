package wire

import (
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/model"
)

// Arguments returns a call's arguments as a JSON object, which is empty if the
// model wrote anything else. Servers refuse a history that holds broken ones.
func Arguments(call model.Block) json.RawMessage {
	if value := jsontext.Value(call.Arguments); value.Kind() == '{' && value.IsValid() {
		return json.RawMessage(value)
	}
	return json.RawMessage("{}")
}

// A Function is a tool in the form of Chat Completions, which Ollama shares.
type Function struct {
	Type     string     `json:"type"`
	Function model.Tool `json:"function"`
}
