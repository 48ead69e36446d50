package openairesponses

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// read builds the reply to req from the server's response.
// The call asked for at most limit tokens, if that is not zero.
func (a *adapter) read(ctx context.Context, req *model.Request, resp *http.Response, stream func(model.Delta), limit int) (*model.Reply, error) {
	r := reader{server: &a.Server, draft: a.NewDraft(req, resp, stream)}
	if err := r.draft.Read(ctx, resp, r.read); err != nil {
		return nil, err
	}
	if r.inItem && r.draft.Reason == "" { // a gateway's [DONE] after a stream that broke off
		return nil, wire.ErrCut
	}
	return r.reply(limit)
}

// A reader passes deltas on, but builds the reply from whole items, which
// servers agree on better than on how to number deltas.
type reader struct {
	server *wire.Server
	draft  *wire.Draft
	// done holds the items that the stream finished, and listed those that its last event lists.
	done   []item
	listed []item
	// text and calls are what has come of items that are not done.
	text  strings.Builder
	calls []*openCall
	// opened counts the calls that have begun.
	opened int
	// inItem is set from an item's start until its end, or until a call has arguments to be judged by.
	inItem bool
}

type openCall struct {
	item
	index     int
	arguments strings.Builder
}

func (r *reader) read(name string, data []byte) (done bool, err error) {
	if !gjson.ValidBytes(data) {
		return false, wire.Unmarshal(data, new(jsontext.Value))
	}
	event := gjson.ParseBytes(data)
	switch kind := cmp.Or(event.Get("type").Str, name); kind {
	case "response.output_text.delta":
		delta := event.Get("delta").Str
		r.text.WriteString(delta)
		r.draft.Show(model.Text, delta)
	case "response.output_text.done":
		r.inItem = false
		if r.text.Len() == 0 {
			r.text.WriteString(event.Get("text").Str)
		}
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta", "response.reasoning.delta":
		r.draft.Show(model.Thinking, event.Get("delta").Str)
	case "response.reasoning_summary_part.done":
		r.draft.Show(model.Thinking, "\n\n")
	case "response.function_call_arguments.delta":
		delta := event.Get("delta").Str
		r.inItem = r.inItem && delta == ""
		call := r.callOf(event)
		call.arguments.WriteString(delta)
		r.show(call, delta)
	case "response.function_call_arguments.done":
		r.inItem = false
		if call := r.callOf(event); call.arguments.Len() == 0 {
			call.arguments.WriteString(event.Get("arguments").String())
			r.show(call, call.arguments.String())
		}
	case "response.created":
		r.identify(event.Get("response"))
	case "response.output_item.added":
		r.inItem = true
		if added := event.Get("item"); added.Get("type").Str == "function_call" {
			it, err := readItem(added)
			r.calls = append(r.calls, &openCall{item: it, index: r.opened})
			r.opened++
			return false, err
		}
	case "response.output_item.done":
		r.inItem = false
		return false, r.finishItem(event.Get("item"))
	case "response.completed", "response.done":
		return true, r.readEnd(event.Get("response"), "completed")
	case "response.incomplete", "response.failed":
		return true, r.readEnd(event.Get("response"), strings.TrimPrefix(kind, "response."))
	default:
		if event.Get("output").IsArray() { // a reply that is not streamed
			return true, r.readEnd(event, "completed")
		}
		if kind == "error" || wire.IsError(event.Get("error")) {
			return false, r.server.Fail(0, nil, data)
		}
	}
	return false, nil
}

// show passes on a piece of a call's arguments.
func (r *reader) show(call *openCall, text string) {
	r.draft.ShowCall(call.index, model.Block{ID: call.CallID, Name: r.toolName(call.item)}, text)
}

func (r *reader) toolName(call item) string {
	if r.server.Quirks.ChatGPTPlan {
		return strings.TrimPrefix(call.Name, planNamespace+".")
	}
	return call.Name
}

func (r *reader) identify(response gjson.Result) {
	r.draft.Identify(response.Get("id").Str, response.Get("model").Str)
}

// callOf returns the open call that an event names, or else the latest, or else one that is not kept.
func (r *reader) callOf(event gjson.Result) *openCall {
	id := event.Get("item_id").Str
	if i := slices.IndexFunc(r.calls, func(c *openCall) bool { return id != "" && c.ID == id }); i >= 0 {
		return r.calls[i]
	}
	if len(r.calls) == 0 {
		return new(openCall)
	}
	return r.calls[len(r.calls)-1]
}

func (r *reader) finishItem(value gjson.Result) error {
	it, err := readItem(value)
	switch {
	case it.Type == "message":
		if len(it.Content) == 0 {
			it.Content = []part{{Text: new(r.text.String())}}
		}
		r.text.Reset()
	case it.Type == "function_call" && len(r.calls) > 0:
		// Copilot changes ids from event to event, so the earliest call stands in for one that is not found.
		i := max(slices.IndexFunc(r.calls, func(c *openCall) bool { return c.CallID == it.CallID }), 0)
		it.Arguments = cmp.Or(it.Arguments, r.calls[i].arguments.String())
		r.calls = slices.Delete(r.calls, i, i+1)
	}
	r.done = append(r.done, it)
	return err
}

// readItem decodes an item, if it is of a type that a reply keeps.
func readItem(value gjson.Result) (item, error) {
	var decoded struct {
		item
		// Arguments takes the place of the item's, as a gateway may send an object.
		Arguments jsontext.Value `json:"arguments"`
	}
	if !slices.Contains([]string{"message", "function_call", "reasoning"}, value.Get("type").Str) {
		return item{}, nil
	}
	err := wire.Unmarshal([]byte(value.Raw), &decoded)
	decoded.item.Arguments = gjson.ParseBytes(decoded.Arguments).String()
	return decoded.item, err
}

// readEnd takes the finished response. Status stands in for its own, if it has none.
func (r *reader) readEnd(response gjson.Result, status string) error {
	status = cmp.Or(response.Get("status").Str, status)
	if status == "failed" {
		// The rest of the response echoes the request, whose words must not sort the error.
		return r.server.Fail(0, nil, []byte(`{"error":`+cmp.Or(response.Get("error").Raw, "null")+`}`))
	}
	r.identify(response)
	r.draft.Reason = cmp.Or(response.Get("incomplete_details.reason").Str, status)
	if !wire.IsKnownReason(r.draft.Reason) {
		r.draft.Detail = r.draft.Reason
		r.draft.Reason = "incomplete"
	}
	if usage := response.Get("usage"); usage.IsObject() {
		r.draft.Usage = &model.Usage{
			Input:      int(usage.Get("input_tokens").Int()),
			CacheRead:  int(usage.Get("input_tokens_details.cached_tokens").Int()),
			CacheWrite: int(usage.Get("input_tokens_details.cache_write_tokens").Int()),
			Output:     int(usage.Get("output_tokens").Int()),
			Cost:       wire.Billed(usage),
		}
	}
	for _, value := range response.Get("output").Array() {
		it, err := readItem(value)
		if err != nil {
			return err
		}
		r.listed = append(r.listed, it)
	}
	return nil
}

// reply ends a call that asked for at most limit tokens, if that is not zero.
func (r *reader) reply(limit int) (*model.Reply, error) {
	// llama.cpp and Ollama call a reply complete when it reaches the limit, or fills the window.
	if u := r.draft.Usage; u != nil && r.draft.Reason == "completed" {
		reachedLimit := limit > 0 && u.Output >= limit
		filledWindow := u.Output > 0 && u.Input+u.Output == r.server.Info.ContextWindow
		if reachedLimit || filledWindow {
			r.draft.Reason = "max_output_tokens"
		}
	}
	for _, it := range r.output() {
		if i := slices.IndexFunc(it.Content, func(p part) bool { return p.Type == "refusal" }); i >= 0 {
			return nil, wire.Refusal(it.Content[i].Refusal)
		}
		if b, ok := r.block(it); ok {
			r.draft.Open(b)
		}
	}
	return r.draft.End()
}

// output joins two accounts of the reply. A ChatGPT plan lists no items at the
// end, a gateway may list only the reasoning, and Azure gives that encrypted only there.
func (r *reader) output() []item {
	streamed := slices.Concat(r.done, r.unfinished())
	if len(r.listed) == 0 {
		return streamed
	}
	encrypted := map[string]string{}
	for _, it := range r.done {
		encrypted[it.ID] = cmp.Or(it.EncryptedContent, encrypted[it.ID])
	}
	for i, it := range r.listed {
		r.listed[i].EncryptedContent = cmp.Or(it.EncryptedContent, encrypted[it.ID])
	}
	isSaid := func(it item) bool { return it.Type == "message" || it.Type == "function_call" }
	if slices.ContainsFunc(r.listed, isSaid) {
		return r.listed
	}
	return append(r.listed, slices.DeleteFunc(streamed, func(it item) bool { return !isSaid(it) })...)
}

// unfinished returns the items that the stream began and did not say were done.
func (r *reader) unfinished() []item {
	var items []item
	if r.text.Len() > 0 {
		items = append(items, item{Type: "message", Content: []part{{Text: new(r.text.String())}}})
	}
	for _, call := range r.calls {
		it := call.item
		it.Status = ""
		it.Arguments = cmp.Or(call.arguments.String(), it.Arguments)
		items = append(items, it)
	}
	return items
}

// block keeps as opaque data whatever of the item it has no field for.
func (r *reader) block(it item) (b model.Block, ok bool) {
	switch it.Type {
	case "message":
		b = model.Block{Type: model.Text, Text: join(it.Content, "")}
		it.Role, it.Content = "", nil
	case "function_call":
		b = model.Block{Type: model.ToolCall, ID: it.CallID, Name: r.toolName(it), Arguments: it.Arguments}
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
