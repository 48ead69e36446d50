package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

type chunk struct {
	Candidates []struct {
		Content       message `json:"content"`
		FinishReason  string  `json:"finishReason"`
		FinishMessage string  `json:"finishMessage"`
	} `json:"candidates"`
	PromptFeedback struct {
		BlockReason string `json:"blockReason"`
	} `json:"promptFeedback"`
	UsageMetadata struct {
		Prompt     int `json:"promptTokenCount"`
		Cached     int `json:"cachedContentTokenCount"`
		Candidates int `json:"candidatesTokenCount"`
		Thoughts   int `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
	ResponseID   string          `json:"responseId"`
	ModelVersion string          `json:"modelVersion"`
	Error        json.RawMessage `json:"error"`
}

// read builds the reply to req from the server's response.
func (a *adapter) read(ctx context.Context, req *model.Request, resp *http.Response, stream func(model.Delta)) (*model.Reply, error) {
	r := reader{server: &a.Server, draft: a.NewDraft(req, resp, stream)}
	if err := r.draft.Read(ctx, resp, r.read); err != nil {
		return nil, err
	}
	return r.draft.End()
}

// A reader builds a reply from a stream's chunks.
type reader struct {
	server *wire.Server
	draft  *wire.Draft
}

func (r *reader) read(_ string, data []byte) (done bool, err error) {
	var c chunk
	if err := wire.Unmarshal(data, &c); err != nil {
		return false, err
	}
	if wire.IsError(gjson.ParseBytes(c.Error)) {
		return false, r.server.Fail(0, nil, data)
	}
	r.draft.Identify(c.ResponseID, c.ModelVersion)
	if reason := c.PromptFeedback.BlockReason; reason != "" {
		return false, wire.Refusal("the prompt was blocked: " + reason)
	}
	if u := c.UsageMetadata; u.Prompt > 0 {
		r.draft.Usage = &model.Usage{Input: u.Prompt, CacheRead: u.Cached, Output: u.Candidates + u.Thoughts}
	}
	if len(c.Candidates) > 0 {
		first := c.Candidates[0]
		for _, p := range first.Content.Parts {
			r.add(p)
		}
		r.draft.Stop(first.FinishReason)
		r.draft.Detail = cmp.Or(first.FinishMessage, r.draft.Detail)
	}
	return false, nil
}

// add joins unsigned text. A signed part stays apart, even if empty, to go back as it came.
func (r *reader) add(p part) {
	b := model.Block{Type: model.Text}
	keep := opaque{Signature: p.ThoughtSignature}
	var text string
	if p.Thought {
		b.Type = model.Thinking
	}
	if p.Text != nil {
		text = *p.Text
	}
	if call := p.FunctionCall; call != nil {
		b = model.Block{Type: model.ToolCall, ID: call.ID, Name: call.Name}
		keep.ID = call.ID
		text = gjson.ParseBytes(call.Args).String() // a gateway may put them in a string
	}
	if keep != (opaque{}) {
		b.Opaque = wire.Pack(keep)
	}
	if b.Opaque != nil || b.Type == model.ToolCall {
		r.draft.Open(b).Write(text)
	} else {
		r.draft.Add(b.Type, text)
	}
}
