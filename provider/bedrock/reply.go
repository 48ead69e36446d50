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

// An event has the fields of every kind of event.
type event struct {
	Index int `json:"contentBlockIndex"`
	Start struct {
		ToolUse *toolUse `json:"toolUse"`
	} `json:"start"`
	Delta struct {
		Text    string `json:"text"`
		ToolUse *struct {
			Input string `json:"input"`
		} `json:"toolUse"`
		Reasoning *struct {
			Text      string `json:"text"`
			Signature string `json:"signature"`
			Redacted  []byte `json:"redactedContent"`
		} `json:"reasoningContent"`
	} `json:"delta"`
	StopReason string `json:"stopReason"`
	Usage      *struct {
		Input      int `json:"inputTokens"`
		CacheRead  int `json:"cacheReadInputTokens"`
		CacheWrite int `json:"cacheWriteInputTokens"`
		Output     int `json:"outputTokens"`
	} `json:"usage"`
}

// read builds a reply from a stream of binary frames, which ends only when the body does.
func read(ctx context.Context, body io.Reader, blocks *claude.Blocks) (*model.Reply, error) {
	frames, decoder := bufio.NewReader(body), eventstream.NewDecoder()
	redacted := map[int][]byte{}
	var reason string
	for {
		size, err := frames.Peek(4)
		if errors.Is(err, io.EOF) && ctx.Err() == nil {
			for index, data := range redacted {
				blocks.Seal(index).Redacted = base64.StdEncoding.EncodeToString(data)
			}
			return blocks.End(reason, "")
		} else if err != nil {
			return nil, wire.Broken(ctx, err)
		}
		if binary.BigEndian.Uint32(size) > wire.MaxLine { // as it is for any text
			return nil, &model.Error{Message: "the answer is not a Bedrock event stream; check the base URL"}
		}
		frame, err := decoder.Decode(frames, nil)
		if err != nil {
			return nil, wire.Broken(ctx, err)
		}
		if header(frame, ":message-type") != "event" {
			return nil, failure(frame)
		}
		var e event
		if err := wire.Unmarshal(frame.Payload, &e); err != nil {
			return nil, err
		}
		switch delta := e.Delta; {
		case delta.Text != "":
			blocks.At(e.Index, model.Text).Write(delta.Text)
		case e.Start.ToolUse != nil:
			call := blocks.At(e.Index, model.ToolCall)
			call.ID, call.Name = e.Start.ToolUse.ID, e.Start.ToolUse.Name
		case delta.ToolUse != nil:
			blocks.At(e.Index, model.ToolCall).Write(delta.ToolUse.Input)
		case delta.Reasoning != nil:
			blocks.At(e.Index, model.Thinking).Write(delta.Reasoning.Text)
			blocks.Seal(e.Index).Signature += delta.Reasoning.Signature
			redacted[e.Index] = append(redacted[e.Index], delta.Reasoning.Redacted...)
		case e.StopReason != "":
			reason = e.StopReason
		case e.Usage != nil:
			u := e.Usage
			blocks.Usage = &model.Usage{Input: u.Input + u.CacheRead + u.CacheWrite, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output}
		}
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

// read builds the reply to req from the server's response, which it closes.
func (a *adapter) read(ctx context.Context, req *model.Request, resp *http.Response, stream func(model.Delta), prefix uint32) (*model.Reply, error) {
	defer resp.Body.Close()
	return read(ctx, resp.Body, claude.NewBlocks(stream, prefix))
}
