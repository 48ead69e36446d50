package ollama

import (
	"encoding/json"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

type request struct {
	Model    string          `json:"model"`
	Messages []message       `json:"-"`
	Tools    []wire.Function `json:"tools,omitempty"`
	Format   json.RawMessage `json:"format,omitempty"`
	Think    model.Reasoning `json:"think,omitempty"`
	Options  options         `json:"options"`
	// Both are always false. Truncate would drop old messages before the
	// reply, and Shift would drop old tokens during it.
	Truncate bool `json:"truncate"`
	Shift    bool `json:"shift"`
}

type options struct {
	NumCtx      int      `json:"num_ctx"`
	NumPredict  int      `json:"num_predict,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
}

type message struct {
	Role       model.Role `json:"role"`
	Content    string     `json:"content"`
	Thinking   string     `json:"thinking,omitempty"`
	Images     [][]byte   `json:"images,omitempty"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolName   string     `json:"tool_name,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string   `json:"id,omitempty"`
	Function function `json:"function"`
}

type function struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// encode has nothing to send for RequireTool: Ollama cannot force a call.
func encode(s *wire.Server, req *model.Request) *request {
	body := &request{
		Model: s.Model, Format: req.Options.Format, Think: s.Effort(req),
		Options: options{NumCtx: s.Info.ContextWindow, NumPredict: s.MaxTokens(req), Temperature: s.Temperature(req)},
	}
	for _, t := range req.Tools {
		body.Tools = append(body.Tools, wire.Function{Type: "function", Function: t})
	}
	if req.System != "" {
		body.Messages = append(body.Messages, message{Role: "system", Content: req.System})
	}
	for _, m := range s.History(req) {
		out := message{Role: m.Role, Content: m.Content.Text(), ToolName: m.Tool, ToolCallID: m.CallID}
		for _, b := range m.Content {
			switch b.Type {
			case model.Thinking:
				out.Thinking += b.Text
			case model.Image:
				out.Images = append(out.Images, b.Data)
			case model.ToolCall:
				out.ToolCalls = append(out.ToolCalls, toolCall{b.ID, function{b.Name, wire.Arguments(b)}})
			}
		}
		body.Messages = append(body.Messages, out)
	}
	return body
}
