package openairesponses

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// The protocol's own bounds.
const (
	minOutputTokens = 16
	maxCacheKey     = 64
)

type request struct {
	Model        string          `json:"model"`
	Instructions string          `json:"instructions,omitempty"`
	Input        []item          `json:"-"`
	Tools        []tool          `json:"tools,omitempty"`
	ToolChoice   string          `json:"tool_choice,omitempty"`
	Text         json.RawMessage `json:"text,omitzero"`
	Reasoning    struct {
		Effort  model.Reasoning `json:"effort,omitempty"`
		Summary string          `json:"summary,omitempty"`
	} `json:"reasoning,omitzero"`
	Include         []string `json:"include,omitempty"`
	Temperature     *float64 `json:"temperature,omitempty"`
	MaxOutputTokens int      `json:"max_output_tokens,omitempty"`
	PromptCacheKey  string   `json:"prompt_cache_key,omitempty"`
	Store           bool     `json:"store"`
	Stream          bool     `json:"stream"`
}

// A tool is a function, or a namespace of them.
type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Strict      *bool           `json:"strict,omitempty"`
	Tools       []tool          `json:"tools,omitempty"`
}

// An item is one entry of a request's input or a reply's output. Its type
// decides which fields are set.
type item struct {
	Type    string `json:"type"`
	ID      string `json:"id,omitempty"`
	Status  string `json:"status,omitempty"`
	Role    string `json:"role,omitempty"`
	Phase   string `json:"phase,omitempty"`
	Content []part `json:"content,omitempty"`

	Summary          []part `json:"summary,omitzero"`
	EncryptedContent string `json:"encrypted_content,omitempty"`

	CallID    string `json:"call_id,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	// Output is a string, which every server takes, or []part if there are files.
	Output any `json:"output,omitempty"`
}

type part struct {
	Type        string       `json:"type"`
	Text        *string      `json:"text,omitzero"`
	Annotations []struct{}   `json:"annotations,omitzero"`
	Refusal     string       `json:"refusal,omitempty"`
	ImageURL    wire.DataURL `json:"image_url,omitzero"`
	Detail      string       `json:"detail,omitempty"`
	FileName    string       `json:"filename,omitempty"`
	FileData    wire.DataURL `json:"file_data,omitzero"`
}

func (a *adapter) encode(req *model.Request) *request {
	body := &request{
		Model:          a.Model,
		Instructions:   req.System,
		Input:          input(a.History(req)),
		Temperature:    a.Temperature(req),
		PromptCacheKey: req.Origin.RunID[:min(len(req.Origin.RunID), maxCacheKey)],
		Stream:         true,
	}
	for _, t := range req.Tools {
		// Left unsaid, strict is on, and the model invents values for optional arguments.
		body.Tools = append(body.Tools, tool{Type: "function", Name: t.Name, Description: t.Description, Parameters: t.Parameters, Strict: new(false)})
	}
	if req.Options.RequireTool && len(req.Tools) > 0 {
		body.ToolChoice = "required"
	}
	if req.Options.Format != nil {
		body.Text = fmt.Appendf(nil, `{"format":{"type":"json_schema","name":"result","schema":%s,"strict":false}}`, req.Options.Format)
	}
	if limit := a.MaxTokens(req); limit > 0 {
		body.MaxOutputTokens = max(limit, minOutputTokens)
	}
	body.Reasoning.Effort = a.Effort(req)
	// Without a summary, the stream is silent for as long as the model thinks.
	if (a.Reasons || body.Reasoning.Effort != "") && !a.KnownQuirks().NoReasoningSummary {
		body.Reasoning.Summary = "auto"
	}
	if a.Reasons {
		body.Include = []string{"reasoning.encrypted_content"}
	}
	if a.Quirks.ChatGPTPlan {
		body.fitPlan()
	}
	return body
}

func input(history []model.Message) []item {
	items := make([]item, 0, len(history))
	for _, m := range history {
		switch {
		case m.Role == model.RoleAssistant:
			items = appendAssistant(items, m.Content)
		case m.Role == model.RoleTool:
			result := item{Type: "function_call_output", CallID: m.CallID, Output: cmp.Or(m.Content.Text(), "(no text)")}
			if len(m.Content.Files()) > 0 {
				result.Output = inputParts(m.Content)
			}
			items = append(items, result)
		case len(m.Content) > 0:
			items = append(items, item{Type: "message", Role: "user", Content: inputParts(m.Content)})
		}
	}
	return items
}

func inputParts(content model.Content) []part {
	parts := make([]part, len(content))
	for i, b := range content {
		switch b.Type {
		case model.Image:
			parts[i] = part{Type: "input_image", ImageURL: wire.URLOf(b), Detail: "auto"}
		case model.PDF:
			parts[i] = part{Type: "input_file", FileName: wire.PDFName(b), FileData: wire.URLOf(b)}
		default:
			parts[i] = part{Type: "input_text", Text: &content[i].Text}
		}
	}
	return parts
}

// appendAssistant restores the items that the blocks came from.
func appendAssistant(items []item, content model.Content) []item {
	reasoned := false
	for i, b := range content {
		it := wire.Unpack[item](b)
		switch b.Type {
		case model.Thinking:
			if it.Type != "reasoning" {
				continue
			}
			reasoned = true
		case model.ToolCall:
			it.Type = "function_call"
			it.CallID = b.ID
			if it.Name != planNamespace+"."+b.Name { // the name that the model wrote may be one that is refused
				it.Name = b.Name
			}
			it.Arguments = string(wire.Arguments(b))
		default:
			it.Type, it.Role = "message", "assistant"
			it.Content = []part{{Type: "output_text", Text: &content[i].Text, Annotations: []struct{}{}}}
		}
		if !reasoned {
			it.ID = "" // by its id the server would miss the reasoning that it once followed
		}
		items = append(items, it)
	}
	return items
}
