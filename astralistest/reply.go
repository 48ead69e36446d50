package astralistest

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// A Reply answers one request. Write your own to answer from the request, or to
// take time.
type Reply func(context.Context, *model.Request) (*model.Reply, error)

// Answer gives a step its result, in whichever way the request asks for one.
// The value is encoded as JSON; a string is plain text unless a type is wanted.
func Answer(value any) Reply {
	return func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		viaTool := len(req.Tools) > 0 && req.Tools[len(req.Tools)-1].Name == "submit_result"
		if text, ok := value.(string); ok && !viaTool && req.Options.Format == nil {
			return Text(text)(ctx, req)
		}
		text, err := jsonx.Marshal(value)
		if err != nil {
			return nil, err
		}
		schema := req.Options.Format
		if viaTool {
			schema = req.Tools[len(req.Tools)-1].Parameters
		}
		if needsBox(text, schema) {
			text = fmt.Appendf(nil, `{"value":%s}`, text)
		}
		if viaTool {
			return Call("submit_result", json.RawMessage(text))(ctx, req)
		}
		return Text(string(text))(ctx, req)
	}
}

// needsBox reports whether an answer is wanted as the "value" of an object, as
// any is whose type is not one.
func needsBox(answer, schema []byte) bool {
	var wanted struct {
		Properties map[string]json.RawMessage `json:"properties"`
	}
	var fields map[string]json.RawMessage
	if jsonx.Unmarshal(schema, &wanted) != nil || len(wanted.Properties) != 1 || wanted.Properties["value"] == nil {
		return false
	}
	return jsonx.Unmarshal(answer, &fields) != nil || fields["value"] == nil || len(fields) > 1
}

// Text replies with plain text.
func Text(text string) Reply {
	return func(context.Context, *model.Request) (*model.Reply, error) {
		return &model.Reply{Content: model.TextContent(text), Stop: model.StopEnd}, nil
	}
}

// Call replies with a call of a tool. The arguments are encoded as JSON.
func Call(tool string, args any) Reply {
	return func(context.Context, *model.Request) (*model.Reply, error) {
		text, err := jsonx.Marshal(args)
		call := model.Block{Type: model.ToolCall, Name: tool, Arguments: string(text)}
		return &model.Reply{Content: model.Content{call}, Stop: model.StopToolUse}, err
	}
}

// Vectors replies to one batch of an Embed step, with the vector that embed gives for each text.
func Vectors(embed func(text string) []float32) Reply {
	return func(_ context.Context, req *model.Request) (*model.Reply, error) {
		reply := &model.Reply{Stop: model.StopEnd}
		for _, m := range req.Messages {
			reply.Vectors = append(reply.Vectors, embed(m.Content.Text()))
		}
		return reply, nil
	}
}

// Together makes one reply of several, such as some text and two calls.
func Together(replies ...Reply) Reply {
	return func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		var whole model.Reply
		for _, reply := range replies {
			part, err := reply(ctx, req)
			if err != nil {
				return nil, err
			}
			whole.Content = append(whole.Content, part.Content...)
			whole.Stop = part.Stop
		}
		return &whole, nil
	}
}

// Fail makes the call fail. A [*model.Error] says with what kind of failure.
func Fail(err error) Reply {
	return func(context.Context, *model.Request) (*model.Reply, error) { return nil, err }
}

// WithUsage has the reply report the given token counts.
func (r Reply) WithUsage(input, output int) Reply {
	return func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		reply, err := r(ctx, req)
		if err != nil {
			return nil, err
		}
		counted := *reply
		counted.Usage = &model.Usage{Input: input, Output: output}
		return &counted, nil
	}
}
