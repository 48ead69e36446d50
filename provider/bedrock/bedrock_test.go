package bedrock_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/bedrock"
	"github.com/astralis-go/astralis/provider/endpoint"
	c "github.com/astralis-go/astralis/provider/internal/conformance"
)

// TestMain cuts off every source of AWS credentials that a test does not set up.
func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	m.Run()
}

var protocol = c.Protocol{
	New:         func(e endpoint.Endpoint) model.Provider { return bedrock.New(e, "") },
	Encode:      encode,
	Overloaded:  frame("exception", "serviceUnavailableException", `{"message":"try later"}`),
	ContentType: "application/vnd.amazon.eventstream",
	Signs:       true,
}

func frame(class, kind, payload string) string {
	message := eventstream.Message{Payload: []byte(payload)}
	message.Headers.Set(":message-type", eventstream.StringValue(class))
	message.Headers.Set(":"+class+"-type", eventstream.StringValue(kind))
	message.Headers.Set(":content-type", eventstream.StringValue("application/json"))
	var out strings.Builder
	if err := eventstream.NewEncoder().Encode(&out, message); err != nil {
		panic(err)
	}
	return out.String()
}

func delta(i int, format string, text string) string {
	return frame("event", "contentBlockDelta", fmt.Sprintf(`{"contentBlockIndex":%d,"delta":`+format+`,"p":"abc"}`, i, c.JSON(text)))
}

func stop(reason string) string { return frame("event", "messageStop", `{"stopReason":"`+reason+`"}`) }

func encode(reply model.Reply) []string {
	frames := []string{frame("event", "messageStart", `{"role":"assistant"}`)}
	for i, b := range reply.Content {
		switch b.Type {
		case model.Thinking:
			frames = append(frames, delta(i, `{"reasoningContent":{"text":%s}}`, b.Text), delta(i, `{"reasoningContent":{"signature":%s}}`, c.Signature))
		case model.ToolCall:
			frames = append(frames,
				frame("event", "contentBlockStart", fmt.Sprintf(`{"contentBlockIndex":%d,"start":{"toolUse":{"toolUseId":%q,"name":%q}}}`, i, b.ID, b.Name)),
				delta(i, `{"toolUse":{"input":%s}}`, b.Arguments[:1]), delta(i, `{"toolUse":{"input":%s}}`, b.Arguments[1:]))
		default:
			frames = append(frames, delta(min(i, 1), `{"text":%s}`, b.Text))
		}
	}
	return append(frames,
		stop(map[model.StopReason]string{model.StopEnd: "end_turn", model.StopToolUse: "tool_use", model.StopLength: "max_tokens"}[reply.Stop]),
		frame("event", "metadata", fmt.Sprintf(`{"usage":{"inputTokens":%d,"cacheReadInputTokens":%d,"outputTokens":%d}}`,
			reply.Usage.Input-reply.Usage.CacheRead, reply.Usage.CacheRead, reply.Usage.Output)))
}

func TestConformance(t *testing.T) { protocol.Run(t) }

func BenchmarkCall(b *testing.B) { protocol.Benchmark(b) }

func serve(t *testing.T, id string, frames ...string) *c.Fake {
	f := protocol.Serve(t, frames...)
	f.Endpoint.Model = id
	return f
}

const (
	sonnet    = "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.anthropic.claude-sonnet-5-5-v1:0"
	sonnetURL = "/model/arn%3Aaws%3Abedrock%3Aeu-west-1%3A123456789012%3Ainference-profile%2Feu.anthropic.claude-sonnet-5-5-v1%3A0/converse-stream"
)

func TestSecondTurn(t *testing.T) {
	f := serve(t, sonnet, protocol.ToolUse()...)
	got := f.Send(f.SecondTurn())
	c.WantTurn(t, got.Body)
	if got.RequestURI != sonnetURL || got.Header.Get("Authorization") != "Bearer "+c.Key {
		t.Errorf("sent %s with %v", got.RequestURI, got.Header)
	}
}

func TestByModel(t *testing.T) {
	for _, test := range []struct {
		id, choice, status, cache string
		output                    model.StructuredOutput
	}{
		{"us.anthropic.claude-sonnet-4-20250514-v1:0", `{"any":{}}`, `"error"`, `{"type":"default"}`, ""},
		{"global.anthropic.claude-opus-5-5", "", `"error"`, `{"type":"default"}`, model.ViaToolAuto},
		{"us.amazon.nova-pro-v1:0", `{"any":{}}`, `"error"`, "", ""},
		{"meta.llama3-1-70b-instruct-v1:0", "", "", "", model.ViaToolAuto},
	} {
		f := serve(t, test.id, protocol.ToolUse()...)
		info, err := protocol.New(f.Endpoint).Describe(t.Context(), "")
		if err != nil || info.StructuredOutput != test.output {
			t.Errorf("%s: got %+v, %v", test.id, info, err)
		}
		req := f.SecondTurn()
		req.Options = model.Options{RequireTool: info.StructuredOutput == ""}
		f.Send(req).Want(t, "toolConfig.toolChoice", test.choice, "messages.2.content.1.toolResult.status", test.status, "system.1.cachePoint", test.cache)
	}
}

func TestNothingEmptyIsSent(t *testing.T) {
	f := protocol.Serve(t, protocol.ToolUse()...)
	req := f.SecondTurn()
	req.System, req.Messages[1].Content[1].Text, req.Messages[2].Content = " ", "\n", nil
	f.Send(req).Want(t, "system", "", "messages.1.content.#.text", "[]", "messages.2.content.0.toolResult.content", `[{"text":"(no text)"}]`)
}

func TestCallsBecomeTextWithoutTools(t *testing.T) {
	f := protocol.Serve(t, protocol.ToolUse()...)
	req := f.SecondTurn()
	req.Tools = nil
	before := c.JSON(req)
	f.Send(req).Want(t, "toolConfig", "", "messages.1.content.2.text", `"[Called read with {\"path\":\"ü.go\"}]"`,
		"messages.2.content.#.text", `["[read returned:]","from read","[ls failed:]","from ls"]`)
	if c.JSON(req) != before {
		t.Error("the request was modified")
	}
}

func TestRedactedReasoning(t *testing.T) {
	const piece = `{"reasoningContent":{"redactedContent":%s}}`
	f := serve(t, sonnet, delta(0, piece, "YQ=="), delta(0, piece, "Yg=="), delta(1, `{"text":%s}`, "hi"), stop("end_turn"))
	f.Send(f.SecondTurn()).Want(t, "messages.1.content.0", `{"reasoningContent":{"redactedContent":"YWI="}}`)
}

func TestBadEndings(t *testing.T) {
	for _, test := range []struct {
		frame string
		kind  model.ErrorKind
		text  string
	}{
		{stop("guardrail_intervened"), model.Refused, "guardrail"},
		{stop("content_filtered"), model.Refused, "filtered"},
		{stop("malformed_tool_use"), model.Malformed, "malformed_tool_use"},
		{frame("exception", "throttlingException", `{"message":"Too many tokens, please wait"}`), model.RateLimit, "Too many tokens"},
		{frame("exception", "validationException", `{"message":"Input is too long for requested model."}`), model.Overflow, "too long"},
		{frame("exception", "validationException", `{"message":"no such field"}`), "", "no such field"},
		{"<html>hello</html>", "", `"baseUrl"`},
		{strings.Replace(stop("end_turn"), "end_turn", "tool_use", 1), model.Outage, "checksum"},
	} {
		_, err := protocol.Serve(t, test.frame).Generate(c.Ask())
		c.WantError(t, err, test.kind, test.text)
	}
}

func TestSigning(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	const profile = "[profile work]\nregion=ap-south-1\naws_access_key_id=AKIDWORK\naws_secret_access_key=the-secret\naws_session_token=the-session\n"
	if err := os.WriteFile(path, []byte(profile), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_CONFIG_FILE", path)
	t.Setenv("AWS_PROFILE", "work")
	for _, test := range []struct{ id, given, want string }{{"m", "", "ap-south-1"}, {"m", "us-west-2", "us-west-2"}, {sonnet, "us-west-2", "eu-west-1"}} {
		f := serve(t, test.id, protocol.Say("hi")...)
		f.Endpoint.APIKey, f.Endpoint.Info.SamplingParams = "", json.RawMessage(`{"a":1}`)
		provider := bedrock.New(f.Endpoint, test.given)
		if _, err := provider.Generate(t.Context(), c.Ask(), func(model.Delta) {}); err != nil {
			t.Fatal(err)
		}
		header := f.Last().Header
		if got := header.Get("Authorization"); !strings.HasPrefix(got, "AWS4-HMAC-SHA256 Credential=AKIDWORK/") ||
			!strings.Contains(got, "/"+test.want+"/bedrock/aws4_request") || header.Get("X-Amz-Security-Token") != "the-session" {
			t.Errorf("%+v: sent %v", test, header)
		}
		if got := provider.Secrets(); !slices.Equal(got, []string{"the-secret", "the-session"}) {
			t.Errorf("secrets are %q", got)
		}
	}
}

func TestSetUpFailures(t *testing.T) {
	f := protocol.Serve(t)
	f.Endpoint.APIKey = ""
	_, err := f.Generate(c.Ask())
	c.WantError(t, err, model.Auth, "AWS_BEARER_TOKEN_BEDROCK")
	_, err = bedrock.New(f.Endpoint, "example.com/").Generate(t.Context(), c.Ask(), func(model.Delta) {})
	c.WantError(t, err, "", "not an AWS region")
}
