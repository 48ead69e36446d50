package ollama

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// A chunk is one line of a reply.
type chunk struct {
	Model           string          `json:"model"`
	Message         message         `json:"message"`
	Error           json.RawMessage `json:"error"`
	Done            bool            `json:"done"`
	DoneReason      string          `json:"done_reason"`
	PromptEvalCount int             `json:"prompt_eval_count"`
	EvalCount       int             `json:"eval_count"`
}

// read builds the reply to req from the server's response.
func read(ctx context.Context, s *wire.Server, req *model.Request, resp *http.Response, stream func(model.Delta)) (*model.Reply, error) {
	draft := s.NewDraft(req, resp, stream)
	err := draft.Read(ctx, resp, func(_ string, data []byte) (done bool, err error) {
		var c chunk
		if err := wire.Unmarshal(data, &c); err != nil {
			return false, err
		}
		if wire.IsError(gjson.ParseBytes(c.Error)) {
			return false, s.Fail(0, nil, data)
		}
		c.addTo(draft)
		return c.Done, nil
	})
	if err != nil {
		return nil, err
	}
	return draft.End()
}

func (c *chunk) addTo(draft *wire.Draft) {
	draft.Identify("", c.Model)
	draft.Add(model.Thinking, c.Message.Thinking)
	draft.Add(model.Text, c.Message.Content)
	for _, call := range c.Message.ToolCalls {
		arguments := gjson.ParseBytes(call.Function.Arguments).String() // a gateway may put them in a string
		draft.Open(model.Block{Type: model.ToolCall, ID: call.ID, Name: call.Function.Name}).Write(arguments)
	}
	if !c.Done {
		return
	}
	draft.Reason = "stop"
	if c.DoneReason == "length" {
		draft.Reason = c.DoneReason
	}
	if c.PromptEvalCount+c.EvalCount > 0 {
		draft.Usage = &model.Usage{Input: c.PromptEvalCount, Output: c.EvalCount}
	}
}
