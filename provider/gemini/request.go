package gemini

import (
	"encoding/json"
	"strings"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// unsigned is what Google has a call say, in place of a signature, when another model made it.
const unsigned = "skip_thought_signature_validator"

// maxBudget is the most tokens of thinking that every Gemini 2.5 takes.
const maxBudget = 24_576

type request struct {
	SystemInstruction *message         `json:"systemInstruction,omitzero"`
	Contents          []message        `json:"-"`
	Tools             []tool           `json:"tools,omitempty"`
	ToolConfig        json.RawMessage  `json:"toolConfig,omitzero"`
	GenerationConfig  generationConfig `json:"generationConfig,omitzero"`
}

type generationConfig struct {
	Temperature        *float64        `json:"temperature,omitempty"`
	MaxOutputTokens    int             `json:"maxOutputTokens,omitempty"`
	ResponseMIMEType   string          `json:"responseMimeType,omitempty"`
	ResponseJSONSchema json.RawMessage `json:"responseJsonSchema,omitempty"`
	ThinkingConfig     thinkingConfig  `json:"thinkingConfig,omitzero"`
}

type thinkingConfig struct {
	IncludeThoughts bool   `json:"includeThoughts"`
	ThinkingLevel   string `json:"thinkingLevel,omitempty"`
	ThinkingBudget  int    `json:"thinkingBudget,omitempty"`
}

type tool struct {
	FunctionDeclarations []declaration `json:"functionDeclarations"`
}

type declaration struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parametersJsonSchema"`
}

type message struct {
	Role  string `json:"role"`
	Parts []part `json:"parts"`
}

type part struct {
	Text             *string           `json:"text,omitzero"`
	Thought          bool              `json:"thought,omitzero"`
	InlineData       *blob             `json:"inlineData,omitzero"`
	FunctionCall     *functionCall     `json:"functionCall,omitzero"`
	FunctionResponse *functionResponse `json:"functionResponse,omitzero"`
	ThoughtSignature string            `json:"thoughtSignature,omitzero"`
}

type blob struct {
	MIMEType string `json:"mimeType"`
	Data     []byte `json:"data"`
}

type functionCall struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitzero"`
}

type functionResponse struct {
	ID       string `json:"id,omitempty"`
	Name     string `json:"name"`
	Response struct {
		Output *string `json:"output,omitzero"`
		Error  *string `json:"error,omitzero"`
	} `json:"response"`
	Parts []part `json:"parts,omitempty"`
}

// opaque is a block's opaque data.
type opaque struct {
	Signature string `json:"signature,omitempty"`
	// ID is the server's own for a call, which may be absent or repeated.
	ID string `json:"id,omitempty"`
}

func (a *adapter) encode(req *model.Request) *request {
	body := &request{
		Contents:         a.messages(a.History(req)),
		GenerationConfig: generationConfig{Temperature: a.Temperature(req), MaxOutputTokens: a.MaxTokens(req), ThinkingConfig: a.thinking(req)},
	}
	if req.System != "" {
		body.SystemInstruction = &message{"user", []part{{Text: &req.System}}}
	}
	if len(req.Tools) > 0 {
		var declarations []declaration
		for _, t := range req.Tools {
			declarations = append(declarations, declaration{t.Name, t.Description, withoutConst(t.Parameters)})
		}
		body.Tools = []tool{{declarations}}
		if req.Options.RequireTool {
			body.ToolConfig = json.RawMessage(`{"functionCallingConfig":{"mode":"ANY"}}`)
		}
	}
	if req.Options.Format != nil {
		body.GenerationConfig.ResponseMIMEType = "application/json"
		body.GenerationConfig.ResponseJSONSchema = withoutConst(req.Options.Format)
	}
	return body
}

// withoutConst respells the one keyword that Gemini ignores.
func withoutConst(schema json.RawMessage) json.RawMessage {
	return wire.EditSchema(schema, func(keyword, value string) (string, string) {
		if keyword == "const" {
			return "enum", "[" + value + "]"
		}
		return keyword, value
	})
}

func (a *adapter) thinking(req *model.Request) thinkingConfig {
	config := thinkingConfig{IncludeThoughts: a.Reasons}
	switch level := a.Reasoning(req); {
	case level == "" || !a.Reasons:
	case a.Quirks.ThinkingLevels:
		config.ThinkingLevel = strings.ToUpper(string(a.Effort(req, model.ReasoningLow, model.ReasoningHigh)))
	default:
		config.ThinkingBudget = min(wire.ThinkingBudget(level), maxBudget)
	}
	return config
}

// messages encodes a history. The results of one reply's calls share a message.
func (a *adapter) messages(history []model.Message) []message {
	if !a.modern { // older models take no file inside a result
		history = wire.FilesAfterResults(history)
	}
	messages := make([]message, 0, len(history))
	calls := map[string]*functionCall{}
	for i, m := range history {
		switch {
		case m.Role == model.RoleAssistant:
			messages = append(messages, message{"model", a.parts(m.Content, calls)})
		case m.Role == model.RoleTool:
			if i == 0 || history[i-1].Role != model.RoleTool {
				messages = append(messages, message{Role: "user"})
			}
			result := response(m, calls[m.CallID])
			if a.modern {
				result.Parts = a.parts(m.Content.Files(), nil)
			}
			last := &messages[len(messages)-1]
			last.Parts = append(last.Parts, part{FunctionResponse: result})
		case len(m.Content) > 0:
			messages = append(messages, message{"user", a.parts(m.Content, nil)})
		}
	}
	return messages
}

// parts encodes content, and notes each of its calls in calls.
func (a *adapter) parts(content model.Content, calls map[string]*functionCall) []part {
	parts := make([]part, len(content))
	firstCall := true
	for i, b := range content {
		k := wire.Unpack[opaque](b)
		p := part{ThoughtSignature: k.Signature}
		switch b.Type {
		case model.Image, model.PDF:
			p.InlineData = &blob{b.MediaType, b.Data}
		case model.ToolCall:
			p.FunctionCall = &functionCall{ID: k.ID, Name: b.Name, Args: wire.Arguments(b)}
			if a.modern && firstCall && k.Signature == "" {
				p.ThoughtSignature = unsigned
			}
			calls[b.ID] = p.FunctionCall
			firstCall = false
		default:
			p.Text = &content[i].Text
			p.Thought = b.Type == model.Thinking
		}
		parts[i] = p
	}
	return parts
}

// response encodes a tool's result, under the server's own id for the call, which may be nil.
func response(m model.Message, call *functionCall) *functionResponse {
	r := &functionResponse{Name: m.Tool}
	if call != nil {
		r.ID, r.Name = call.ID, call.Name
	}
	if m.IsError {
		r.Response.Error = new(m.Content.Text())
	} else {
		r.Response.Output = new(m.Content.Text())
	}
	return r
}
