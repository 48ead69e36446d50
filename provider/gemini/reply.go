package gemini

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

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
	Error any `json:"error"`
}

// A reader builds a reply from a stream's chunks.
type reader struct {
	draft          wire.Draft
	ids            map[string]bool
	reason, detail string
}

func (r *reader) read(data []byte) (done bool, err error) {
	var c chunk
	if err := wire.Unmarshal(data, &c); err != nil {
		return false, err
	}
	if c.Error != nil {
		return false, wire.Failure(0, nil, data)
	}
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
		r.reason = cmp.Or(first.FinishReason, r.reason)
		r.detail = cmp.Or(first.FinishMessage, r.detail)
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
		b = model.Block{Type: model.ToolCall, Name: call.Name}
		keep.ID = call.ID
		text = string(call.Args)
		if !r.ids[call.ID] { // a repeated id is replaced
			b.ID = call.ID
		}
		r.ids[call.ID] = true
	}
	if keep != (opaque{}) {
		b.Opaque = wire.Pack(keep)
	}
	if b.Opaque != nil || b.Type == model.ToolCall {
		r.draft.Open(b).Write(text)
	} else {
		r.draft.Last(b.Type).Write(text)
	}
}

func (r *reader) reply() (*model.Reply, error) {
	switch r.reason {
	case "STOP":
		return r.draft.Reply(false), nil
	case "MAX_TOKENS", "CONTINUATION":
		return r.draft.Reply(true), nil
	case "":
		return nil, wire.ErrCut
	case "SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR", "ESCALATION",
		"IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION":
		return nil, wire.Refusal(r.reason + " " + r.detail)
	case "MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS":
		return nil, wire.Malformed(r.reason + " " + r.detail)
	}
	return nil, &model.Error{Message: fmt.Sprintf("the model stopped without an answer: %q", r.reason)}
}

// read builds the reply to req from the server's response, which it closes.
func (a *adapter) read(ctx context.Context, req *model.Request, resp *http.Response, stream func(model.Delta)) (*model.Reply, error) {
	r := reader{draft: wire.Draft{Stream: stream}, ids: map[string]bool{}}
	if err := wire.Events(ctx, resp, r.read); !errors.Is(err, wire.ErrCut) {
		return nil, err
	}
	return r.reply()
}
