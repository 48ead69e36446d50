package wire_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

func TestFailure(t *testing.T) {
	for _, c := range []struct {
		status        int
		body, message string
		kind          model.ErrorKind
	}{
		{400, `{"error":"tool_choice is not supported"}`, "tool_choice is not supported", ""},
		{422, `{"message":{"detail":"extra field"}}`, `{"detail":"extra field"}`, ""},
		{400, `[{"error":{"code":400,"message":"The input token count exceeds the maximum"}}]`, "The input token count exceeds the maximum", model.Overflow},
		{400, `{"error":{"message":"too big","type":"exceed_context_size_error"}}`, "too big", model.Overflow},
		{400, `{"error":{"message":"Failed","code":"tool_use_failed","failed_generation":"<x>"}}`, "Failed <x>", model.Malformed},
		{400, `{"error":{"message":"Failed","code":"tool_use_failed","failed_generation":"rate_limit"}}`, "Failed rate_limit", model.Malformed},
		{500, `{"error":"error parsing tool call: raw='{'"}`, "error parsing tool call: raw='{'", model.Malformed},
		{500, `{"error":{"message":"image input is not supported"}}`, "image input is not supported", ""},
		{413, ``, "Request Entity Too Large", model.Overflow},
		{413, `{"error":{"message":"reduce the length","code":"rate_limit_exceeded"}}`, "reduce the length", model.RateLimit},
		{429, `{"error":{"message":"spent","code":"insufficient_quota"}}`, "spent", model.Quota},
		{429, `{"error":{"message":"spent","type":"enforced_spend_limit_reached"}}`, "spent", model.Quota},
		{429, `{"error":{"message":"spent","details":[{"quotaId":"RequestsPerDayPerProject"}]}}`, "spent", model.Quota},
		{400, `{"error":{"message":"bad","details":[{"reason":"API_KEY_INVALID"}]}}`, "bad", model.Auth},
		{400, `{"error":{"message":"no","code":"content_filter"}}`, "no", model.Refused},
		{502, "<html>\n\x1b[2Jgateway\n</html>", "the answer is a web page: <html> [2Jgateway </html>", model.Outage},
		{200, `{"code":503,"msg":"down"}`, "down", model.Outage},
		{400, `{"error":{"message":"Unsupported value","param":"temperature"}}`, "Unsupported value (temperature)", ""},
		{0, `{"error":{"code":429,"message":"slow"}}`, "slow", model.RateLimit},
		{0, `{"error":{"type":"overloaded_error","message":"busy"}}`, "busy", model.Outage},
		{0, `{"error":{"type":"invalid_request_error","message":"bad"}}`, "bad", ""},
	} {
		if got := wire.Failure(c.status, nil, []byte(c.body)); got.Kind != c.kind || got.Message != c.message {
			t.Errorf("%d %s: got %+v", c.status, c.body, *got)
		}
	}
}

func TestEachVendorsWording(t *testing.T) {
	type answer struct {
		status int
		body   string
	}
	for kind, answers := range map[model.ErrorKind][]answer{
		model.Overflow: {
			{400, `{"error":{"code":"1261","message":"Prompt too long"}}`},
			{500, `{"error":{"code":500,"message":"input (902 tokens) is too large to process. increase the physical batch size (current batch size: 512)","type":"server_error"}}`},
			{400, `{"code":"1261","message":"Prompt exceeds max length"}`},
			{400, `invalid params, context window exceeds limit (2013)`},
			{400, `The input (9 tokens) is longer than the model's context length (8 tokens).`},
			{400, `{"error":{"code":"invalid_parameter_error","message":"Range of input length should be [1, 8]"}}`},
			{400, `litellm.ContextWindowExceededError`},
			{400, `Input length 9 exceeds the maximum allowed input length of 8 tokens.`},
			{400, `prompt token count of 9 exceeds the limit of 8`},
			{400, `decoded body exceeds 50331648 bytes`},
			{400, `Prompt has 9 tokens, but the configured context size is 8 tokens`},
			{500, `prompt too long; exceeded max context length by 1 tokens`},
		},
		model.Quota: {
			{429, `{"error":{"type":"rate_limit_error","code":"1113","message":"请充值"}}`},
			{429, `{"error":{"code":"1308","message":"Usage limit reached for 5 hour"}}`},
			{429, `{"error":{"code":"1310","message":"Weekly/Monthly Limit Exhausted"}}`},
			{429, `{"type":"error","error":{"type":"FreeUsageLimitError","message":"Rate limit exceeded"}}`},
			{429, `{"type":"error","error":{"type":"GoUsageLimitError"}}`},
			{400, `{"error":{"type":"budget_exceeded"}}`},
		},
		model.RateLimit: {
			{429, `{"error":{"code":"1302","message":"High concurrency, request 1308"}}`},
			{429, `Quota exceeded for requests per minute; check your plan and billing details`},
			{429, `Too many tokens, please wait`},
			{0, `{"type":"throttlingException","message":"Too many tokens"}`},
		},
		"": {
			{413, `{"error":{"message":"Request too large for model m on tokens per minute (TPM): Limit 8000, Requested 9000","code":"rate_limit_exceeded"}}`},
			{400, `the number of images exceeds the limit of 20`},
			{500, `tools param requires --jinja flag`},
			{403, `<!DOCTYPE html><title>Blocked</title> rate limit, invalid_api_key`},
		},
	} {
		for _, a := range answers {
			if got := wire.Failure(a.status, nil, []byte(a.body)); got.Kind != kind {
				t.Errorf("%d %s: got %q, want %q", a.status, a.body, got.Kind, kind)
			}
		}
	}
}

func TestALongErrorIsNeverCutInsideAKey(t *testing.T) {
	for padding := 1970; padding < 2010; padding++ {
		got := wire.Failure(401, nil, []byte(strings.Repeat("x", padding)+" sk-0123456789abcdef "+strings.Repeat("y", 9000))).Message
		if len(got) > 2010 || strings.Contains(got, "sk-") != strings.Contains(got, "sk-0123456789abcdef") {
			t.Fatalf("padding %d: got %d bytes, ending %q", padding, len(got), got[max(len(got)-30, 0):])
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for _, c := range []struct {
		header      http.Header
		body        string
		least, most time.Duration
	}{
		{http.Header{"Retry-After-Ms": {"250"}, "Retry-After": {"9"}}, "", 250 * time.Millisecond, 250 * time.Millisecond},
		{http.Header{"Retry-After": {time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)}}, "", 50 * time.Minute, time.Hour},
		{nil, `{"error":{"details":[{},{"retryDelay":"1.5s"}]}}`, 1500 * time.Millisecond, 1500 * time.Millisecond},
		{http.Header{"Retry-After": {"-3"}}, "", 0, 0},
		{http.Header{"Retry-After": {"soon"}}, "", 0, 0},
	} {
		if got := wire.Failure(429, c.header, []byte(c.body)).RetryAfter; got < c.least || got > c.most {
			t.Errorf("%v %s: got %v", c.header, c.body, got)
		}
	}
	if got := wire.Failure(402, http.Header{"Retry-After": {"1"}}, nil); got.Kind != model.RateLimit {
		t.Errorf("a 402 that says when to come back is %q", got.Kind)
	}
}

func TestOverlay(t *testing.T) {
	got, err := wire.Overlay([]byte(`{"a":1,"b":{"c":2,"d":3},"e":[4],"f":5}`), []byte(`{"a":{"z":0},"b":{"d":6},"f":null,"g":7}`))
	if want := `{"e":[4],"a":{"z":0},"b":{"c":2,"d":6},"g":7}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestOverlayKeepsTheStepsToolsAndLimit(t *testing.T) {
	got, err := wire.Overlay([]byte(`{"max_tokens":9,"tools":["result"]}`), []byte(`{"max_tokens":99,"tools":["search"]}`))
	if want := `{"max_tokens":9,"tools":["result","search"]}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestRepeatedCallIDsBecomeUniqueAndStayPaired(t *testing.T) {
	var req model.Request
	for range 3 {
		call := model.Block{Type: model.ToolCall, ID: "0"}
		answer := model.Message{Role: model.RoleTool, CallID: "0"}
		req.Messages = append(req.Messages, model.Message{Role: model.RoleAssistant, Content: model.Content{call, call}}, answer, answer)
	}
	var calls, answers []string
	for _, m := range new(wire.Server).History(&req) {
		for _, call := range m.Content.Calls() {
			calls = append(calls, call.ID)
		}
		if m.Role == model.RoleTool {
			answers = append(answers, m.CallID)
		}
	}
	if !slices.Equal(calls, answers) || len(slices.Compact(slices.Sorted(slices.Values(calls)))) != 6 {
		t.Errorf("calls %q, answers %q", calls, answers)
	}
}

func TestEffortIsTheNearestLevel(t *testing.T) {
	s := wire.Server{Endpoint: endpoint.Endpoint{Efforts: []model.Reasoning{"low", "high"}}}
	for asked, want := range map[model.Reasoning]model.Reasoning{"": "", "minimal": "low", "low": "low", "medium": "high", "max": "high"} {
		if got := s.Effort(&model.Request{Options: model.Options{Reasoning: asked}}); got != want {
			t.Errorf("%q: got %q", asked, got)
		}
	}
}
