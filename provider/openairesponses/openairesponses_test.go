package openairesponses_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/model"
	c "github.com/astralis-go/astralis/provider/internal/conformance"
	"github.com/astralis-go/astralis/provider/openairesponses"
)

var protocol = c.Protocol{
	New:        openairesponses.New,
	Encode:     encode,
	Overloaded: event("error", `"code":"server_error","message":"try later"`),
	Signs:      true,
}

func event(kind, fields string, args ...any) string {
	return "event: " + kind + "\n" + c.Event(`{"type":"`+kind+`",`+fmt.Sprintf(fields, args...)+`}`)
}

func done(item string) string { return event("response.output_item.done", `"item":%s`, item) }

func completed(items ...string) string {
	return event("response.completed", `"response":{"status":"completed","output":[%s]}`, strings.Join(items, ","))
}

func encode(reply model.Reply) []string {
	frames := []string{event("response.created", `"response":{"status":"in_progress"}`)}
	var items []string
	for i, b := range reply.Content {
		if b.Type == model.Text && i > 0 && reply.Content[i-1].Type == model.Text {
			frames = slices.Insert(frames, len(frames)-1, event("response.output_text.delta", `"delta":%s`, c.JSON(b.Text)))
			continue
		}
		switch b.Type {
		case model.Thinking:
			frames = append(frames, event("response.reasoning_summary_text.delta", `"delta":%s`, c.JSON(b.Text)))
			items = append(items, fmt.Sprintf(`{"type":"reasoning","id":"rs_%d","summary":[{"type":"summary_text","text":%s}],"encrypted_content":%q}`, i, c.JSON(b.Text), c.Signature))
		case model.ToolCall:
			frames = append(frames, event("response.function_call_arguments.delta", `"delta":%s`, c.JSON(b.Arguments)))
			items = append(items, fmt.Sprintf(`{"type":"function_call","id":"fc_%d","status":"completed","call_id":%q,"name":%q,"arguments":%s}`, i, b.ID, b.Name, c.JSON(b.Arguments)))
		default:
			frames = append(frames, event("response.output_text.delta", `"delta":%s`, c.JSON(b.Text)))
			items = append(items, fmt.Sprintf(`{"type":"message","id":"msg_%d","status":"completed","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":%s,"annotations":[]}]}`, i, c.JSON(reply.Content.Text())))
		}
		frames = append(frames, done(items[len(items)-1]))
	}
	status, details := "completed", "null"
	if reply.Stop == model.StopLength {
		status, details = "incomplete", `{"reason":"max_output_tokens"}`
	}
	return append(frames, event("response."+status,
		`"response":{"status":%q,"error":null,"incomplete_details":%s,"output":[%s],"usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d},"output_tokens":%d}}`,
		status, details, strings.Join(items, ","), reply.Usage.Input, reply.Usage.CacheRead, reply.Usage.CacheWrite, reply.Usage.Output))
}

func TestConformance(t *testing.T) { protocol.Run(t) }

func TestRealServer(t *testing.T) { protocol.Real(t) }

func BenchmarkCall(b *testing.B) { protocol.Benchmark(b) }

func TestSecondTurn(t *testing.T) {
	f := protocol.Serve(t, protocol.ToolUse()...)
	got := f.Send(f.SecondTurn())
	c.WantTurn(t, got.Body)
	if got.URL.Path != "/responses" || got.Header.Get("Authorization") != "Bearer "+c.Key {
		t.Errorf("sent %s with %v", got.URL, got.Header)
	}
}

func TestOptions(t *testing.T) {
	f := protocol.Serve(t, protocol.ToolUse()...)
	req := f.SecondTurn()
	req.Options = model.Options{MaxTokens: 1, RequireTool: true}
	req.Origin.RunID = strings.Repeat("r", 100)
	f.Endpoint.Reasons = false
	f.Send(req).Want(t, "max_output_tokens", "16", "tool_choice", `"required"`, "prompt_cache_key", c.JSON(strings.Repeat("r", 64)), "reasoning", "", "include", "")
}

func TestIDsGoWithTheirReasoning(t *testing.T) {
	f := protocol.Serve(t, protocol.ToolUse()...)
	req := f.SecondTurn()
	req.Messages[1].Content = req.Messages[1].Content[1:]
	f.Send(req).Want(t, "input.#.id", "[]", "input.1.phase", `"commentary"`, "input.2.call_id", `"call_1"`)
}

const (
	bareReasoning   = `{"type":"reasoning","id":"rs_1","summary":[]}`
	sealedReasoning = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"sealed"}`
	call            = `{"type":"function_call","id":"fc_1","call_id":"c1","name":"read","arguments":"{}"}`
)

func TestReasoningFromEitherAccount(t *testing.T) {
	for name, frames := range map[string][]string{
		"only at the end":  {done(bareReasoning), done(call), completed(sealedReasoning, call)},
		"only when done":   {done(sealedReasoning), done(call), completed(bareReasoning, call)},
		"no final listing": {done(sealedReasoning), done(call), completed()},
	} {
		t.Run(name, func(t *testing.T) {
			f := protocol.Serve(t, frames...)
			f.Send(f.SecondTurn()).Want(t, "input.1", sealedReasoning, "input.2.id", `"fc_1"`)
		})
	}
	f := protocol.Serve(t, completed(bareReasoning, call))
	f.Send(f.SecondTurn()).Want(t, "input.1.type", `"function_call"`, "input.1.id", "")
}

func TestAzure(t *testing.T) {
	f := protocol.Serve(t, protocol.Say("hi")...)
	f.Endpoint.BaseURL += "/openai/v1?api-version=preview"
	f.Endpoint.KeyHeader = "api-key"
	got := f.Send(c.Ask())
	if got.URL.String() != "/openai/v1/responses?api-version=preview" || got.Header.Get("Api-Key") != c.Key || got.Header.Get("Authorization") != "" {
		t.Errorf("sent %s with %v", got.URL, got.Header)
	}
}

func TestBadEndings(t *testing.T) {
	for _, test := range []struct {
		frame string
		kind  model.ErrorKind
		text  string
	}{
		{event("response.incomplete", `"response":{"incomplete_details":{"reason":"content_filter"}}`), model.Refused, "content_filter"},
		{event("response.incomplete", `"response":{"incomplete_details":{"reason":"novel"}}`), model.Outage, "novel"},
		{completed(`{"type":"message","content":[{"type":"refusal","refusal":"I won't"}]}`), model.Refused, "I won't"},
		{event("response.failed", `"response":{"error":{"code":"context_length_exceeded","message":"too big"}}`), model.Overflow, "too big"},
		{event("response.failed", `"response":{"instructions":"mind the spend limit","error":{"code":"server_error","message":"oops"}}`), model.Outage, "oops"},
		{event("error", `"error":{"code":"insufficient_quota","message":"pay"}`), model.Quota, "pay"},
		{c.Event(`{"error":{"code":500,"message":"crashed"}}`), model.Outage, "crashed"},
	} {
		_, err := protocol.Serve(t, done(call), test.frame).Generate(c.Ask())
		c.WantError(t, err, test.kind, test.text)
	}
}

func TestCutOffCalledComplete(t *testing.T) {
	req := c.Ask()
	for limit, want := range map[int]model.StopReason{30: model.StopLength, 31: model.StopToolUse} {
		req.Options.MaxTokens = limit
		if reply, err := protocol.Serve(t, protocol.ToolUse()...).Generate(req); err != nil || reply.Stop != want {
			t.Errorf("30 tokens of %d: got %+v, %v", limit, reply, err)
		}
	}
	f := protocol.Serve(t, protocol.Say("It was a dark and")...)
	f.Endpoint.Info.ContextWindow = 150
	if reply, err := f.Generate(c.Ask()); err != nil || reply.Stop != model.StopLength {
		t.Errorf("a full window: got %+v, %v", reply, err)
	}
}

func TestUnknownEventsAndCacheWrites(t *testing.T) {
	usage := model.Usage{Input: 100, CacheRead: 60, CacheWrite: 30, Output: 5}
	frames := append([]string{event("response.novel.delta", `"delta":{"a":1}`), done(`{"type":"web_search_call","output":[1]}`)},
		encode(model.Reply{Content: model.TextContent("hi"), Usage: &usage})...)
	if reply, err := protocol.Serve(t, frames...).Generate(c.Ask()); err != nil || reply.Content.Text() != "hi" || *reply.Usage != usage {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestPlanRequest(t *testing.T) {
	named := `{"type":"function_call","call_id":"c1","namespace":"astralis","name":"read","arguments":"{}"}`
	prefixed := `{"type":"function_call","call_id":"c2","name":"astralis.ls","arguments":"{}"}`
	f := protocol.Serve(t, done(named), done(prefixed), completed())
	f.Endpoint.Quirks.ChatGPTPlan = true
	req := f.SecondTurn()
	if calls := req.Messages[1].Content; calls[0].Name != "read" || calls[1].Name != "ls" {
		t.Errorf("got calls %+v", calls)
	}
	req.Options.Temperature = new(0.5)
	f.Send(req).Want(t, "max_output_tokens", "", "temperature", "", "input.1", named, "input.2", prefixed,
		"tools.#.type", `["namespace"]`, "tools.0.tools.0.name", `"read"`)
	req.Messages[1].Model = "other/model"
	f.Send(req).Want(t, "input.2.namespace", `"astralis"`, "input.2.name", `"ls"`)
}

func TestPlanErrors(t *testing.T) {
	for _, test := range []struct {
		code   string
		status int
		kind   model.ErrorKind
		text   string
	}{
		{"subscription_sharing_usage_limit_exceeded", 429, model.Quota, "chatgpt.com/settings/usage"},
		{"subscription_sharing_workplace_individual_usage_limit_exceeded", 429, model.Quota, "limit is reached"},
		{"subscription_sharing_user_not_eligible", 403, model.Auth, "will not help"},
		{"subscription_sharing_route_not_supported", 403, model.Auth, "will not help"},
		{"subscription_sharing_unsupported_capability", 400, "", `accept "tool_choice"`},
		{"subscription_sharing_invalid_user", 401, model.Auth, "no"},
		{"subscription_sharing_usage_unavailable", 503, model.Outage, "later"},
		{"subscription_sharing_user_unavailable", 503, model.Outage, "later"},
		{"chatpass_v2_bad_grant", 403, model.Auth, "astralis login"},
	} {
		cause := fmt.Sprintf(`{"error":{"code":%q,"message":"no","param":"tool_choice"}}`, test.code)
		early := func(w http.ResponseWriter, _ *http.Request) { http.Error(w, cause, test.status) }
		for _, answer := range []http.HandlerFunc{early, protocol.Stream(event("response.failed", `"response":%s`, cause))} {
			f := protocol.Serve(t)
			f.Answer, f.Endpoint.Quirks.ChatGPTPlan = answer, true
			_, err := f.Generate(c.Ask())
			c.WantError(t, err, test.kind, test.text)
		}
	}
}
