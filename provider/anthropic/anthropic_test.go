package anthropic_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/anthropic"
	"github.com/astralis-go/astralis/provider/endpoint"
	c "github.com/astralis-go/astralis/provider/internal/conformance"
)

var protocol = c.Protocol{
	New:        anthropic.New,
	Encode:     encode,
	Overloaded: event("error", `"error":{"type":"overloaded_error","message":"try later"}`),
	Signs:      true,
}

func event(kind, fields string, args ...any) string {
	return "event: " + kind + "\n" + c.Event(`{"type":"`+kind+`",`+fmt.Sprintf(fields, args...)+`}`)
}

func start(i int, block string) string {
	return event("content_block_start", `"index":%d,"content_block":%s`, i, block)
}

func delta(i int, kind, field, text string) string {
	return event("content_block_delta", `"index":%d,"delta":{"type":%q,%q:%s}`, i, kind, field, c.JSON(text))
}

func stop(reason string) string {
	return event("message_delta", `"delta":{"stop_reason":%q},"usage":{"output_tokens":30}`, reason) + "event: message_stop\n" + c.Event(`{"type":"message_stop"}`)
}

func encode(reply model.Reply) []string {
	frames := []string{
		event("message_start", `"message":{"role":"assistant","content":[],"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":1}}`,
			reply.Usage.Input-reply.Usage.CacheRead, reply.Usage.CacheRead),
		"event: ping\n" + c.Event(`{"type":"ping"}`),
	}
	for i, b := range reply.Content {
		switch b.Type {
		case model.Thinking:
			frames = append(frames, start(i, `{"type":"thinking","thinking":"","signature":""}`),
				delta(i, "thinking_delta", "thinking", b.Text), delta(i, "signature_delta", "signature", c.Signature))
		case model.ToolCall:
			frames = append(frames, start(i, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, b.ID, b.Name)),
				delta(i, "input_json_delta", "partial_json", b.Arguments[:1]), delta(i, "input_json_delta", "partial_json", b.Arguments[1:]))
		default:
			if i > 0 && reply.Content[i-1].Type == model.Text {
				frames = slices.Insert(frames, len(frames)-1, delta(0, "text_delta", "text", b.Text))
				continue
			}
			frames = append(frames, start(i, `{"type":"text","text":""}`), delta(i, "text_delta", "text", b.Text))
		}
		frames = append(frames, event("content_block_stop", `"index":%d`, i))
	}
	return append(frames, stop(map[model.StopReason]string{model.StopEnd: "end_turn", model.StopToolUse: "tool_use", model.StopLength: "max_tokens"}[reply.Stop]))
}

func TestConformance(t *testing.T) { protocol.Run(t) }

func TestRealServer(t *testing.T) { protocol.Real(t) }

func BenchmarkCall(b *testing.B) {
	newest := protocol // which costs a checksum of the history
	newest.New = func(e endpoint.Endpoint) model.Provider {
		e.Model = "claude-sonnet-5-5"
		return anthropic.New(e)
	}
	newest.Benchmark(b)
}

func serve(t *testing.T, id string, frames ...string) *c.Fake {
	f := protocol.Serve(t, frames...)
	f.Endpoint.Model = id
	return f
}

func TestSecondTurn(t *testing.T) {
	f := serve(t, "claude-sonnet-5-5", protocol.ToolUse()...)
	c.WantTurn(t, f.Send(f.SecondTurn()).Body)
}

func TestAddressAndKeys(t *testing.T) {
	for _, test := range []struct{ suffix, key, keyHeader, want string }{
		{"", "k", "", "/v1/messages k||"},
		{"/v1/", "k", "", "/v1/messages k||"},
		{"/anthropic", "k", "Authorization", "/anthropic/v1/messages |Bearer k|"},
		{"", "sk-ant-oat01-x", "", "/v1/messages |Bearer sk-ant-oat01-x|oauth-2025-04-20"},
	} {
		f := protocol.Serve(t, protocol.Say("hi")...)
		f.Endpoint.BaseURL += test.suffix
		f.Endpoint.APIKey, f.Endpoint.KeyHeader = test.key, test.keyHeader
		r := f.Send(c.Ask())
		got := fmt.Sprintf("%s %s|%s|%s", r.URL, r.Header.Get("X-Api-Key"), r.Header.Get("Authorization"), r.Header.Get("Anthropic-Beta"))
		if got != test.want || r.Header.Get("Anthropic-Version") != "2023-06-01" || r.UserAgent() != "astralis" {
			t.Errorf("got %q with %v, want %q", got, r.Header, test.want)
		}
	}
}

func TestOptionsByModel(t *testing.T) {
	const adaptive = `"thinking":{"type":"adaptive","display":"summarized"}`
	for _, test := range []struct {
		id    string
		level model.Reasoning
		want  string
	}{
		{"claude-3-5-haiku-20241022", "high", `{"max_tokens":4096,"temperature":0,"tool_choice":{"type":"any"}}`},
		{"claude-sonnet-4-20250514", "", `{"max_tokens":32000,"temperature":0,"tool_choice":{"type":"any"}}`},
		{"claude-haiku-4-5", "low", `{"max_tokens":32000,"thinking":{"type":"enabled","budget_tokens":2048}}`},
		{"claude-haiku-4-5", "max", `{"max_tokens":32000,"thinking":{"type":"enabled","budget_tokens":16000}}`},
		{"anthropic/claude-sonnet-4.6", "minimal", `{"max_tokens":32000,` + adaptive + `,"effort":"low"}`},
		{"claude-opus-4-7", "", `{"max_tokens":32000,"tool_choice":{"type":"any"}}`},
		{"claude-sonnet-5", "", `{"max_tokens":32000,"tool_choice":{"type":"any"}}`},
		{"claude-sonnet-5-5", "", `{"max_tokens":32000,` + adaptive + `}`},
		{"claude-fable-5-1", "max", `{"max_tokens":32000,` + adaptive + `,"effort":"max"}`},
		{"claude-novel", "", `{"max_tokens":32000,` + adaptive + `}`},
		{"tiny", "high", `{"max_tokens":4096,"temperature":0,"tool_choice":{"type":"any"}}`},
	} {
		t.Run(test.id, func(t *testing.T) {
			f := serve(t, test.id, protocol.Say("hi")...)
			f.Endpoint.Reasons, f.Endpoint.Efforts = false, nil
			req := c.Ask()
			req.Tools = []model.Tool{{Name: "read", Parameters: json.RawMessage(c.Schema)}}
			req.Options = model.Options{Temperature: new(0.0), RequireTool: true, Reasoning: test.level}
			f.Send(req).Want(t, "{max_tokens,temperature,tool_choice,thinking,output_config.effort}", test.want)
		})
	}
}

func TestDescribeKnowsTheNewest(t *testing.T) {
	info, err := anthropic.New(endpoint.Endpoint{Model: "claude-sonnet-5-5"}).Describe(t.Context(), "")
	if err != nil || !info.FixedTemperature || info.StructuredOutput != model.ViaToolAuto {
		t.Errorf("got %+v, %v", info, err)
	}
}

func TestThinkingAfterAChange(t *testing.T) {
	for name, change := range map[string]func(*model.Request){
		"system":  func(r *model.Request) { r.System = "other rules" },
		"tools":   func(r *model.Request) { r.Tools = nil },
		"message": func(r *model.Request) { r.Messages[0].Content = model.TextContent("a summary") },
	} {
		for id, first := range map[string]string{"claude-sonnet-5-5": `"text"`, "claude-sonnet-4-5": `"thinking"`} {
			t.Run(name+" "+id, func(t *testing.T) {
				f := serve(t, id, protocol.ToolUse()...)
				req := f.SecondTurn()
				change(req)
				reply, err := f.Generate(req)
				if err != nil {
					t.Fatal(err)
				}
				req.Messages = append(req.Messages, model.Message{Role: model.RoleAssistant, Model: f.Endpoint.Info.Name, Content: reply.Content})
				f.Send(req).Want(t, "messages.1.content.0.type", first, "messages.3.content.0.type", `"thinking"`)
			})
		}
	}
}

func TestHiddenThinkingAndBlankText(t *testing.T) {
	f := serve(t, "claude-opus-5-5",
		start(0, `{"type":"thinking","thinking":""}`), delta(0, "signature_delta", "signature", "sig"),
		start(1, `{"type":"redacted_thinking","data":"secret"}`),
		start(2, `{"type":"text","text":"\n\n"}`),
		start(3, `{"type":"tool_use","id":"c","name":"ls","input":{}}`), delta(3, "input_json_delta", "partial_json", ""),
		stop("tool_use"))
	f.Send(f.SecondTurn()).Want(t, "messages.1.content",
		`[{"type":"thinking","thinking":"","signature":"sig"},{"type":"redacted_thinking","data":"secret"},{"type":"tool_use","id":"c","name":"ls","input":{}}]`)
}

func TestFormatKeepsToTheSubset(t *testing.T) {
	object := func(properties string) string { return `{"type":"object","properties":{` + properties + `}}` }
	closed := func(properties string) string {
		return `{"type":"object","properties":{` + properties + `},"additionalProperties":false}`
	}
	many := func(n int, schema string) string {
		var properties []string
		for i := range n {
			properties = append(properties, fmt.Sprintf(`"p%d":%s`, i, schema))
		}
		return strings.Join(properties, ",")
	}
	const text, nullable = `{"type":"string"}`, `{"type":["string","null"]}`
	oneOf := closed(`"value":{"anyOf":[` + closed(`"cash":`+closed("")) + "," + closed(`"due":{"type":["string","null"],"format":"date"}`) + `]}`)
	f := protocol.Serve(t, protocol.Say("{}")...)
	for schema, want := range map[string]string{
		object(`"minimum":{"type":"number","minimum":1}`):                               closed(`"minimum":{"type":"number"}`),
		object(`"a":{"type":"string","format":"uuid","maxLength":9}`):                   closed(`"a":{"type":"string","format":"uuid"}`),
		object(`"a":{"type":"string","format":"path"}`):                                 closed(`"a":` + text),
		object(`"a":{"type":"array","minItems":2,"items":{"oneOf":[{"const":1}]}}`):     closed(`"a":{"type":"array","items":{"anyOf":[{"const":1}]}}`),
		object(`"a":{"type":"array","minItems":1,"items":` + object(`"b":`+text) + `}`): closed(`"a":{"type":"array","minItems":1,"items":` + closed(`"b":`+text) + `}`),
		closed(many(10, text)): closed(many(10, text)),
		oneOf:                  oneOf,

		// The format would be refused, or would allow only an empty object.
		object(`"a":{"type":"object","additionalProperties":` + text + `}`): "",
		object(`"a":{"type":["object","null"]}`):                            "",
		object(`"a":{}`):                                                    "",
		object(`"a":true`):                                                  "",
		object(`"a":{"type":"array"}`):                                      "",
		object(`"a":{"$ref":"#"}`):                                          "",
		object(`"a":{"enum":[[1]]}`):                                        "",
		object(`"a":{"type":"string","anyOf":[{"const":"x"}]}`):             "",
		closed(many(11, text)):                                              "",
		object(`"a":{"anyOf":[` + strings.Repeat(nullable+",", 15) + nullable + `]}`): "",
	} {
		req := c.Ask()
		req.Options.Format = json.RawMessage(schema)
		f.Send(req).Want(t, "output_config.format.schema", want)
	}
}

func TestArgumentsAreAskedForAsTheyAreWritten(t *testing.T) {
	req := c.Ask()
	req.Tools = []model.Tool{{Name: "write", Parameters: json.RawMessage(c.Schema)}}
	f := serve(t, "claude-sonnet-5-5", protocol.Say("hi")...)
	got := f.Send(req)
	got.Want(t, "tools.0.eager_input_streaming", "")
	if beta := got.Header.Get("Anthropic-Beta"); beta != "fine-grained-tool-streaming-2025-05-14" {
		t.Errorf("a host that may refuse the tool's field is sent the beta %q", beta)
	}

	f.Endpoint.Quirks.ToolStream = true
	got = f.Send(req)
	got.Want(t, "tools.0.eager_input_streaming", "true")
	if beta := got.Header.Get("Anthropic-Beta"); beta != "" {
		t.Errorf("sent the beta %q as well", beta)
	}
}

func TestLaterUsageReplacesEarlier(t *testing.T) {
	reply, err := protocol.Serve(t,
		event("message_start", `"message":{"usage":{"input_tokens":999,"cache_read_input_tokens":50,"cache_creation_input_tokens":20}}`),
		event("message_delta", `"delta":{},"usage":{"input_tokens":0,"cache_read_input_tokens":null}`), stop("end_turn")).Generate(c.Ask())
	if err != nil || *reply.Usage != (model.Usage{Input: 70, CacheRead: 50, CacheWrite: 20, Output: 30}) {
		t.Errorf("got %s, %v", c.JSON(reply), err)
	}
}

func TestCallsThatReachTheLimitAreCutOff(t *testing.T) {
	req := c.Ask()
	req.Options.MaxTokens = 30
	if reply, err := protocol.Serve(t, protocol.ToolUse()...).Generate(req); err != nil || reply.Stop != model.StopLength {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestEndings(t *testing.T) {
	for reason, want := range map[string]model.StopReason{"stop_sequence": model.StopEnd, "model_context_window_exceeded": model.StopLength} {
		if reply, err := protocol.Serve(t, stop(reason)).Generate(c.Ask()); err != nil || reply.Stop != want {
			t.Errorf("%s: got %+v, %v", reason, reply, err)
		}
	}
	for reason, kind := range map[string]model.ErrorKind{"refusal": model.Refused, "pause_turn": ""} {
		_, err := protocol.Serve(t, stop(reason)).Generate(c.Ask())
		c.WantError(t, err, kind, reason)
	}
	// A reply is whole once it has a reason to stop, even with no message_stop.
	if _, err := protocol.Serve(t, event("message_delta", `"delta":{"stop_reason":"end_turn"}`)).Generate(c.Ask()); err != nil {
		t.Error(err)
	}
	_, err := protocol.Serve(t, start(0, `{"type":"text","text":"hi"}`)).Generate(c.Ask())
	c.WantError(t, err, model.Outage, "before the reply was complete")
}
