package ollama

import (
	"bufio"
	"context"
	"encoding/json"
	"io"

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

// A chunk is one line of a reply.
type chunk struct {
	Message         message         `json:"message"`
	Error           json.RawMessage `json:"error"`
	Done            bool            `json:"done"`
	DoneReason      string          `json:"done_reason"`
	PromptEvalCount int             `json:"prompt_eval_count"`
	EvalCount       int             `json:"eval_count"`
}

func readReply(ctx context.Context, body io.ReadCloser, stream func(model.Delta)) (*model.Reply, error) {
	draft := wire.Draft{Stream: stream}
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, wire.MaxLine)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) }) // never half a line
	for lines.Scan() {
		var c chunk
		if err := wire.Unmarshal(lines.Bytes(), &c); err != nil {
			return nil, err
		}
		if c.Error != nil {
			return nil, wire.Failure(0, nil, lines.Bytes())
		}
		if c.Message.Thinking != "" {
			draft.Last(model.Thinking).Write(c.Message.Thinking)
		}
		if c.Message.Content != "" {
			draft.Last(model.Text).Write(c.Message.Content)
		}
		for _, call := range c.Message.ToolCalls {
			draft.Open(model.Block{Type: model.ToolCall, ID: call.ID, Name: call.Function.Name}).Write(string(call.Function.Arguments))
		}
		if c.Done {
			wire.Drain(body)
			draft.Usage = &model.Usage{Input: c.PromptEvalCount, Output: c.EvalCount}
			return draft.Reply(c.DoneReason == "length"), nil
		}
	}
	return nil, wire.Broken(ctx, lines.Err())
}
