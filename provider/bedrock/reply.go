package bedrock

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/claude"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// read builds the reply to req from the server's response. Prefix is the request's checksum.
func (a *adapter) read(ctx context.Context, req *model.Request, resp *http.Response, stream func(model.Delta), prefix uint32) (*model.Reply, error) {
	r := reader{blocks: claude.NewBlocks(a.NewDraft(req, resp, stream), prefix), redacted: map[*claude.Seal][]byte{}}
	r.blocks.Identify(resp.Header.Get("X-Amzn-Requestid"), "")
	body := r.blocks.Body(resp)
	start, err := body.Peek(1)
	switch {
	case err != nil:
		err = wire.Broken(ctx, err)
	case start[0] <= wire.MaxLine>>24: // a frame starts with its size, which text would make too large
		err = r.readFrames(ctx, body)
	default:
		err = r.blocks.ReadBody(ctx, resp, body, r.read)
	}
	if err != nil {
		return nil, err
	}
	for seal, data := range r.redacted {
		seal.Redacted = base64.StdEncoding.EncodeToString(data)
	}
	return r.blocks.End()
}

// An event has the fields of every kind of event, and of a reply that is not streamed.
type event struct {
	Index  int   `json:"contentBlockIndex"`
	Start  piece `json:"start"`
	Delta  piece `json:"delta"`
	Output struct {
		Message struct {
			Content []piece `json:"content"`
		} `json:"message"`
	} `json:"output"`
	StopReason string `json:"stopReason"`
	Usage      *struct {
		Input      int `json:"inputTokens"`
		CacheRead  int `json:"cacheReadInputTokens"`
		CacheWrite int `json:"cacheWriteInputTokens"`
		Output     int `json:"outputTokens"`
	} `json:"usage"`
}

// A piece is the start of a block, more of one, or the whole.
type piece struct {
	Text      string   `json:"text"`
	ToolUse   *toolUse `json:"toolUse"`
	Reasoning *struct {
		Text      string        `json:"text"`
		Signature string        `json:"signature"`
		Redacted  []byte        `json:"redactedContent"`
		Whole     reasoningText `json:"reasoningText"`
	} `json:"reasoningContent"`
}

// A reader builds a reply from a stream's events.
type reader struct {
	blocks   *claude.Blocks
	redacted map[*claude.Seal][]byte
}

// readFrames reads a stream of binary frames, which ends only when the body does.
func (r *reader) readFrames(ctx context.Context, frames *bufio.Reader) error {
	decoder := eventstream.NewDecoder()
	for {
		size, err := frames.Peek(4)
		switch {
		case errors.Is(err, io.EOF) && ctx.Err() == nil && r.blocks.Reason != "":
			return nil
		case err != nil:
			return wire.Broken(ctx, err)
		case binary.BigEndian.Uint32(size) > wire.MaxLine:
			return wire.Broken(ctx, bufio.ErrTooLong)
		}
		frame, err := decoder.Decode(frames, nil)
		if err != nil {
			return wire.Broken(ctx, err)
		}
		if header(frame, ":message-type") != "event" {
			return failure(frame)
		}
		if _, err := r.read("", frame.Payload); err != nil {
			return err
		}
	}
}

func (r *reader) read(_ string, data []byte) (done bool, err error) {
	var e event
	if err := wire.Unmarshal(data, &e); err != nil {
		return false, err
	}
	r.add(e.Index, e.Start)
	r.add(e.Index, e.Delta)
	for index, whole := range e.Output.Message.Content {
		r.add(index, whole)
	}
	r.blocks.Stop(e.StopReason)
	if u := e.Usage; u != nil {
		r.blocks.Usage = &model.Usage{Input: u.Input + u.CacheRead + u.CacheWrite, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output}
	}
	return false, nil
}

func (r *reader) add(index int, p piece) {
	switch {
	case p.Text != "":
		r.blocks.At(index, model.Text).Write(p.Text)
	case p.ToolUse != nil:
		if p.ToolUse.Name != "" {
			r.blocks.StartCall(index, p.ToolUse.ID, p.ToolUse.Name)
		}
		r.blocks.At(index, model.ToolCall).Write(gjson.ParseBytes(p.ToolUse.Input).String())
	case p.Reasoning != nil:
		r.blocks.At(index, model.Thinking).Write(p.Reasoning.Text + p.Reasoning.Whole.Text)
		seal := r.blocks.Seal(index)
		seal.Signature += p.Reasoning.Signature + p.Reasoning.Whole.Signature
		r.redacted[seal] = append(r.redacted[seal], p.Reasoning.Redacted...)
	}
}

func header(frame eventstream.Message, name string) string {
	if value := frame.Headers.Get(name); value != nil {
		return value.String()
	}
	return ""
}

// failure sorts an error in mid-stream, whose kind is in a header.
func failure(frame eventstream.Message) error {
	kind := cmp.Or(header(frame, ":exception-type"), header(frame, ":error-code"))
	text := cmp.Or(gjson.GetBytes(frame.Payload, "message").Str, header(frame, ":error-message"), string(frame.Payload))
	return wire.Failure(0, nil, wire.Pack(map[string]string{"type": kind, "message": text}))
}
