package bedrock

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/claude"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

type request struct {
	System          []block   `json:"system,omitempty"`
	Messages        []message `json:"-"`
	InferenceConfig struct {
		MaxTokens   int      `json:"maxTokens,omitempty"`
		Temperature *float64 `json:"temperature,omitempty"`
	} `json:"inferenceConfig,omitzero"`
	ToolConfig struct {
		Tools      []tool          `json:"tools"`
		ToolChoice json.RawMessage `json:"toolChoice,omitzero"`
	} `json:"toolConfig,omitzero"`
	OutputConfig struct {
		TextFormat json.RawMessage `json:"textFormat,omitzero"`
	} `json:"outputConfig,omitzero"`
	ModelFields modelFields `json:"additionalModelRequestFields,omitzero"`
}

// modelFields are passed on to the model, so each is in the terms of the model's maker.
type modelFields struct {
	Thinking     claude.Thinking `json:"thinking,omitzero"`
	OutputConfig effort          `json:"output_config,omitzero"`
	Betas        []string        `json:"anthropic_beta,omitempty"`

	Reasoning       effort          `json:"reasoning,omitzero"`
	ReasoningEffort model.Reasoning `json:"reasoning_effort,omitempty"`
}

type effort struct {
	Effort model.Reasoning `json:"effort"`
}

type tool struct {
	Spec toolSpec `json:"toolSpec"`
}

type toolSpec struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	InputSchema struct {
		JSON json.RawMessage `json:"json"`
	} `json:"inputSchema"`
}

type message = wire.Message[block]

// A block has one field set.
type block struct {
	Text       string          `json:"text,omitzero"`
	Image      *file           `json:"image,omitzero"`
	Document   *file           `json:"document,omitzero"`
	Reasoning  *reasoning      `json:"reasoningContent,omitzero"`
	ToolUse    *toolUse        `json:"toolUse,omitzero"`
	ToolResult *toolResult     `json:"toolResult,omitzero"`
	CachePoint json.RawMessage `json:"cachePoint,omitzero"`
}

// A file is an image or a document. Only a document has a name.
type file struct {
	Format string `json:"format"`
	Name   string `json:"name,omitempty"`
	Source struct {
		Bytes []byte `json:"bytes"`
	} `json:"source"`
}

type reasoning struct {
	Text     *reasoningText `json:"reasoningText,omitzero"`
	Redacted string         `json:"redactedContent,omitzero"`
}

type reasoningText struct {
	Text      string `json:"text"`
	Signature string `json:"signature,omitempty"`
}

type toolUse struct {
	ID    string          `json:"toolUseId"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

type toolResult struct {
	ID      string  `json:"toolUseId"`
	Content []block `json:"content"`
	Status  string  `json:"status,omitempty"`
}

func (a *adapter) encode(req *model.Request, history []model.Message) *request {
	settings := claude.Settings{
		MaxTokens:   a.MaxTokens(req),
		Temperature: a.Temperature(req),
		RequireTool: req.Options.RequireTool && len(req.Tools) > 0,
		Effort:      a.Effort(req),
	}
	if a.version > 0 {
		settings = a.version.Settings(&a.Server, req)
	}
	if len(req.Tools) == 0 {
		history = callsAsText(history)
	}
	numberDocuments(history)
	body := &request{System: blocks(model.TextContent(req.System)), Messages: wire.Alternate(history, a.messageBlocks)}
	body.InferenceConfig.MaxTokens = settings.MaxTokens
	body.InferenceConfig.Temperature = settings.Temperature
	switch {
	case a.version > 0:
		body.ModelFields.Thinking = settings.Thinking
		body.ModelFields.OutputConfig.Effort = settings.Effort
	case a.Quirks.NestedEffort:
		body.ModelFields.Reasoning.Effort = settings.Effort
	default:
		body.ModelFields.ReasoningEffort = settings.Effort
	}
	if a.Quirks.ToolStream && len(req.Tools) > 0 {
		body.ModelFields.Betas = []string{claude.FineGrainedStreaming}
	}
	for _, t := range req.Tools {
		spec := toolSpec{Name: t.Name, Description: t.Description}
		spec.InputSchema.JSON = t.Parameters
		body.ToolConfig.Tools = append(body.ToolConfig.Tools, tool{spec})
	}
	if settings.RequireTool {
		body.ToolConfig.ToolChoice = json.RawMessage(`{"any":{}}`)
	}
	if format := claude.Format(req.Options.Format); format != nil {
		schema := wire.Pack(string(format)) // Bedrock takes it as a string
		body.OutputConfig.TextFormat = fmt.Appendf(nil, `{"type":"json_schema","structure":{"jsonSchema":{"name":"result","schema":%s}}}`, schema)
	}
	if a.version.Caches() || a.Quirks.CacheControl {
		body.markForCache()
	}
	return body
}

// markForCache marks the system prompt and the latest messages. Nova caches unasked,
// and other models refuse a mark.
func (r *request) markForCache() {
	mark := block{CachePoint: json.RawMessage(`{"type":"default"}`)}
	if len(r.System) > 0 {
		r.System = append(r.System, mark)
	}
	for _, m := range claude.CacheEnds(r.Messages) {
		m.Content = append(m.Content, mark)
	}
}

// numberDocuments names each PDF by its place. Bedrock refuses a name that has a dot,
// or that comes twice in a request.
func numberDocuments(history []model.Message) {
	n := 0
	for _, m := range history {
		for i, b := range m.Content {
			if b.Type == model.PDF {
				n++
				m.Content[i].Name = fmt.Sprint("Document ", n)
			}
		}
	}
}

// callsAsText is for a request with no tools, in which Bedrock refuses calls and results.
func callsAsText(history []model.Message) []model.Message {
	for i, m := range history {
		for j, b := range m.Content {
			if b.Type == model.ToolCall {
				m.Content[j] = model.Block{Type: model.Text, Text: fmt.Sprintf("[Called %s with %s]", b.Name, wire.Arguments(b))}
			}
		}
		if m.Role == model.RoleTool {
			outcome := "returned"
			if m.IsError {
				outcome = "failed"
			}
			history[i] = model.Message{Role: model.RoleUser, Content: append(model.TextContent("["+m.Tool+" "+outcome+":]"), m.Content...)}
		}
	}
	return history
}

func (a *adapter) messageBlocks(m model.Message) []block {
	content := blocks(m.Content)
	if m.Role != model.RoleTool {
		return content
	}
	if len(content) == 0 {
		content = []block{{Text: "(no text)"}}
	}
	result := &toolResult{ID: m.CallID, Content: content}
	if m.IsError && (a.version > 0 || a.nova) { // the others have no such field
		result.Status = "error"
	}
	return []block{{ToolResult: result}}
}

func blocks(content model.Content) []block {
	out := make([]block, 0, len(content))
	for _, b := range content {
		switch b.Type {
		case model.Text:
			if strings.TrimSpace(b.Text) != "" { // a blank one is refused
				out = append(out, block{Text: b.Text})
			}
		case model.Image:
			picture := &file{Format: strings.TrimPrefix(b.MediaType, "image/")}
			picture.Source.Bytes = b.Data
			out = append(out, block{Image: picture})
		case model.PDF:
			document := &file{Format: "pdf", Name: b.Name}
			document.Source.Bytes = b.Data
			out = append(out, block{Document: document})
		case model.ToolCall:
			out = append(out, block{ToolUse: &toolUse{b.ID, b.Name, wire.Arguments(b)}})
		case model.Thinking:
			if seal := wire.Unpack[claude.Seal](b); seal.Redacted != "" {
				out = append(out, block{Reasoning: &reasoning{Redacted: seal.Redacted}})
			} else if seal.Signature != "" { // the models that sign nothing take no reasoning back
				out = append(out, block{Reasoning: &reasoning{Text: &reasoningText{b.Text, seal.Signature}}})
			}
		}
	}
	return out
}
