package openaichat

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// read builds the reply to req from the server's response.
func (a *adapter) read(ctx context.Context, req *model.Request, resp *http.Response, stream func(model.Delta)) (*model.Reply, error) {
	draft := a.NewDraft(req, resp, stream)
	r := reader{
		server: &a.Server,
		draft:  draft,
		calls:  calls{draft: draft, tools: req.Tools, byIndex: map[int64]*call{}, byID: map[string]*call{}},
	}
	err := draft.Read(ctx, resp, r.read)
	if errors.Is(err, wire.ErrCut) && r.counted {
		err = nil
	}
	if err != nil {
		return nil, err
	}
	return r.reply()
}

// A reader builds a reply from a stream's chunks. It walks them with gjson, as
// the SDK does, because a field's type differs from server to server.
type reader struct {
	server    *wire.Server
	draft     *wire.Draft
	calls     calls
	thinking  *wire.Part
	reasoning reasoning
	refusal   strings.Builder
	// message is the latest whole message, which counts only if no delta brings anything.
	message gjson.Result
	// nativeReason is the reason to stop that OpenRouter was given.
	nativeReason string
	// counted is set while the last chunk is the one that has the usage alone, and so ends a stream.
	counted bool
}

// reasoning is a thinking block's opaque data.
type reasoning struct {
	// Field is the one that the text came in. It is "content" for text in tags.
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

func (r *reader) read(_ string, data []byte) (done bool, err error) {
	if !gjson.ValidBytes(data) {
		return false, wire.Unmarshal(data, new(jsontext.Value))
	}
	var id, name, object string
	var choice, usage gjson.Result
	event := gjson.ParseBytes(data)
	for key, value := range event.ForEach {
		switch key.Str {
		case "error":
			if wire.IsError(value) {
				return false, r.server.Fail(0, nil, data)
			}
		case "id":
			id = value.Str
		case "model":
			name = value.Str
		case "object":
			object = value.Str
		case "usage":
			usage = value
		case "choices":
			choice = value.Get("0")
		}
	}
	if !choice.Exists() && wire.IsBareError(event) {
		return false, r.server.Fail(0, nil, data)
	}
	r.draft.Identify(id, name)
	r.readUsage(usage)
	r.counted = !choice.Exists() && usage.Get("completion_tokens").Int() > 0
	hasDelta, err := r.readChoice(choice)
	isWhole := choice.Exists() && !hasDelta && r.message.Exists() && r.draft.IsEmpty() && object != "chat.completion.chunk"
	return isWhole, err
}

func (r *reader) readChoice(choice gjson.Result) (hasDelta bool, err error) {
	for key, value := range choice.ForEach {
		if value.Type == gjson.Null {
			continue
		}
		switch key.Str {
		case "error":
			if wire.IsError(value) {
				return false, r.server.Fail(0, nil, []byte(`{"error":`+value.Raw+`}`))
			}
		case "delta":
			hasDelta = true
			err = r.readMessage(value, false)
		case "message":
			r.message = value
		case "usage":
			r.readUsage(value)
		case "finish_reason":
			r.draft.Stop(value.Str)
		case "native_finish_reason":
			r.nativeReason = value.Str
		}
	}
	return hasDelta, err
}

// readMessage takes a delta or a whole message. Whatever the order of its fields,
// reasoning comes before text, and text before calls.
func (r *reader) readMessage(message gjson.Result, whole bool) error {
	var content, toolCalls, details gjson.Result
	for key, value := range message.ForEach {
		if value.Type == gjson.Null || value.Raw == `""` || value.Raw == "[]" {
			continue
		}
		switch key.Str {
		case "content":
			content = value
		case "reasoning_content", "reasoning", "reasoning_text", "thinking":
			// A server may send the same text in two of them.
			r.reasoning.Field = cmp.Or(r.reasoning.Field, key.Str)
			if r.reasoning.Field == key.Str {
				r.think(textOf(value))
			}
		case "reasoning_opaque":
			r.think("")
			r.reasoning.Opaque = value.Str
		case "reasoning_details":
			details = value
		case "refusal":
			r.refusal.WriteString(value.Str)
		case "tool_calls":
			toolCalls = value
		case "function_call":
			if !toolCalls.Exists() {
				toolCalls = value
			}
		}
	}
	if details.Exists() {
		if err := r.readDetails(details); err != nil {
			return err
		}
	}
	r.readContent(content)
	r.calls.read(toolCalls, whole)
	return nil
}

// readContent takes a string or, as from Mistral and Databricks, typed parts.
func (r *reader) readContent(content gjson.Result) {
	if content.Type != gjson.JSON {
		r.draft.Add(model.Text, content.String())
		return
	}
	for _, part := range content.Array() {
		kind := part.Get("type").Str
		if strings.Contains(kind, "thinking") || strings.Contains(kind, "reasoning") || part.Get("thought").Bool() {
			r.think(textOf(part))
		} else {
			r.draft.Add(model.Text, textOf(part))
		}
	}
}

// maxNesting is how deep in lists and objects textOf looks.
const maxNesting = 4

// textOf returns the text in a string, a part or a list of parts.
func textOf(value gjson.Result) string { return textWithin(value, maxNesting) }

func textWithin(value gjson.Result, depth int) string {
	if value.Type != gjson.JSON || depth == 0 {
		return value.Str
	}
	var text strings.Builder
	for key, inner := range value.ForEach {
		if value.IsArray() || slices.Contains([]string{"text", "thinking", "reasoning", "summary", "content"}, key.Str) {
			text.WriteString(textWithin(inner, depth-1))
		}
	}
	return text.String()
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
		if r.reasoning.Field == "" { // or else that field has the same text
			r.think(f.Text + f.Summary)
		} else {
			r.think("")
		}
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
		u.Cost = wire.Billed(usage)
		r.draft.Usage = &u
	}
}

func (r *reader) reply() (*model.Reply, error) {
	if r.draft.IsEmpty() {
		if err := r.readMessage(r.message, true); err != nil {
			return nil, err
		}
	}
	if r.refusal.Len() > 0 {
		return nil, wire.Refusal(r.refusal.String())
	}
	if !wire.IsKnownReason(r.draft.Reason) { // servers have many words for a plain end
		r.draft.Reason = "stop"
	}
	if r.thinking != nil {
		r.thinking.Opaque = wire.Pack(r.reasoning.joined())
	}
	isMalformed := strings.HasPrefix(strings.ToLower(r.nativeReason), "malformed_")
	reply, err := r.draft.End()
	if isMalformed && (err != nil || reply.Stop == model.StopEnd && reply.Content.Text() == "") {
		return nil, wire.Malformed(r.nativeReason)
	}
	if err != nil {
		return nil, err
	}
	for i, b := range reply.Content {
		if b.Type == model.Thinking && b.Opaque == nil {
			reply.Content[i].Opaque = wire.Pack(reasoning{Field: "content"})
		}
	}
	return reply, nil
}

// joined returns the reasoning with each detail's fragments in its text.
func (r reasoning) joined() reasoning {
	for i := range r.Details {
		d := &r.Details[i]
		if d.Type == "reasoning.summary" {
			d.Summary += strings.Join(d.more, "")
		} else {
			d.Text += strings.Join(d.more, "")
		}
	}
	return r
}
