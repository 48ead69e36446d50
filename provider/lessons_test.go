package provider_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/model"
)

func TestARefusalThatShowsAQuirkIsCuredByARetryOrBySettingIt(t *testing.T) {
	const responsesReply = `data: {"type":"response.completed","response":{"output":[{"type":"message","content":[{"type":"output_text","text":"hi"}]}]}}` + "\n\n"
	const template = `{"error":{"code":500,"message":"Error: Jinja Exception: After the optional system message, conversation roles must alternate user and assistant roles"}}`
	lacksReply := func(body string) bool { return strings.Count(body, `"assistant"`) == 1 }
	hasSummary := func(body string) bool { return strings.Contains(body, `"summary"`) }
	for _, c := range []struct {
		key, api, reply string
		refuses         func(body string) bool
		status          int
		body            string
	}{
		{"alternateRoles", "openai-completions", chatReply, lacksReply, 400, `{"message":"Unexpected role 'user' after role 'tool'"}`},
		{"alternateRoles", "openai-completions", chatReply, lacksReply, 400, `{"message":"m does not support successive user or assistant messages"}`},
		{"alternateRoles", "openai-completions", chatReply, lacksReply, 500, template},
		{"alternateRoles", "openai-completions", chatReply, lacksReply, 200, sse([]string{template, "[DONE]"})},
		{
			"noReasoningSummary", "openai-responses", responsesReply, hasSummary,
			400, `{"error":{"message":"Your organization must be verified to generate reasoning summaries."}}`,
		},
	} {
		key := c.key
		isolate(t)
		refusesAll := false
		useTransport(t, func(r *http.Request) (*http.Response, error) {
			resp := &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(c.reply))}
			if r.Method != http.MethodPost {
				return resp, nil
			}
			if body, _ := io.ReadAll(r.Body); refusesAll || c.refuses(string(body)) {
				resp.StatusCode = c.status
				resp.Body = io.NopCloser(strings.NewReader(c.body))
			}
			return resp, nil
		})
		open := func(quirks string) model.Provider {
			return router(t, `{"providers":{"own":{"baseUrl":"http://127.0.0.1:1/v1","api":"`+c.api+`",
				"models":[{"id":"m","contextWindow":4096,"maxTokens":100,"reasoning":true,"quirks":{`+quirks+`}}]}}}`)
		}
		call := func(p model.Provider) (*model.Error, bool) {
			_, err := p.Generate(t.Context(), &model.Request{Model: "own/m", Messages: []model.Message{
				{Role: model.RoleUser, Content: model.TextContent("look")},
				{Role: model.RoleAssistant, Content: model.Content{{Type: model.ToolCall, ID: "a", Name: "ls", Arguments: "{}"}}},
				{Role: model.RoleTool, CallID: "a", Content: model.TextContent("a.go")},
				{Role: model.RoleUser, Content: model.TextContent("go on")},
			}}, func(model.Delta) {})
			return errors.AsType[*model.Error](err)
		}

		p := open("")
		if failure, failed := call(p); !failed || failure.Kind != model.Adapted || !strings.Contains(failure.Fix, key) {
			t.Errorf("%s: the first call gave %v", key, failure)
		}
		if failure, failed := call(p); failed {
			t.Errorf("%s: the retry gave %v", key, failure)
		}
		if failure, failed := call(open(`"` + key + `":true`)); failed {
			t.Errorf("%s: with the setting: %v", key, failure)
		}
		refusesAll = true
		if failure, failed := call(p); !failed || failure.Kind == model.Adapted {
			t.Errorf("%s: a refusal that the quirk does not cure gave %v", key, failure)
		}
	}
}
