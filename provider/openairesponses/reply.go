package openairesponses

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

type response struct {
	Status            string `json:"status"`
	Output            []item `json:"output"`
	IncompleteDetails struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage *struct {
		InputTokens        int `json:"input_tokens"`
		OutputTokens       int `json:"output_tokens"`
		InputTokensDetails struct {
			CachedTokens     int `json:"cached_tokens"`
			CacheWriteTokens int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
	} `json:"usage"`
}

// A reader passes deltas on, but builds the reply from whole items, which
// servers agree on better than on how to number deltas.
type reader struct {
	server *wire.Server
	stream func(model.Delta)
	done   []item
	open   strings.Builder // the text of a message that is not done
	end    response
}

func (r *reader) read(data []byte) (done bool, err error) {
	var event struct {
		Type string `json:"type"`
		// Events that we don't know give Delta other types.
		Delta any `json:"delta"`
		Error any `json:"error"`
	}
	if err := wire.Unmarshal(data, &event); err != nil {
		return false, err
	}
	delta, _ := event.Delta.(string)
	switch event.Type {
	case "response.output_text.delta":
		r.open.WriteString(delta)
		r.stream(model.Delta{Kind: model.DeltaText, Text: delta})
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.stream(model.Delta{Kind: model.DeltaThinking, Text: delta})
	case "response.reasoning_summary_part.done":
		r.stream(model.Delta{Kind: model.DeltaThinking, Text: "\n\n"})
	case "response.function_call_arguments.delta":
		r.stream(model.Delta{Kind: model.DeltaToolCall, Text: delta})
	case "response.output_item.done":
		var whole struct {
			Item item `json:"item"`
		}
		err = wire.Unmarshal(data, &whole)
		r.done = append(r.done, whole.Item)
		switch whole.Item.Type {
		case "message":
			r.open.Reset()
		case "reasoning":
			r.stream(model.Delta{Kind: model.DeltaThinking}) // hidden reasoning is progress too, not a stall
		}
	case "response.completed", "response.incomplete":
		var last struct {
			Response response `json:"response"`
		}
		err = wire.Unmarshal(data, &last)
		r.end = last.Response
		r.end.Status = cmp.Or(r.end.Status, strings.TrimPrefix(event.Type, "response."))
		return true, err
	case "response.failed":
		// The rest of the event echoes the request, whose words must not sort the error.
		cause := cmp.Or(gjson.GetBytes(data, "response.error").Raw, "null")
		return false, r.server.Fail(0, nil, []byte(`{"error":`+cause+`}`))
	default:
		if event.Type == "error" || event.Error != nil {
			return false, r.server.Fail(0, nil, data)
		}
	}
	return false, err
}

// reply ends a call that asked for at most limit tokens, if that is not zero.
func (r *reader) reply(limit int) (*model.Reply, error) {
	cutOff := r.end.Status != "completed"
	if reason := r.end.IncompleteDetails.Reason; reason == "content_filter" {
		return nil, wire.Refusal(reason)
	} else if cutOff && reason != "max_output_tokens" {
		return nil, &model.Error{Kind: model.Outage, Message: fmt.Sprintf("the server left the reply incomplete: %q", cmp.Or(reason, r.end.Status))}
	}
	var draft wire.Draft
	if u := r.end.Usage; u != nil {
		draft.Usage = &model.Usage{
			Input: u.InputTokens, Output: u.OutputTokens,
			CacheRead: u.InputTokensDetails.CachedTokens, CacheWrite: u.InputTokensDetails.CacheWriteTokens,
		}
		// llama.cpp and Ollama call a reply complete when it reaches the limit, or fills the window.
		window := r.server.Info.ContextWindow
		reachedLimit := limit > 0 && u.OutputTokens >= limit
		filledWindow := window > 0 && u.InputTokens+u.OutputTokens == window
		cutOff = cutOff || reachedLimit || filledWindow
	}
	for _, it := range r.output() {
		if i := slices.IndexFunc(it.Content, func(p part) bool { return p.Type == "refusal" }); i >= 0 {
			return nil, wire.Refusal(it.Content[i].Refusal)
		}
		if b, ok := r.block(it); ok {
			draft.Open(b)
		}
	}
	return draft.Reply(cutOff), nil
}

// output joins two accounts of the reply. A ChatGPT plan lists no items at the
// end, and Azure gives encrypted reasoning only there.
func (r *reader) output() []item {
	if len(r.end.Output) == 0 {
		if r.open.Len() > 0 {
			return append(r.done, item{Type: "message", Content: []part{{Text: new(r.open.String())}}})
		}
		return r.done
	}
	encrypted := map[string]string{}
	for _, it := range r.done {
		encrypted[it.ID] = cmp.Or(it.EncryptedContent, encrypted[it.ID])
	}
	for i, it := range r.end.Output {
		r.end.Output[i].EncryptedContent = cmp.Or(it.EncryptedContent, encrypted[it.ID])
	}
	return r.end.Output
}

// block keeps as opaque data whatever of the item it has no field for.
func (r *reader) block(it item) (b model.Block, ok bool) {
	switch it.Type {
	case "message":
		b = model.Block{Type: model.Text, Text: join(it.Content, "")}
		it.Role, it.Content = "", nil
	case "function_call":
		b = model.Block{Type: model.ToolCall, ID: it.CallID, Name: it.Name, Arguments: it.Arguments}
		if r.server.Quirks.ChatGPTPlan {
			b.Name = strings.TrimPrefix(it.Name, planNamespace+".")
		}
		it.CallID, it.Arguments = "", ""
	case "reasoning":
		b = model.Block{Type: model.Thinking, Text: cmp.Or(join(it.Content, "\n\n"), join(it.Summary, "\n\n"))}
		if it.EncryptedContent == "" && len(it.Content) == 0 {
			return b, true // the server stored nothing, so it could not take this back
		}
		if it.Summary == nil {
			it.Summary = []part{}
		}
	default:
		return b, false
	}
	b.Opaque = wire.Pack(it)
	return b, true
}

func join(parts []part, separator string) string {
	var texts []string
	for _, p := range parts {
		if p.Text != nil {
			texts = append(texts, *p.Text)
		}
	}
	return strings.Join(texts, separator)
}

// read builds the reply to req from the server's response, which it closes.
func (a *adapter) read(ctx context.Context, req *model.Request, resp *http.Response, stream func(model.Delta), limit int) (*model.Reply, error) {
	r := reader{server: &a.Server, stream: stream}
	if err := wire.Events(ctx, resp, r.read); err != nil {
		return nil, err
	}
	return r.reply(limit)
}
