package gemini

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// unsigned is what Google has a call say, in place of a signature, when another model made it.
const unsigned = "skip_thought_signature_validator"

type request struct {
	SystemInstruction *turn  `json:"systemInstruction,omitzero"`
	Contents          []turn `json:"-"`
	Tools             []tool `json:"tools,omitempty"`
	ToolConfig        struct {
		FunctionCallingConfig struct {
			Mode string `json:"mode"`
		} `json:"functionCallingConfig"`
	} `json:"toolConfig,omitzero"`
	GenerationConfig generationConfig `json:"generationConfig,omitzero"`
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

type turn struct {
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

// kept is a block's opaque data.
type kept struct {
	Signature string `json:"signature,omitempty"`
	// ID is the server's own for a call, which may be absent or repeated.
	ID string `json:"id,omitempty"`
}

func (a *adapter) encode(req *model.Request) *request {
	body := &request{
		Contents:         a.turns(a.History(req)),
		GenerationConfig: generationConfig{Temperature: a.Temperature(req), MaxOutputTokens: a.MaxTokens(req), ThinkingConfig: a.thinking(req)},
	}
	if req.System != "" {
		body.SystemInstruction = &turn{"user", []part{{Text: &req.System}}}
	}
	if len(req.Tools) > 0 {
		var declarations []declaration
		for _, t := range req.Tools {
			declarations = append(declarations, declaration{t.Name, t.Description, withoutConst(t.Parameters)})
		}
		body.Tools = []tool{{declarations}}
		if req.Options.RequireTool {
			body.ToolConfig.FunctionCallingConfig.Mode = "ANY"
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
	config := thinkingConfig{IncludeThoughts: a.Reasons || a.modern}
	switch level := req.Options.Reasoning; {
	case level == "" || !config.IncludeThoughts:
	case a.modern:
		config.ThinkingLevel = strings.ToUpper(string(a.EffortOr(req, model.ReasoningLow, model.ReasoningHigh)))
	default:
		// Each level doubles the budget, up to the most that every Gemini 2.5 takes.
		config.ThinkingBudget = min(1024<<max(slices.Index(model.ReasoningLevels(), level), 0), 24_576)
	}
	return config
}

func (a *adapter) turns(history []model.Message) []turn {
	turns := make([]turn, 0, len(history))
	calls := map[string]*functionCall{}
	var images model.Content // older models take none inside a result, so these follow the results
	for i, m := range history {
		switch m.Role {
		case model.RoleAssistant:
			turns = append(turns, turn{"model", a.parts(m.Content, calls)})
		case model.RoleTool:
			if i == 0 || history[i-1].Role != model.RoleTool {
				turns = append(turns, turn{Role: "user"})
			}
			result := response(m, calls[m.CallID])
			if a.modern {
				result.Parts = a.parts(wire.Images(m.Content), nil)
			} else {
				images = append(images, wire.Images(m.Content)...)
			}
			last := &turns[len(turns)-1]
			last.Parts = append(last.Parts, part{FunctionResponse: result})
			if len(images) > 0 && (i+1 == len(history) || history[i+1].Role != model.RoleTool) {
				turns = append(turns, turn{"user", a.parts(append(model.TextContent("The tools returned these images."), images...), nil)})
				images = nil
			}
		default:
			if len(m.Content) > 0 {
				turns = append(turns, turn{"user", a.parts(m.Content, nil)})
			}
		}
	}
	return turns
}

// parts encodes content, and notes each of its calls in calls.
func (a *adapter) parts(content model.Content, calls map[string]*functionCall) []part {
	parts := make([]part, len(content))
	firstCall := true
	for i, b := range content {
		k := wire.Unpack[kept](b)
		p := part{ThoughtSignature: k.Signature}
		switch b.Type {
		case model.Image:
			p.InlineData = &blob{b.MediaType, b.Data}
		case model.ToolCall:
			p.FunctionCall = &functionCall{ID: k.ID, Name: b.Name, Args: wire.Arguments(b)}
			if a.modern && firstCall && k.Signature == "" {
				p.ThoughtSignature = unsigned
			}
			calls[b.ID], firstCall = p.FunctionCall, false
		default:
			p.Text, p.Thought = &content[i].Text, b.Type == model.Thinking
		}
		parts[i] = p
	}
	return parts
}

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
