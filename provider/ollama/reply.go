package ollama

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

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

// read builds the reply to req from the server's response, which it closes.
func read(ctx context.Context, s *wire.Server, req *model.Request, resp *http.Response, stream func(model.Delta)) (*model.Reply, error) {
	defer resp.Body.Close()
	return readReply(ctx, resp.Body, stream)
}
