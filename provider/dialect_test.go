package provider_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/anthropic"
	"github.com/astralis-go/astralis/provider/bedrock"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/gemini"
	"github.com/astralis-go/astralis/provider/internal/wire"
	"github.com/astralis-go/astralis/provider/ollama"
	"github.com/astralis-go/astralis/provider/openaichat"
	"github.com/astralis-go/astralis/provider/openairesponses"
)

// A dialect is how one protocol says a reply, in pieces of text and then a call of read.
type dialect struct {
	open func(endpoint.Endpoint) model.Provider
	// text has a %s for a JSON string. The last of rest ends the reply.
	first, text string
	rest        []string
	// whole is the reply "Hi." and the call, not streamed.
	whole string
	id    string
}

var dialects = map[string]dialect{
	"chat": {
		open:  openaichat.New,
		first: `{"id":"r1","model":"m1","choices":[{"delta":{"role":"assistant"}}],"error":null}`,
		text:  `{"choices":[{"delta":{"content":%s},"finish_reason":""}]}`,
		rest: []string{
			`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"read","arguments":"{\"n\":1}"}}]}}]}`,
			`{"choices":[{"delta":{},"finish_reason":"tool_calls"}]}`,
		},
		whole: `{"id":"r1","model":"m1","choices":[{"message":{"tool_calls":[{"id":"a","function":{"name":"read","arguments":{"n":1}}}],"content":"Hi."}}]}`,
		id:    "r1",
	},
	"responses": {
		open:  openairesponses.New,
		first: `{"type":"response.created","response":{"id":"r1","model":"m1"}}`,
		text:  `{"type":"response.output_text.delta","delta":%s}`,
		rest: []string{
			`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"a","name":"read"}}`,
			`{"type":"response.function_call_arguments.delta","delta":"{\"n\":1}"}`,
			`{"type":"response.completed","response":{}}`,
		},
		whole: `{"id":"r1","model":"m1","error":null,"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"Hi."}]},` +
			`{"type":"function_call","call_id":"a","name":"read","arguments":{"n":1}}]}`,
		id: "r1",
	},
	"messages": {
		open:  anthropic.New,
		first: `{"type":"message_start","message":{"id":"r1","model":"m1"}}`,
		text:  `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":%s}}`,
		rest: []string{
			`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"read","input":{}}}`,
			`{"type":"content_block_delta","delta":{"type":"input_json_delta","partial_json":"{\"n\":1}"}}`,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`,
		},
		whole: `{"type":"message","id":"r1","model":"m1","stop_reason":"tool_use","content":[{"type":"text","text":"Hi."},{"type":"tool_use","id":"a","name":"read","input":{"n":1}}]}`,
		id:    "r1",
	},
	"gemini": {
		open:  gemini.New,
		first: `{"responseId":"r1","modelVersion":"m1"}`,
		text:  `{"candidates":[{"content":{"parts":[{"text":%s}]}}]}`,
		rest: []string{
			`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"read","args":{"n":1}}}]}}]}`,
			`{"candidates":[{"finishReason":"STOP"}]}`,
		},
		whole: `{"responseId":"r1","modelVersion":"m1","candidates":[{"finishReason":"STOP","content":{"parts":[{"text":"Hi."},{"functionCall":{"name":"read","args":{"n":1}}}]}}]}`,
		id:    "r1",
	},
	"ollama": {
		open:  ollama.New,
		first: `{"model":"m1","message":{}}`,
		text:  `{"message":{"content":%s}}`,
		rest:  []string{`{"message":{"tool_calls":[{"function":{"name":"read","arguments":{"n":1}}}]}}`, `{"done":true}`},
		whole: `{"model":"m1","done":true,"message":{"content":"Hi.","tool_calls":[{"function":{"name":"read","arguments":"{\"n\":1}"}}]}}`,
	},
}

func (d dialect) events(pieces ...string) []string {
	events := []string{d.first}
	for _, piece := range pieces {
		events = append(events, fmt.Sprintf(d.text, wire.Pack(piece)))
	}
	return append(events, d.rest...)
}

// framings are the ways in which servers put events into a body.
var framings = map[string]func(events []string) string{
	"plain":              sse,
	"CRLF":               func(e []string) string { return strings.ReplaceAll(sse(e), "\n", "\r\n") },
	"CR":                 func(e []string) string { return strings.ReplaceAll(sse(e), "\n", "\r") },
	"a BOM":              func(e []string) string { return "\uFEFF" + sse(e) },
	"no last blank line": func(e []string) string { return strings.TrimSuffix(sse(e), "\n") },
	"no last line end":   func(e []string) string { return strings.TrimSpace(sse(e)) },
	"no blank lines":     func(e []string) string { return "data:" + strings.Join(e, "\ndata:") + "\ndata:[DONE]" },
	"no reason":          func(e []string) string { return sse(e[:len(e)-1]) + "data: [DONE]\n\n" },
	"pings": func(e []string) string {
		return strings.ReplaceAll(sse(e), "data: ", ": wait\n\nevent: ping\ndata: 12:00\n\ndata: keep-alive\n\ndata: ")
	},
	"lines of JSON": func(e []string) string { return strings.Join(e, "\r\n\r\n") },
	"an array":      func(e []string) string { return "\n[" + strings.Join(e, ",\n") + "]" },
}

func sse(events []string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

func useTransport(t *testing.T, answer transport) {
	original := wire.Client().Transport
	wire.Client().Transport = answer
	t.Cleanup(func() { wire.Client().Transport = original })
}

// An exchange is one call, to a server that sends each of its pieces in a read of its own.
type exchange struct {
	pieces      []string
	contentType string
	// model is new for each exchange unless it is set, so that none learns from another.
	model  string
	system string
	prompt string
	deltas []model.Delta
}

func (x *exchange) call(t *testing.T, open func(endpoint.Endpoint) model.Provider) (*model.Reply, error) {
	useTransport(t, func(r *http.Request) (*http.Response, error) {
		var body []io.Reader
		for _, piece := range x.pieces {
			body = append(body, strings.NewReader(piece))
		}
		if strings.Contains(r.URL.Path, "/api/") && r.URL.Path != "/api/chat" {
			body = []io.Reader{strings.NewReader(`{"version":"0.24.0","capabilities":["completion","tools"]}`)}
		}
		header := http.Header{"Content-Type": {cmp.Or(x.contentType, "text/event-stream")}, "X-Amzn-Requestid": {"r1"}}
		return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(io.MultiReader(body...))}, nil
	})
	p := open(endpoint.Endpoint{BaseURL: "http://fake:1", Model: cmp.Or(x.model, wire.NewCallID()), APIKey: "key"})
	req := &model.Request{System: x.system, Messages: []model.Message{{Role: model.RoleUser, Content: model.TextContent(cmp.Or(x.prompt, "go"))}}}
	return p.Generate(t.Context(), req, func(d model.Delta) { x.deltas = append(x.deltas, d) })
}

func (x *exchange) shown(kind model.DeltaKind) (text string) {
	for _, d := range x.deltas {
		if d.Kind == kind {
			text += d.Text
		}
	}
	return text
}

// chop cuts text into pieces of 1 to most parts, between the given parts.
func chop(random *rand.Rand, parts []string, most int) (pieces []string) {
	for len(parts) > 0 {
		n := min(1+random.IntN(most), len(parts))
		pieces = append(pieces, strings.Join(parts[:n], ""))
		parts = parts[n:]
	}
	return pieces
}

func eachByte(text string) (parts []string) {
	for i := range len(text) {
		parts = append(parts, text[i:i+1])
	}
	return parts
}

// gist is a reply's text and calls.
func gist(reply *model.Reply, err error) string {
	if err != nil {
		return err.Error()
	}
	text := reply.Content.Text()
	for _, call := range reply.Content.Calls() {
		text += " " + call.Name + call.Arguments
	}
	return text
}

func TestEveryFramingGivesTheSameReply(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 17))
	for protocol, d := range dialects {
		bodies := map[string]string{"whole": " \n" + strings.ReplaceAll(d.whole, `,"`, ",\n  \""), "whole in an event": sse([]string{d.whole})}
		for name, frame := range framings {
			bodies[name] = frame(d.events("H", "i."))
		}
		for name, body := range bodies {
			for _, most := range []int{1, 9, len(body)} {
				x := exchange{pieces: chop(random, eachByte(body), most), contentType: []string{"", "application/json", "text/plain"}[most%3]}
				reply, err := x.call(t, d.open)
				if got := gist(reply, err); got != `Hi. read{"n":1}` || x.shown(model.DeltaText) != "Hi." {
					t.Fatalf("%s, %s: got %s, and showed %q", protocol, name, got, x.shown(model.DeltaText))
				}
				if reply.Source != (model.Source{ID: d.id, Model: "m1", Server: "fake:1"}) || reply.Stop != model.StopToolUse {
					t.Fatalf("%s, %s: got %+v", protocol, name, reply)
				}
			}
		}
	}
}

func TestACutStreamFailsInEveryFraming(t *testing.T) {
	for protocol, d := range dialects {
		events := d.events("Hi.")
		for name, frame := range framings {
			body := frame(events)
			end := strings.LastIndex(body, "}") + 1
			if name == "no reason" {
				end = strings.LastIndex(body, "]") + 1
			}
			for n := end - 1; n >= 0; n -= 1 + (end-n)/16 {
				reply, err := (&exchange{pieces: []string{body[:n]}}).call(t, d.open)
				if failure, ok := errors.AsType[*model.Error](err); !ok || failure.Kind != model.Outage {
					t.Fatalf("%s, %s, cut to %q: got %s", protocol, name, body[:n], gist(reply, err))
				}
			}
		}
	}
}

func TestAMarkedEndDoesNotPassWhatIsPlainlyUnfinished(t *testing.T) {
	chat := dialects["chat"]
	for _, event := range []string{
		chat.first,
		fmt.Sprintf(chat.text, `"<think>Let me"`),
		strings.Replace(chat.rest[0], "1}", "1", 1),
	} {
		_, err := (&exchange{pieces: []string{sse([]string{event, "[DONE]"})}}).call(t, chat.open)
		if !errors.Is(err, wire.ErrCut) {
			t.Errorf("%s: got %v", event, err)
		}
	}
}

func TestDoneAfterAStreamThatBrokeOffIsNoReply(t *testing.T) {
	chatArguments := func(piece string) string {
		return fmt.Sprintf(`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"read","arguments":%q}}]}}]}`, piece)
	}
	for protocol, streams := range map[string][][]string{
		"chat": {
			{"TEXT", `{"choices":[{"finish_reason":"timeout"}]}`},
			{"TEXT", `{"choices":[{"finish_reason":"upstream_error"}]}`},
			{chatArguments(`{"a":[`), chatArguments(`{"n":`), chatArguments(`{"n":1}`)},
			{"TEXT", `{"detail":"it broke"}`},
			{"TEXT", `{"type":"error","message":"it broke"}`},
			{"TEXT", `{"code":502,"message":"it broke"}`},
			{"TEXT", `{"choices":null,"base_resp":{"status_code":1013,"status_msg":"it broke"}}`},
		},
		"messages": {
			{`{"type":"content_block_start","index":0,"content_block":{"type":"text"}}`, "TEXT"},
			{dialects["messages"].rest[0], `{"type":"content_block_delta","delta":{"type":"input_json_delta","partial_json":""}}`},
		},
		"responses": {
			{`{"type":"response.output_item.added","item":{"type":"message"}}`, "TEXT"},
			{dialects["responses"].rest[0]},
		},
	} {
		d := dialects[protocol]
		for _, events := range streams {
			body := strings.Replace(sse(append(events, "[DONE]")), "TEXT", fmt.Sprintf(d.text, `"Half"`), 1)
			reply, err := (&exchange{pieces: []string{body}}).call(t, d.open)
			if failure, ok := errors.AsType[*model.Error](err); !ok || failure.Kind != model.Outage {
				t.Errorf("%s, %s: got %s", protocol, events, gist(reply, err))
			}
		}
	}
}

func TestAMadeUpReasonToStopIsReadByItsWords(t *testing.T) {
	chat := dialects["chat"]
	for reason, want := range map[string]model.StopReason{
		"context_length_exceeded": model.StopLength, "token_limit": model.StopLength, "stop_token": model.StopEnd, "finished": model.StopEnd,
	} {
		x := exchange{pieces: []string{sse([]string{fmt.Sprintf(`{"choices":[{"delta":{"content":"Hi"},"finish_reason":%q}]}`, reason)})}}
		if reply, err := x.call(t, chat.open); err != nil || reply.Stop != want {
			t.Errorf("%s: got %+v, %v", reason, reply, err)
		}
	}
}

func TestResponsesWithNoDeltasAndHalfAList(t *testing.T) {
	d := dialects["responses"]
	x := exchange{pieces: []string{sse([]string{
		`{"type":"response.output_text.done","text":"Hi."}`,
		d.rest[0],
		`{"type":"response.function_call_arguments.done","arguments":"{\"n\":1}"}`,
		`{"type":"response.completed","response":{"output":[{"type":"reasoning","summary":[]}]}}`,
	})}}
	if got := gist(x.call(t, d.open)); got != `Hi. read{"n":1}` {
		t.Errorf("got %s", got)
	}
}

func TestAnErrorInPlaceOfAReply(t *testing.T) {
	for protocol, d := range dialects {
		begun := sse([]string{d.first, fmt.Sprintf(d.text, `"Hi"`)})
		for body, want := range map[string]string{
			begun + "event: error\ndata: it broke\n\ndata: [DONE]\n\n":          "it broke",
			begun + "error: {\"message\":\"it broke\"}\n\ndata: [DONE]\n\n":     "it broke",
			begun + "{\n  \"error\": {\n    \"message\": \"it broke\"\n }\n}\n": "it broke",
			`{"error":{"message":"it broke"}}`:                                  "it broke",
			`{"code":500,"msg":"it broke"}`:                                     "it broke",
			`{"status":"ok"}`:                                                   `"baseUrl"`,
			"It works!":                                                         `"baseUrl"`,
			"<!doctype html><title>Log in</title><script>":                      "web page: Log in;",
		} {
			reply, err := (&exchange{pieces: []string{body}, contentType: "text/plain"}).call(t, d.open)
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s, %q: got %s", protocol, body, gist(reply, err))
			}
		}
	}
}

func TestEachPingIsReported(t *testing.T) {
	for protocol, d := range dialects {
		for _, ping := range []string{": wait\n\n", "\n", "event: ping\ndata: {\"type\":\"ping\"}\n\n"} {
			x := exchange{pieces: append(slices.Repeat([]string{ping}, 5), sse(d.events("Hi.")))}
			if _, err := x.call(t, d.open); err != nil || !slices.Equal(x.deltas[:5], make([]model.Delta, 5)) {
				t.Errorf("%s, %q: got %v, %v", protocol, ping, x.deltas, err)
			}
		}
	}
}

func TestConverseNotStreamed(t *testing.T) {
	x := exchange{pieces: []string{`{"stopReason":"tool_use","output":{"message":{"content":[{"reasoningContent":{"reasoningText":{"text":"Hm."}}},
		{"text":"<thinking>So.</thinking>\nHi."},{"toolUse":{"toolUseId":"a","name":"read","input":{"n":1}}}]}}}`}}
	reply, err := x.call(t, func(e endpoint.Endpoint) model.Provider { return bedrock.New(e, "us-east-1") })
	if got := gist(reply, err); got != `Hi. read{"n":1}` || reply.Source.ID != "r1" || reply.Content[0].Text != "Hm." {
		t.Errorf("got %s, %+v", got, reply)
	}
}

func TestMessagesWithOneIndexAndIDForAllCalls(t *testing.T) {
	d := dialects["messages"]
	start, arguments, end := d.rest[0], d.rest[1], d.rest[2]
	x := exchange{pieces: []string{sse([]string{start, arguments, arguments, start, strings.Replace(arguments, "1}", "2}", 1), end})}}
	reply, err := x.call(t, d.open)
	if got := gist(reply, err); got != ` read{"n":1} read{"n":2}` || reply.Content[0].ID == reply.Content[1].ID {
		t.Errorf("got %s, %+v", got, reply)
	}
}

func TestBilledCost(t *testing.T) {
	ends := map[string]string{
		"chat":      `{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2,%s}}`,
		"responses": `{"type":"response.completed","response":{"usage":{"input_tokens":9,%s}}}`,
		"messages":  `{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":9,%s}}`,
	}
	for fields, want := range map[string]string{
		`"cost":0.5`: "0.5",
		`"cost":0.5,"is_byok":false,"cost_details":{"upstream_inference_cost":0.5}`:                                           "0.5",
		`"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":5}`:                                             "5.25",
		`"cost":0,"is_byok":true,"cost_details":{"upstream_inference_prompt_cost":1,"upstream_inference_completions_cost":2}`: "3",
		`"cost":0,"is_byok":false`:       "0",
		`"cost_in_usd_ticks":2500000000`: "0.25",
		`"cost":{"total_cost":0.5}`:      "0.5",
		`"cost":0.25,"is_byok":true`:     "null",
		`"cost":0`:                       "null",
		`"cost":-1`:                      "null",
		`"cost":1e999`:                   "null",
		`"estimated_cost":1`:             "null",
	} {
		for protocol, end := range ends {
			d := dialects[protocol]
			x := exchange{pieces: []string{sse([]string{fmt.Sprintf(d.text, `"Hi."`), fmt.Sprintf(end, fields)})}}
			reply, err := x.call(t, d.open)
			if err != nil || string(wire.Pack(reply.Usage.Cost)) != want {
				t.Errorf("%s, %s: got %s, %v; want %s", protocol, fields, wire.Pack(reply), err, want)
			}
		}
	}
}
