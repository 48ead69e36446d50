package openaichat_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/conformance"
	"github.com/astralis-go/astralis/provider/openaichat"
)

var protocol = conformance.Protocol{
	New:        openaichat.New,
	Encode:     encode,
	Overloaded: conformance.Event(`{"error":{"code":502,"message":"try later"},"choices":[{"delta":{},"finish_reason":"error"}]}`),
}

func TestConformance(t *testing.T) { protocol.Run(t) }
func Benchmark(b *testing.B)       { protocol.Benchmark(b) }

func text(v any) string {
	data, err := jsonx.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func delta(fields string) string {
	return conformance.Event(`{"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{` + fields + `},"finish_reason":null}]}`)
}

func finish(reason string) string {
	return conformance.Event(`{"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`)
}

func encode(r model.Reply) []string {
	frames := []string{delta(`"role":"assistant","content":null`)}
	for i, b := range r.Content {
		switch b.Type {
		case model.Text:
			frames = append(frames, delta(`"content":`+text(b.Text)))
		case model.Thinking:
			frames = append(frames, delta(`"reasoning_content":`+text(b.Text)))
		case model.ToolCall:
			frames = append(frames,
				delta(fmt.Sprintf(`"tool_calls":[{"index":%d,"id":%q,"function":{"name":%q,"arguments":"{"}}]`, i, b.ID, b.Name)),
				delta(fmt.Sprintf(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, text(b.Arguments[1:]))))
		}
	}
	return append(frames,
		finish(map[model.StopReason]string{model.StopEnd: "stop", model.StopToolUse: "tool_calls", model.StopLength: "length"}[r.Stop]),
		conformance.Event(fmt.Sprintf(`{"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}}`,
			r.Usage.Input, r.Usage.Output, r.Usage.CacheRead)),
		conformance.Event("[DONE]"))
}

func TestServersDialects(t *testing.T) {
	usage := func(fields string) string { return conformance.Event(`{"choices":[],"usage":{` + fields + `}}`) }
	for name, c := range map[string]struct {
		frames []string
		// reply is part of the reply as JSON, and back is part of the next request.
		reply, back string
	}{
		"comments, CRLF and no [DONE]": {
			frames: []string{": working\r\n\r\n", "data:\n\n", strings.ReplaceAll(delta(`"content":"hi"`), "\n", "\r\n")},
			reply:  `{"content":[{"type":"text","text":"hi"}],"stopReason":"stop"`,
		},
		"whole calls with no index, ended by stop": {
			frames: []string{delta(`"tool_calls":[{"id":"a","function":{"name":"x","arguments":"{}"},"extra_content":{"sig":"s"}},{"id":"b","function":{"name":"y","arguments":{"n":1}}}]`)},
			reply:  `"id":"b","name":"y","arguments":"{\"n\":1}"}],"stopReason":"toolUse"`,
			back:   `"extra_content":{"sig":"s"}`,
		},
		"calls with no id": {
			frames: []string{delta(`"tool_calls":[{"function":{"name":"x"}},{"function":{"name":"y"}}]`)},
			reply:  `"name":"x","arguments":"{}"},{"type":"toolCall","id":"call_`,
		},
		"interleaved calls that repeat their names": {
			frames: []string{
				delta(`"tool_calls":[{"index":0,"id":"a","function":{"name":"x","arguments":"{\"n\""}},{"index":1,"id":"b","function":{"name":"y"}}]`),
				delta(`"tool_calls":[{"index":0,"id":"a","function":{"name":"x","arguments":":1}"}}]`),
			},
			reply: `"id":"a","name":"x","arguments":"{\"n\":1}"},{"type":"toolCall","id":"b"`,
		},
		"reasoning in two fields": {
			frames: []string{delta(`"reasoning":"hm","reasoning_content":"hm"`), delta(`"content":"hi"`)},
			reply:  `"text":"hm",`,
			back:   `"content":"hi","reasoning":"hm"}`,
		},
		"OpenRouter's details": {
			frames: []string{
				delta(`"reasoning":"h","reasoning_details":[{"type":"reasoning.text","text":"h","index":0}]`),
				delta(`"reasoning":"m","reasoning_details":[{"type":"reasoning.text","text":"m","index":0,"signature":"s"},{"type":"reasoning.encrypted","data":"d","index":1}]`),
				delta(`"content":"hi"`),
			},
			back: `"reasoning_details":[{"type":"reasoning.text","index":0,"text":"hm","signature":"s"},{"type":"reasoning.encrypted","index":1,"data":"d"}]`,
		},
		"Copilot's opaque reasoning": {
			frames: []string{delta(`"reasoning_text":"hm"`), delta(`"content":"hi","reasoning_opaque":"o"`)},
			back:   `"reasoning_text":"hm","reasoning_opaque":"o"`,
		},
		"Mistral's parts": {
			frames: []string{delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"hi"}]`)},
			reply:  `"type":"thinking","text":"hm"`,
			back:   `{"role":"assistant","content":"hi"}`,
		},
		"DeepSeek's cache": {
			frames: []string{usage(`"prompt_tokens":9,"completion_tokens":2,"prompt_cache_hit_tokens":5`)},
			reply:  `"input":9,"cacheRead":5,"output":2`,
		},
		"Moonshot's usage in the choice": {
			frames: []string{conformance.Event(`{"choices":[{"usage":{"prompt_tokens":9,"completion_tokens":2,"cached_tokens":5}}]}`)},
			reply:  `"input":9,"cacheRead":5,"output":2`,
		},
		"reasoning counted only in the total": {
			frames: []string{usage(`"prompt_tokens":9,"completion_tokens":2,"total_tokens":20`)},
			reply:  `"input":9,"output":11`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := protocol.Serve(t, append(c.frames, finish("stop"))...)
			reply, err := f.Generate(conformance.Ask())
			if err != nil || !strings.Contains(text(reply), c.reply) {
				t.Fatalf("got %s, %v; want %s", text(reply), err, c.reply)
			}
			next := conformance.Ask(model.Message{Role: model.RoleAssistant, Model: f.Endpoint.Info.Name, Content: reply.Content})
			if body := f.Send(next).Body; !strings.Contains(body, c.back) {
				t.Errorf("sent back %s; want %s", body, c.back)
			}
		})
	}
}

func TestFailedReplies(t *testing.T) {
	for stream, want := range map[string]model.ErrorKind{
		delta(`"refusal":"I can't"`) + finish("stop"):      model.Refused,
		finish("content_filter"):                           model.Refused,
		finish("network_error"):                            model.Outage,
		conformance.Event(`{"choices":[`) + finish("stop"): "",
	} {
		_, err := protocol.Serve(t, stream).Generate(conformance.Ask())
		if got, ok := errors.AsType[*model.Error](err); !ok || got.Kind != want {
			t.Errorf("%s: got %#v, want kind %q", stream, err, want)
		}
	}
}

func TestQuirks(t *testing.T) {
	schema := json.RawMessage(`{"type":"object","properties":{}}`)
	req := conformance.Ask(
		model.Message{Role: model.RoleAssistant, Content: model.Content{{Type: model.ToolCall, ID: "call_1", Name: "ls", Arguments: "{}"}}},
		model.Message{Role: model.RoleTool, CallID: "call_1", Content: model.TextContent("a.go")},
	)
	req.System, req.Tools = "rules", []model.Tool{{Name: "ls", Parameters: schema}}
	req.Options = model.Options{MaxTokens: 9, Reasoning: model.ReasoningMax, RequireTool: true, Format: schema}
	const shared = `"tools":[{"type":"function","function":{"name":"ls","parameters":{"type":"object","properties":{}}}}],"tool_choice":"required",` +
		`"response_format":{"type":"json_schema","json_schema":{"name":"result","schema":{"type":"object","properties":{}}}},`

	f := protocol.Serve(t, finish("stop"))
	got := f.Send(req)
	want := `{"model":"test-model",` + shared + `"max_tokens":9,"reasoning_effort":"high","stream":true,"stream_options":{"include_usage":true},` +
		`"messages":[{"role":"system","content":"rules"},{"role":"user","content":"the task"},` +
		`{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"ls","arguments":"{}"}}]},` +
		`{"role":"tool","content":"a.go","tool_call_id":"call_1"}]}`
	if got.Body != want || got.URL.Path != "/chat/completions" || got.Header.Get("Authorization") != "Bearer "+conformance.Key {
		t.Errorf("sent %s %v\n%s\nwant\n%s", got.URL, got.Header, got.Body, want)
	}

	f.Endpoint.Quirks = endpoint.Quirks{
		DeveloperRole: true, MaxCompletionTokens: true, NestedEffort: true, ReasoningContent: true,
		ShortCallIDs: true, NoStreamOptions: true, CacheControl: true, Initiator: true,
	}
	got = f.Send(req)
	for _, want := range []string{`"role":"developer"`, `"reasoning_content":""`,
		shared + `"max_completion_tokens":9,"reasoning":{"effort":"high"},"cache_control":{"type":"ephemeral"},"stream":true,"messages"`} {
		if !strings.Contains(got.Body, want) || strings.Contains(got.Body, "call_1") || got.Header.Get("X-Initiator") != "agent" {
			t.Errorf("sent %v %s\nwant %s", got.Header, got.Body, want)
		}
	}
}
