package provider_test

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider"
)

// TestRealServer runs against the llama.cpp or Ollama at ASTRALIS_TEST_SERVER,
// both as a server that is found and as one in a config, on each protocol.
func TestRealServer(t *testing.T) {
	baseURL := os.Getenv("ASTRALIS_TEST_SERVER")
	if baseURL == "" {
		t.Skip("set ASTRALIS_TEST_SERVER to the base URL of a model server, such as http://127.0.0.1:8080/v1")
	}
	isolate(t)
	found := provider.New(&config.Config{}, provider.Options{LocalServers: []string{baseURL}})
	_, id, _ := strings.Cut(describe(t, found, "").Name, "/")
	for name, r := range map[string]*provider.Router{
		"found":     found,
		"chat":      router(t, server(baseURL, "", id)),
		"responses": router(t, server(baseURL, `"api":"openai-responses",`, id)),
		"messages":  router(t, server(baseURL, `"api":"anthropic-messages",`, id)),
	} {
		t.Run(name, func(t *testing.T) {
			info := describe(t, r, "")
			t.Logf("%+v", info)
			if checks := r.Check(t.Context(), false); slices.ContainsFunc(checks, func(c provider.Check) bool { return c.Status == provider.Fail }) {
				t.Error(checks)
			}
			t.Run("text", func(t *testing.T) { realText(t, r) })
			t.Run("typed result", func(t *testing.T) { realTypedResult(t, r, info) })
			t.Run("overflow", func(t *testing.T) { realOverflow(t, r, info) })
		})
	}
}

func say(role model.Role, text string) model.Message {
	return model.Message{Role: role, Content: model.TextContent(text)}
}

func realText(t *testing.T, r *provider.Router) {
	req := &model.Request{
		System: "Be brief.",
		Tools:  []model.Tool{{Name: "ls", Parameters: json.RawMessage(`{"type":"object","properties":{}}`)}},
		Messages: []model.Message{
			say(model.RoleUser, "What is here?"),
			{Role: model.RoleAssistant, Content: model.Content{{Type: model.ToolCall, ID: "call_1", Name: "ls", Arguments: "{}"}}},
			{Role: model.RoleTool, CallID: "call_1", Tool: "ls", Content: model.TextContent("a.go")},
		},
	}
	for limit, cutOff := range map[int]bool{2: true, 500: false} {
		if cutOff && describe(t, r, "").API == "openai-responses" {
			continue // it takes no limit under 16
		}
		var streamed strings.Builder
		req.Options.MaxTokens = limit
		reply, err := r.Generate(t.Context(), req, func(d model.Delta) { streamed.WriteString(d.Text) })
		if err != nil {
			t.Fatal(err)
		}
		if (reply.Stop == model.StopLength) != cutOff || reply.Usage.Input == 0 || reply.Usage.Output == 0 || !cutOff && streamed.Len() == 0 {
			t.Errorf("limit %d: got %+v, %+v, having streamed %q", limit, reply, reply.Usage, &streamed)
		}
	}
}

func realTypedResult(t *testing.T, r *provider.Router, info model.Info) {
	verdict, err := schema.For[struct {
		Verdict string `json:"verdict" jsonschema:"enum=pass,enum=fail"`
	}]()
	if err != nil {
		t.Fatal(err)
	}
	req := &model.Request{Messages: []model.Message{say(model.RoleUser, "Is 2+2=4? Give a verdict.")}, Options: model.Options{MaxTokens: 500}}
	if info.StructuredOutput == model.ViaJSONSchema {
		req.Options.Format = verdict.JSON
	} else {
		req.Tools, req.Options.RequireTool = []model.Tool{{Name: "submit_result", Parameters: verdict.JSON}}, true
	}
	reply, err := r.Generate(t.Context(), req, func(model.Delta) {})
	if err != nil {
		t.Fatal(err)
	}
	result := reply.Content.Text()
	if calls := reply.Content.Calls(); len(calls) > 0 {
		result = calls[0].Arguments
	}
	if violations := verdict.Check([]byte(result)); violations != nil {
		t.Errorf("%s: %v", result, violations)
	}
}

// realOverflow sends too much in one message, and in many that each fit.
func realOverflow(t *testing.T, r *provider.Router, info model.Info) {
	size := max(info.ContextWindow, 32768)
	var many []model.Message
	for range 20 {
		many = append(many, say(model.RoleUser, strings.Repeat("1 ", size/10)), say(model.RoleAssistant, "Go on."))
	}
	for _, messages := range [][]model.Message{{say(model.RoleUser, strings.Repeat("1 ", 2*size))}, append(many, say(model.RoleUser, "Done?"))} {
		reply, err := r.Generate(t.Context(), &model.Request{Messages: messages}, func(model.Delta) {})
		if failure, ok := errors.AsType[*model.Error](err); !ok || failure.Kind != model.Overflow {
			t.Errorf("%d messages: got %+v, %#v", len(messages), reply, err)
		}
	}
}
