package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/claude"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// read builds the reply to req from the server's response.
// The call asked for at most limit tokens, and prefix is its checksum.
func (a *adapter) read(ctx context.Context, req *model.Request, resp *http.Response, stream func(model.Delta), limit int, prefix uint32) (*model.Reply, error) {
	r := reader{server: &a.Server, blocks: claude.NewBlocks(a.NewDraft(req, resp, stream), prefix)}
	if err := r.blocks.Read(ctx, resp, r.read); err != nil {
		return nil, err
	}
	if r.inBlock && r.blocks.Reason == "" { // a gateway's [DONE] after a stream that broke off
		return nil, wire.ErrCut
	}
	if r.blocks.Reason == "tool_use" && r.tokens.Output >= limit { // Ollama does not say that it cut the calls short
		r.blocks.Reason = "max_tokens"
	}
	r.tokens.Input += r.tokens.CacheRead + r.tokens.CacheWrite
	return r.blocks.End()
}

type event struct {
	Type         string          `json:"type"`
	Index        *int            `json:"index"`
	Message      json.RawMessage `json:"message"`
	ContentBlock piece           `json:"content_block"`
	Delta        piece           `json:"delta"`
	Usage        json.RawMessage `json:"usage"`
	Error        json.RawMessage `json:"error"`
	// Content is there if the event is a whole message.
	Content json.RawMessage `json:"content"`
}

// A piece is the start of a block, more of one, or the end of the message.
type piece struct {
	Type        string          `json:"type"`
	Text        string          `json:"text"`
	Thinking    string          `json:"thinking"`
	Signature   string          `json:"signature"`
	Data        string          `json:"data"`
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Input       json.RawMessage `json:"input"`
	PartialJSON json.RawMessage `json:"partial_json"`
	StopReason  string          `json:"stop_reason"`
	StopDetails struct {
		Explanation string `json:"explanation"`
	} `json:"stop_details"`
}

// A reader builds a reply from a stream's events.
type reader struct {
	server *wire.Server
	blocks *claude.Blocks
	// index is that of the latest block, for an event that gives none.
	index int
	// inBlock is set from a block's start until its end, or until a call has arguments to be judged by.
	inBlock bool
	// tokens.Input leaves out cached tokens, as the server does.
	tokens model.Usage
}

func (r *reader) read(name string, data []byte) (done bool, err error) {
	var e event
	if err := wire.Unmarshal(data, &e); err != nil {
		return false, err
	}
	if e.Index != nil {
		r.index = *e.Index
	}
	kind := cmp.Or(e.Type, name)
	if kind == "error" || wire.IsError(gjson.ParseBytes(e.Error)) { // llama.cpp's errors have no type
		return false, r.server.Fail(0, nil, data)
	}
	switch kind {
	case "message_start":
		r.readHead(gjson.ParseBytes(e.Message))
	case "content_block_start":
		r.inBlock = true
		r.start(e.ContentBlock)
	case "content_block_delta":
		r.add(e.Delta)
	case "content_block_stop":
		r.inBlock = false
	case "message_delta":
		r.count(gjson.ParseBytes(e.Usage))
		r.blocks.Stop(e.Delta.StopReason)
		r.blocks.Detail = cmp.Or(e.Delta.StopDetails.Explanation, r.blocks.Detail)
	case "message_stop":
		r.inBlock = false
		return true, nil
	case "message", "":
		if e.Content != nil {
			return true, r.readWhole(gjson.ParseBytes(data), e.Content)
		}
	}
	return false, nil
}

// readHead takes what a message says of itself.
func (r *reader) readHead(message gjson.Result) {
	r.blocks.Identify(message.Get("id").Str, message.Get("model").Str)
	r.count(message.Get("usage"))
}

// readWhole takes a message that was not streamed.
func (r *reader) readWhole(message gjson.Result, content []byte) error {
	var blocks []piece
	if err := wire.Unmarshal(content, &blocks); err != nil {
		return err
	}
	r.readHead(message)
	r.blocks.Stop(message.Get("stop_reason").Str)
	for i, p := range blocks {
		r.index = i
		r.start(p)
	}
	return nil
}

func (r *reader) start(p piece) {
	switch p.Type {
	case "tool_use":
		r.blocks.StartCall(r.index, p.ID, p.Name).Arguments = gjson.ParseBytes(p.Input).String()
	case "thinking", "redacted_thinking":
		r.blocks.Start(r.index, model.Thinking)
	}
	r.add(p)
}

func (r *reader) add(p piece) {
	switch p.Type {
	case "text", "text_delta":
		r.blocks.At(r.index, model.Text).Write(p.Text)
	case "thinking", "thinking_delta", "signature_delta":
		r.blocks.At(r.index, model.Thinking).Write(cmp.Or(p.Thinking, p.Text))
		r.blocks.Seal(r.index).Signature += p.Signature
	case "redacted_thinking":
		r.blocks.Seal(r.index).Redacted = p.Data
	case "input_json_delta":
		if r.blocks.Has(r.index, model.ToolCall) { // or else it is for a tool that the server runs itself
			call := r.blocks.At(r.index, model.ToolCall)
			call.Write(gjson.ParseBytes(p.PartialJSON).String())
			r.inBlock = !call.HasArguments()
		}
	}
}

// count takes those of the counts that the server gave. A later one replaces an
// earlier one, even with zero. Until there is one, the reply has no usage.
func (r *reader) count(usage gjson.Result) {
	set := func(total *int, name string) {
		if n := usage.Get(name); n.Type == gjson.Number {
			*total = int(n.Int())
			r.blocks.Usage = &r.tokens
		}
	}
	set(&r.tokens.Input, "input_tokens")
	set(&r.tokens.CacheRead, "cache_read_input_tokens")
	set(&r.tokens.CacheWrite, "cache_creation_input_tokens")
	set(&r.tokens.Output, "output_tokens")
	r.tokens.Cost = cmp.Or(wire.Billed(usage), r.tokens.Cost)
}
