package openaichat

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

type request struct {
	Model               string          `json:"model"`
	Messages            []message       `json:"-"`
	Tools               []wire.Function `json:"tools,omitempty"`
	ToolChoice          string          `json:"tool_choice,omitempty"`
	ResponseFormat      json.RawMessage `json:"response_format,omitzero"`
	Temperature         *float64        `json:"temperature,omitempty"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     model.Reasoning `json:"reasoning_effort,omitempty"`
	Reasoning           struct {
		Effort model.Reasoning `json:"effort"`
	} `json:"reasoning,omitzero"`
	ThinkingSwitch jsontext.Value  `json:",embed"` //nolint:staticcheck // it does not know this option of the JSON package
	ToolStream     bool            `json:"tool_stream,omitzero"`
	CacheControl   json.RawMessage `json:"cache_control,omitzero"`
	Stream         bool            `json:"stream"`
	StreamOptions  struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
}

type message struct {
	Role string `json:"role"`
	// Content is a string, which every server takes, or []part if there are files.
	Content          any               `json:"content"`
	ToolCalls        []toolCall        `json:"tool_calls,omitempty"`
	ToolCallID       string            `json:"tool_call_id,omitempty"`
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningText    string            `json:"reasoning_text,omitempty"`
	ReasoningOpaque  string            `json:"reasoning_opaque,omitempty"`
	ReasoningDetails []reasoningDetail `json:"reasoning_details,omitempty"`
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL struct {
		URL wire.DataURL `json:"url"`
	} `json:"image_url,omitzero"`
	File struct {
		Name string       `json:"filename"`
		Data wire.DataURL `json:"file_data"`
	} `json:"file,omitzero"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

func (a *adapter) encode(req *model.Request) *request {
	body := &request{Model: a.Model, Messages: a.messages(req), Temperature: a.Temperature(req), Stream: true}
	body.StreamOptions.IncludeUsage = !a.Quirks.NoStreamOptions
	for _, t := range req.Tools {
		body.Tools = append(body.Tools, wire.Function{Type: "function", Function: t})
	}
	if req.Options.RequireTool && len(req.Tools) > 0 {
		body.ToolChoice = "required"
	}
	if req.Options.Format != nil {
		body.ResponseFormat = fmt.Appendf(nil, `{"type":"json_schema","json_schema":{"name":"result","schema":%s}}`, req.Options.Format)
	}
	if a.Quirks.MaxCompletionTokens {
		body.MaxCompletionTokens = a.MaxTokens(req)
	} else {
		body.MaxTokens = a.MaxTokens(req)
	}
	if a.Quirks.NestedEffort {
		body.Reasoning.Effort = a.Effort(req)
	} else {
		body.ReasoningEffort = a.Effort(req)
	}
	if a.Reasons {
		body.ThinkingSwitch = jsontext.Value(a.Quirks.ThinkingSwitch)
	}
	body.ToolStream = a.Quirks.ToolStream && len(req.Tools) > 0
	if a.Quirks.CacheControl {
		body.CacheControl = json.RawMessage(`{"type":"ephemeral"}`)
	}
	return body
}

func (a *adapter) messages(req *model.Request) []message {
	history := a.History(req)
	messages := make([]message, 0, len(history)+1)
	if req.System != "" {
		role := "system"
		if a.Quirks.DeveloperRole {
			role = "developer"
		}
		messages = append(messages, message{Role: role, Content: req.System})
	}
	for _, m := range history {
		switch m.Role {
		case model.RoleAssistant:
			messages = append(messages, a.assistantMessage(m.Content))
		case model.RoleTool:
			messages = append(messages, message{Role: "tool", ToolCallID: m.CallID, Content: cmp.Or(m.Content.Text(), "(no text)")})
		default:
			messages = append(messages, userMessage(m.Content))
		}
	}
	return messages
}

func userMessage(content model.Content) message {
	if len(content.Files()) == 0 {
		return message{Role: "user", Content: content.Text()}
	}
	parts := make([]part, len(content))
	for i, b := range content {
		switch b.Type {
		case model.Image:
			parts[i].Type = "image_url"
			parts[i].ImageURL.URL = wire.URLOf(b)
		case model.PDF:
			parts[i].Type = "file"
			parts[i].File.Name = wire.PDFName(b)
			parts[i].File.Data = wire.URLOf(b)
		default:
			parts[i] = part{Type: "text", Text: b.Text}
		}
	}
	return message{Role: "user", Content: parts}
}

func (a *adapter) assistantMessage(content model.Content) message {
	m := message{Role: "assistant", Content: content.Text()}
	if a.Quirks.ReasoningContent {
		m.ReasoningContent = new("")
	}
	for _, b := range content {
		switch b.Type {
		case model.ToolCall:
			call := toolCall{ID: b.ID, Type: "function", ExtraContent: b.Opaque}
			call.Function.Name, call.Function.Arguments = b.Name, string(wire.Arguments(b))
			m.ToolCalls = append(m.ToolCalls, call)
		case model.Thinking:
			m.restoreReasoning(b, content.Text())
		}
	}
	return m
}

// restoreReasoning puts thinking back in the fields that it came in. Text is what the message says.
func (m *message) restoreReasoning(b model.Block, text string) {
	kept := wire.Unpack[reasoning](b)
	m.ReasoningDetails, m.ReasoningOpaque = kept.Details, kept.Opaque
	switch kept.Field {
	case "reasoning_content":
		m.ReasoningContent = new(b.Text)
	case "reasoning":
		m.Reasoning = b.Text
	case "reasoning_text":
		m.ReasoningText = b.Text
	case "content":
		m.Content = "<think>" + b.Text + "</think>" + text
	}
}
