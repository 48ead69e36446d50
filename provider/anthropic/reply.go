package anthropic

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/claude"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

type event struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Message struct {
		Usage usage `json:"usage"`
	} `json:"message"`
	ContentBlock piece `json:"content_block"`
	Delta        piece `json:"delta"`
	Usage        usage `json:"usage"`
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
	PartialJSON string          `json:"partial_json"`
	StopReason  string          `json:"stop_reason"`
	StopDetails struct {
		Explanation string `json:"explanation"`
	} `json:"stop_details"`
}

// usage has pointers because a later count replaces an earlier one, even with zero.
type usage struct {
	Input      *int `json:"input_tokens"`
	CacheRead  *int `json:"cache_read_input_tokens"`
	CacheWrite *int `json:"cache_creation_input_tokens"`
	Output     *int `json:"output_tokens"`
}

// A reader builds a reply from a stream's events.
type reader struct {
	blocks *claude.Blocks
	end    piece
	// tokens.Input leaves out cached tokens, as the server does.
	tokens model.Usage
}

func (r *reader) read(data []byte) (done bool, err error) {
	var e event
	if err := wire.Unmarshal(data, &e); err != nil {
		return false, err
	}
	switch e.Type {
	case "message_start":
		r.count(e.Message.Usage)
	case "content_block_start":
		r.add(e.Index, e.ContentBlock)
	case "content_block_delta":
		r.add(e.Index, e.Delta)
	case "message_delta":
		r.count(e.Usage)
		if e.Delta.StopReason != "" {
			r.end = e.Delta
		}
	case "message_stop":
		return true, nil
	case "error", "": // llama.cpp's errors have no type
		return false, wire.Failure(0, nil, data)
	}
	return false, nil
}

func (r *reader) add(index int, p piece) {
	switch p.Type {
	case "text", "text_delta":
		r.blocks.At(index, model.Text).Write(p.Text)
	case "thinking", "thinking_delta", "signature_delta":
		r.blocks.At(index, model.Thinking).Write(p.Thinking)
		r.blocks.Seal(index).Signature += p.Signature
	case "redacted_thinking":
		r.blocks.Seal(index).Redacted = p.Data
	case "tool_use":
		call := r.blocks.At(index, model.ToolCall)
		call.Block = model.Block{Type: model.ToolCall, ID: p.ID, Name: p.Name, Arguments: string(p.Input)}
	case "input_json_delta":
		if r.blocks.Has(index, model.ToolCall) { // or else it is for a tool that the server runs itself
			r.blocks.At(index, model.ToolCall).Write(p.PartialJSON)
		}
	}
}

// count takes those of the counts that the server gave. Until it gives one, the reply has no usage.
func (r *reader) count(u usage) {
	set := func(total, n *int) {
		if n != nil {
			*total = *n
			r.blocks.Usage = &r.tokens
		}
	}
	set(&r.tokens.Input, u.Input)
	set(&r.tokens.CacheRead, u.CacheRead)
	set(&r.tokens.CacheWrite, u.CacheWrite)
	set(&r.tokens.Output, u.Output)
}

// reply ends a call that asked for at most limit tokens.
func (r *reader) reply(limit int) (*model.Reply, error) {
	if r.end.StopReason == "tool_use" && r.tokens.Output >= limit { // Ollama does not say that it cut the calls short
		r.end.StopReason = "max_tokens"
	}
	r.tokens.Input += r.tokens.CacheRead + r.tokens.CacheWrite
	return r.blocks.End(r.end.StopReason, r.end.StopDetails.Explanation)
}

// read builds the reply to req from the server's response, which it closes.
func (a *adapter) read(ctx context.Context, req *model.Request, resp *http.Response, stream func(model.Delta), limit int, prefix uint32) (*model.Reply, error) {
	r := reader{blocks: claude.NewBlocks(stream, prefix)}
	if err := wire.Events(ctx, resp, r.read); err != nil {
		return nil, err
	}
	return r.reply(limit)
}
