package anthropic

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/claude"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

type request struct {
	Model        string          `json:"model"`
	MaxTokens    int             `json:"max_tokens"`
	System       []block         `json:"system,omitempty"`
	Messages     []message       `json:"-"`
	Tools        []tool          `json:"tools,omitempty"`
	ToolChoice   json.RawMessage `json:"tool_choice,omitzero"`
	Temperature  *float64        `json:"temperature,omitempty"`
	Thinking     claude.Thinking `json:"thinking,omitzero"`
	OutputConfig outputConfig    `json:"output_config,omitzero"`
	Stream       bool            `json:"stream"`
}

type outputConfig struct {
	Effort model.Reasoning `json:"effort,omitempty"`
	Format json.RawMessage `json:"format,omitzero"`
}

type tool struct {
	Name                string          `json:"name"`
	Description         string          `json:"description,omitempty"`
	InputSchema         json.RawMessage `json:"input_schema"`
	EagerInputStreaming bool            `json:"eager_input_streaming,omitzero"`
}

type message = wire.Message[block]

// A block's type decides which fields are set.
type block struct {
	Type   string  `json:"type"`
	Text   string  `json:"text,omitzero"`
	Source *source `json:"source,omitzero"`

	// Thinking and Signature are required even when empty.
	Thinking  *string `json:"thinking,omitzero"`
	Signature *string `json:"signature,omitzero"`
	Data      string  `json:"data,omitzero"`

	ID    string          `json:"id,omitzero"`
	Name  string          `json:"name,omitzero"`
	Input json.RawMessage `json:"input,omitzero"`

	ToolUseID string  `json:"tool_use_id,omitzero"`
	Content   []block `json:"content,omitempty"`
	IsError   bool    `json:"is_error,omitzero"`

	CacheControl json.RawMessage `json:"cache_control,omitzero"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func (a *adapter) encode(req *model.Request, history []model.Message) *request {
	settings := a.version.Settings(&a.Server, req)
	body := &request{
		Model:        a.Model,
		MaxTokens:    settings.MaxTokens,
		System:       blocks(model.TextContent(req.System)),
		Messages:     wire.Alternate(history, messageBlocks),
		Temperature:  settings.Temperature,
		Thinking:     settings.Thinking,
		OutputConfig: outputConfig{Effort: settings.Effort},
		Stream:       true,
	}
	for _, t := range req.Tools {
		body.Tools = append(body.Tools, tool{t.Name, t.Description, t.Parameters, a.Quirks.ToolStream})
	}
	if settings.RequireTool {
		body.ToolChoice = json.RawMessage(`{"type":"any"}`)
	}
	if schema := claude.Format(req.Options.Format); schema != nil {
		body.OutputConfig.Format = fmt.Appendf(nil, `{"type":"json_schema","schema":%s}`, schema)
	}
	body.markForCache()
	return body
}

// markForCache marks the system prompt, which other conversations share, and the latest messages.
func (r *request) markForCache() {
	mark := func(content []block) {
		if len(content) > 0 {
			content[len(content)-1].CacheControl = json.RawMessage(`{"type":"ephemeral"}`)
		}
	}
	mark(r.System)
	for _, m := range claude.CacheEnds(r.Messages) {
		mark(m.Content)
	}
}

func messageBlocks(m model.Message) []block {
	if m.Role == model.RoleTool {
		return []block{{Type: "tool_result", ToolUseID: m.CallID, Content: blocks(m.Content), IsError: m.IsError}}
	}
	return blocks(m.Content)
}

func blocks(content model.Content) []block {
	out := make([]block, 0, len(content))
	for i, b := range content {
		switch b.Type {
		case model.Text:
			if strings.TrimSpace(b.Text) != "" { // a blank one is refused
				out = append(out, block{Type: "text", Text: b.Text})
			}
		case model.Image:
			out = append(out, block{Type: "image", Source: &source{"base64", b.MediaType, b.Data}})
		case model.PDF:
			out = append(out, block{Type: "document", Source: &source{"base64", b.MediaType, b.Data}})
		case model.ToolCall:
			out = append(out, block{Type: "tool_use", ID: b.ID, Name: b.Name, Input: wire.Arguments(b)})
		case model.Thinking:
			if b.Opaque == nil { // it was lifted out of the text, and the server has no record of it
				continue
			}
			if seal := wire.Unpack[claude.Seal](b); seal.Redacted != "" {
				out = append(out, block{Type: "redacted_thinking", Data: seal.Redacted})
			} else {
				out = append(out, block{Type: "thinking", Thinking: &content[i].Text, Signature: &seal.Signature})
			}
		}
	}
	return out
}
