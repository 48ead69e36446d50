package openaichat

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// A reader builds a reply from a stream's chunks. It walks them with gjson, as
// the SDK does, because a field's type differs from server to server.
type reader struct {
	draft     wire.Draft
	thinking  *wire.Part
	reasoning reasoning
	callAt    map[int64]*wire.Part
	refusal   strings.Builder
	finish    string
}

// reasoning is a thinking block's opaque data.
type reasoning struct {
	// Field is the one that the text came in.
	Field   string            `json:"field,omitempty"`
	Opaque  string            `json:"opaque,omitempty"`
	Details []reasoningDetail `json:"details,omitempty"`
}

// A reasoningDetail is OpenRouter's record of a piece of reasoning.
type reasoningDetail struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Index     int    `json:"index"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Data      string `json:"data,omitempty"`
	Signature string `json:"signature,omitempty"`

	more []string // later fragments of Text or Summary
}

func (r *reader) read(data []byte) (done bool, err error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return false, nil
	}
	if !gjson.ValidBytes(data) {
		return false, wire.Unmarshal(data, new(jsontext.Value))
	}
	for key, value := range gjson.ParseBytes(data).ForEach {
		switch {
		case value.Type == gjson.Null:
		case key.Str == "error":
			return false, wire.Failure(0, nil, data)
		case key.Str == "usage":
			r.readUsage(value)
		case key.Str == "choices":
			err = r.readChoice(value.Get("0"))
		}
	}
	return false, err
}

func (r *reader) readChoice(choice gjson.Result) (err error) {
	for key, value := range choice.ForEach {
		switch {
		case value.Type == gjson.Null:
		case key.Str == "error":
			return wire.Failure(0, nil, []byte(choice.Raw))
		case key.Str == "delta":
			err = r.readDelta(value)
		case key.Str == "usage":
			r.readUsage(value)
		case key.Str == "finish_reason":
			r.finish = cmp.Or(value.Str, r.finish)
		}
	}
	return err
}

func (r *reader) readDelta(delta gjson.Result) error {
	for key, value := range delta.ForEach {
		if value.Type == gjson.Null || value.Raw == `""` {
			continue
		}
		switch key.Str {
		case "content":
			r.readContent(value)
		case "reasoning_content", "reasoning", "reasoning_text":
			// A server may send the same text in two of them.
			r.reasoning.Field = cmp.Or(r.reasoning.Field, key.Str)
			if r.reasoning.Field == key.Str {
				r.think(value.Str)
			}
		case "reasoning_opaque":
			r.think("")
			r.reasoning.Opaque = value.Str
		case "reasoning_details":
			if err := r.readDetails(value); err != nil {
				return err
			}
		case "refusal":
			r.refusal.WriteString(value.Str)
		case "tool_calls":
			for _, call := range value.ForEach {
				r.readCall(call)
			}
		}
	}
	return nil
}

// readContent takes a string or, from Mistral, an array of parts.
func (r *reader) readContent(content gjson.Result) {
	if !content.IsArray() {
		r.draft.Last(model.Text).Write(content.Str)
		return
	}
	for _, part := range content.ForEach {
		for _, thought := range part.Get("thinking.#.text").ForEach {
			r.think(thought.Str)
		}
		r.draft.Last(model.Text).Write(part.Get("text").Str)
	}
}

// think adds to the reply's one thinking block, which it opens even for no text.
func (r *reader) think(text string) {
	if r.thinking == nil {
		r.thinking = r.draft.Open(model.Block{Type: model.Thinking})
	}
	r.thinking.Write(text)
}

// readDetails joins the fragments of each detail, as a signature covers the whole.
func (r *reader) readDetails(list gjson.Result) error {
	var fragments []reasoningDetail
	if err := wire.Unmarshal([]byte(list.Raw), &fragments); err != nil {
		return err
	}
	for _, f := range fragments {
		r.think("")
		if n := len(r.reasoning.Details); n > 0 && f.Data == "" {
			if last := &r.reasoning.Details[n-1]; last.Type == f.Type && last.Index == f.Index && last.Signature == "" {
				last.more = append(last.more, f.Text+f.Summary)
				last.Signature = f.Signature
				continue
			}
		}
		r.reasoning.Details = append(r.reasoning.Details, f)
	}
	return nil
}

// readCall starts or continues a call. Some servers omit the index or give
// every call the same one, so a new id, or a name with no index, starts one too.
func (r *reader) readCall(delta gjson.Result) {
	index := delta.Get("index")
	id := delta.Get("id").Str
	name := delta.Get("function.name").Str
	call := r.callAt[index.Int()]
	namedAgain := call != nil && call.Name != "" && name != ""
	if call == nil || namedAgain && (id != "" && id != call.ID || id == "" && !index.Exists()) {
		call = r.draft.Open(model.Block{Type: model.ToolCall})
		r.callAt[index.Int()] = call
	}
	call.ID, call.Name = cmp.Or(call.ID, id), cmp.Or(call.Name, name)
	if extra := delta.Get("extra_content"); extra.IsObject() {
		call.Opaque = []byte(extra.Raw)
	}
	call.Write(delta.Get("function.arguments").String())
}

func (r *reader) readUsage(usage gjson.Result) {
	var u model.Usage
	total := 0
	for key, value := range usage.ForEach {
		switch key.Str {
		case "prompt_tokens":
			u.Input = int(value.Int())
		case "completion_tokens":
			u.Output = int(value.Int())
		case "total_tokens":
			total = int(value.Int())
		case "prompt_cache_hit_tokens", "cached_tokens":
			u.CacheRead = max(u.CacheRead, int(value.Int()))
		case "prompt_tokens_details":
			u.CacheRead = max(u.CacheRead, int(value.Get("cached_tokens").Int()))
			u.CacheWrite = int(value.Get("cache_write_tokens").Int())
		}
	}
	// xAI and Gemini count reasoning only in the total.
	u.Output = max(u.Output, total-u.Input)
	if u.Input+u.Output > 0 {
		r.draft.Usage = &u
	}
}

func (r *reader) reply() (*model.Reply, error) {
	switch {
	case r.refusal.Len() > 0:
		return nil, wire.Refusal(r.refusal.String())
	case r.finish == "":
		return nil, wire.ErrCut
	case r.finish == "content_filter", r.finish == "sensitive":
		return nil, wire.Refusal("the server's content filter stopped it")
	case strings.Contains(strings.ToLower(r.finish), "malformed_function_call"): // Gemini's, through a gateway
		return nil, wire.Malformed(r.finish)
	case r.finish == "error", r.finish == "network_error", r.finish == "abort", r.finish == "insufficient_system_resource":
		return nil, &model.Error{Kind: model.Outage, Message: "the server gave up on the reply: " + r.finish}
	}
	if r.thinking != nil {
		for i := range r.reasoning.Details {
			if d := &r.reasoning.Details[i]; d.Type == "reasoning.summary" {
				d.Summary += strings.Join(d.more, "")
			} else {
				d.Text += strings.Join(d.more, "")
			}
		}
		r.thinking.Opaque = wire.Pack(r.reasoning)
	}
	cutOff := r.finish == "length" || r.finish == "model_length" || r.finish == "model_context_window_exceeded"
	return r.draft.Reply(cutOff), nil
}

// read builds the reply to req from the server's response, which it closes.
func (a *adapter) read(ctx context.Context, req *model.Request, resp *http.Response, stream func(model.Delta)) (*model.Reply, error) {
	r := reader{draft: wire.Draft{Stream: stream}, callAt: map[int64]*wire.Part{}}
	if err := wire.Events(ctx, resp, r.read); !errors.Is(err, wire.ErrCut) {
		return nil, err
	}
	return r.reply()
}
