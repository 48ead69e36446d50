package otelastralis

import (
	"encoding/json"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A message and its parts have the form that the conventions give them.
type message struct {
	Role         model.Role `json:"role"`
	Parts        []part     `json:"parts"`
	FinishReason string     `json:"finish_reason,omitempty"`
}

type part struct {
	Type      string          `json:"type"`
	Content   string          `json:"content,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Response  string          `json:"response,omitempty"`
}

// promptAttributes hold what a request adds to its conversation. Earlier spans hold the rest.
func promptAttributes(prompt journal.Context) (attrs []attribute.KeyValue) {
	if prompt.System != "" {
		attrs = append(attrs, asJSON(semconv.GenAISystemInstructionsKey, []part{{Type: "text", Content: prompt.System}}))
	}
	var added []message
	for _, entry := range prompt.Messages {
		if entry.Message != nil {
			added = append(added, messageOf(*entry.Message))
		}
	}
	if added != nil {
		attrs = append(attrs, asJSON(semconv.GenAIInputMessagesKey, added))
	}
	return attrs
}

func replyAttribute(response journal.InferenceResponse) attribute.KeyValue {
	reply := messageOf(response.Message())
	reply.FinishReason = finishReason(response.Stop)
	return asJSON(semconv.GenAIOutputMessagesKey, []message{reply})
}

func messageOf(m model.Message) message {
	if m.Role == model.RoleTool {
		return message{Role: m.Role, Parts: []part{{Type: "tool_call_response", ID: m.CallID, Response: m.Content.Text()}}}
	}
	out := message{Role: m.Role}
	for _, b := range m.Content {
		switch {
		case b.Type == model.ToolCall:
			arguments := []byte(b.Arguments)
			if !json.Valid(arguments) {
				arguments = jsonx.AppendString(nil, b.Arguments)
			}
			out.Parts = append(out.Parts, part{Type: "tool_call", ID: b.ID, Name: b.Name, Arguments: arguments})
		case b.Text == "":
		case b.Type == model.Thinking:
			out.Parts = append(out.Parts, part{Type: "reasoning", Content: b.Text})
		default:
			out.Parts = append(out.Parts, part{Type: "text", Content: b.Text})
		}
	}
	return out
}

func asJSON(key attribute.Key, v any) attribute.KeyValue {
	text, _ := jsonx.Marshal(v) // plain data
	return key.String(string(text))
}
