package provider_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider"
	"github.com/astralis-go/astralis/provider/internal/conformance"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// A refuser stands in for every host. It keeps the last call, and turns it away.
type refuser struct {
	status int
	header http.Header
	last   conformance.Request
}

// refuseAll gives every built-in provider a key, and puts a refuser behind them.
func refuseAll(t *testing.T) *refuser {
	isolate(t)
	for _, name := range provider.KeyVariables() {
		t.Setenv(name, "k1")
	}
	for _, name := range []string{"AZURE_OPENAI_RESOURCE_NAME", "CLOUDFLARE_ACCOUNT_ID", "CLOUDFLARE_GATEWAY_ID"} {
		t.Setenv(name, "mine")
	}
	r := &refuser{status: http.StatusTeapot}
	original := wire.Client().Transport
	wire.Client().Transport = r
	t.Cleanup(func() { wire.Client().Transport = original })
	return r
}

func (r *refuser) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodPost {
		body, _ := io.ReadAll(req.Body)
		r.last = conformance.Request{Request: req, Body: string(body)}
	}
	w := httptest.NewRecorder()
	http.Error(w, `{"type":"error","error":{"type":"rate_limit_error","message":"Error"}}`, r.status)
	resp := w.Result()
	for name, values := range r.header {
		resp.Header[name] = values
	}
	return resp, nil
}

// secondTurn is an agent's request after another model's call.
func secondTurn(name string, options model.Options) *model.Request {
	return &model.Request{
		Model:   name,
		Options: options,
		Origin:  model.Origin{RunID: "run-1"},
		Tools:   []model.Tool{{Name: "read", Parameters: json.RawMessage(conformance.Schema)}},
		Messages: []model.Message{
			{Role: model.RoleUser, Content: model.TextContent("the task")},
			{Role: model.RoleAssistant, Content: model.Content{{Type: model.ToolCall, ID: "call_1", Name: "read", Arguments: "{}"}}},
			{Role: model.RoleTool, CallID: "call_1", Tool: "read", Content: model.TextContent("a file")},
			{Role: model.RoleAssistant, Content: model.TextContent("done")},
			{Role: model.RoleUser, Content: model.TextContent("go on")},
		},
	}
}

func builtIns() *provider.Router { return provider.New(&config.Config{}, provider.Options{}) }

// send returns what a built-in provider is sent for req.
func (r *refuser) send(t *testing.T, req *model.Request) conformance.Request {
	t.Helper()
	r.last = conformance.Request{}
	_, err := builtIns().Generate(t.Context(), req, func(model.Delta) {})
	if r.last.Request == nil {
		t.Fatalf("nothing was sent: %v", err)
	}
	return r.last
}

func TestEachDefaultModelTakesAnOptionOrSaysThatItCannot(t *testing.T) {
	// These have a switch for reasoning at most. Every other must take a level.
	withoutLevels := " ant-ling xiaomi xiaomi-token-plan-cn xiaomi-token-plan-ams xiaomi-token-plan-sgp together nvidia "
	r := refuseAll(t)
	for _, name := range provider.Defaults() {
		t.Run(name, func(t *testing.T) {
			info := describe(t, builtIns(), name)
			least := r.send(t, secondTurn(name, model.Options{Reasoning: model.ReasoningMinimal}))
			most := r.send(t, secondTurn(name, model.Options{Reasoning: model.ReasoningMax}))
			if (least.Body == most.Body) != info.FixedReasoning {
				t.Errorf("FixedReasoning is %v, but the least and the most reasoning are sent as\n%s\n%s", info.FixedReasoning, least.Body, most.Body)
			}
			host, _, _ := strings.Cut(name, "/")
			if info.FixedReasoning != strings.Contains(withoutLevels, " "+host+" ") {
				t.Errorf("FixedReasoning is %v", info.FixedReasoning)
			}

			warm := r.send(t, secondTurn(name, model.Options{Temperature: new(0.25)}))
			if strings.Contains(warm.Body, `"temperature":0.25`) == info.FixedTemperature {
				t.Errorf("FixedTemperature is %v, but sent %s", info.FixedTemperature, warm.Body)
			}
			both := r.send(t, secondTurn(name, model.Options{Temperature: new(0.25), Reasoning: model.ReasoningLow}))
			if strings.Contains(both.Body, `"temperature":0.25`) == (info.FixedTemperature || info.ReasoningFixesTemperature) {
				t.Errorf("described as %+v, but sent %s", info, both.Body)
			}
			if warm.Header.Get("User-Agent") != "astralis" {
				t.Errorf("sent %v", warm.Header)
			}
		})
	}
}

func TestWhatEachVendorIsSent(t *testing.T) {
	const (
		adaptive = `{"type":"adaptive","display":"summarized"}`
		enabled  = `{"type":"enabled"}`
		bedrock  = "additionalModelRequestFields."
	)
	r := refuseAll(t)
	for _, test := range []struct {
		name  string
		level model.Reasoning
		// want holds paths in the body and their JSON, in turn.
		want []string
	}{
		{"anthropic/claude-sonnet-5-5", "", []string{"tools.0.eager_input_streaming", "true", "thinking", adaptive}},
		{"anthropic/claude-sonnet-4-6", "", []string{"thinking", adaptive, "output_config", ""}},
		{"anthropic/claude-haiku-4-5", "", []string{"thinking", ""}},
		{"github-copilot/claude-haiku-4.5", "", []string{"tools.0.eager_input_streaming", ""}},
		{"openai/gpt-6.1-sol", "", []string{"reasoning", `{"summary":"auto"}`}},
		{"openai/gpt-5.4", "", []string{"reasoning", `{"effort":"medium","summary":"auto"}`}},
		{"openai/gpt-4.1", "high", []string{"reasoning", ""}},
		{"azure/deepseek-v4-pro", "", []string{"messages.1.reasoning_content", `""`, "input", ""}},
		{"openrouter/anthropic/claude-sonnet-5", "", []string{"reasoning", `{"effort":"high"}`, "cache_control.type", `"ephemeral"`}},
		{"openrouter/openai/gpt-oss-120b", "", []string{"reasoning", "", "cache_control", ""}},
		{"deepseek/deepseek-flash", "max", []string{"thinking", enabled, "reasoning_effort", `"max"`, "messages.1.reasoning_content", `""`}},
		{"mistral/mistral-large-latest", "low", []string{"reasoning_effort", `"low"`, "stream_options", ""}},
		{"mistral/mistral-small-latest", "", []string{"reasoning_effort", `"high"`}},
		{"mistral/deepseek-v4-1-flash-1017", "", []string{"messages.1.reasoning_content", ""}},
		{"groq/openai/gpt-oss-120b", "", []string{"max_tokens", "4096"}},
		{"cerebras/gpt-oss-120b", "", []string{"max_tokens", "16384"}},
		{"moonshotai/kimi-k3", "low", []string{"thinking", "", "reasoning_effort", `"low"`, "messages.1.reasoning_content", `""`}},
		{"moonshotai/kimi-k2.6", "low", []string{"thinking", enabled, "reasoning_effort", ""}},
		{"kimi-coding/kimi-for-coding", "", []string{"messages.1.reasoning_content", `""`, "messages.3.reasoning_content", `""`}},
		{"zai/glm-5.3", "low", []string{"thinking", `{"type":"enabled","clear_thinking":false}`, "reasoning_effort", `"low"`, "tool_stream", "true"}},
		{"qwen-token-plan/qwen3.8-max", "max", []string{"enable_thinking", "true", "reasoning_effort", `"xhigh"`}},
		{"xiaomi/mimo-v2.6-pro", "", []string{"thinking", enabled, "messages.1.reasoning_content", `""`, "max_tokens", ""}},
		{"ant-ling/Ling-3.2-flash", "", []string{"thinking", enabled}},
		{"together/zai-org/GLM-5.3", "", []string{"reasoning", `{"enabled":true}`}},
		{"baseten/zai-org/GLM-5.2", "high", []string{"chat_template_args", `{"enable_thinking":true}`, "reasoning_effort", `"high"`}},
		{"minimax/MiniMax-M3", "", []string{"thinking", `{"type":"enabled","budget_tokens":4096}`}},
		{"minimax/MiniMax-M4", "low", []string{"thinking", adaptive, "output_config.effort", `"low"`}},
		{"google/gemma-4-31b-it", "high", []string{"generationConfig.thinkingConfig", `{"includeThoughts":true,"thinkingLevel":"HIGH"}`}},
		{"amazon-bedrock/global.anthropic.claude-sonnet-5-5", "", []string{bedrock + "anthropic_beta.0", `"fine-grained-tool-streaming-2025-05-14"`}},
		{"amazon-bedrock/us-gov.anthropic.claude-sonnet-5", "", []string{bedrock + "thinking", `{"type":"adaptive"}`}},
		{"amazon-bedrock/global.openai.gpt-6.1-sol", "low", []string{bedrock + "reasoning", `{"effort":"low"}`}},
		{"amazon-bedrock/openai.gpt-oss-120b-1:0", "low", []string{bedrock + "reasoning_effort", `"low"`}},
		{"amazon-bedrock/global.amazon.nova-2-lite-v1:0", "low", []string{"additionalModelRequestFields", ""}},
	} {
		t.Run(test.name, func(t *testing.T) {
			r.send(t, secondTurn(test.name, model.Options{Reasoning: test.level})).Want(t, test.want...)
		})
	}
}

func TestUnaskedThinkingGivesWayToOptions(t *testing.T) {
	r := refuseAll(t)
	const claude = "anthropic/claude-sonnet-4-6"
	r.send(t, secondTurn(claude, model.Options{RequireTool: true})).Want(t, "thinking", "", "tool_choice.type", `"any"`)
	r.send(t, secondTurn(claude, model.Options{Temperature: new(0.0)})).Want(t, "thinking", "", "temperature", "0")
	r.send(t, secondTurn("minimax/MiniMax-M3", model.Options{Temperature: new(0.0)})).Want(t, "thinking", "", "temperature", "0")
	r.send(t, secondTurn("kimi-coding/kimi-for-coding", model.Options{Temperature: new(0.0)})).Want(t, "temperature", "")
}

func TestHowEachModelGivesATypedResult(t *testing.T) {
	refuseAll(t)
	for name, want := range map[string]model.StructuredOutput{
		"anthropic/claude-sonnet-5-5":                       model.ViaJSONSchema,
		"anthropic/claude-sonnet-9":                         model.ViaJSONSchema,
		"anthropic/claude-sonnet-5":                         model.ViaTool,
		"cloudflare-ai-gateway/claude-sonnet-5-5":           model.ViaJSONSchema,
		"vercel-ai-gateway/anthropic/claude-sonnet-5.5":     model.ViaToolAuto,
		"amazon-bedrock/global.anthropic.claude-sonnet-5-5": model.ViaJSONSchema,
		"amazon-bedrock/global.anthropic.claude-fable-5-1":  model.ViaToolAuto,
		"amazon-bedrock/global.anthropic.claude-sonnet-5":   model.ViaTool,
		"amazon-bedrock/global.zai.glm-5.3":                 model.ViaToolAuto,
	} {
		if got := describe(t, builtIns(), name).StructuredOutput; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestARunIsOneSession(t *testing.T) {
	r := refuseAll(t)
	// There is a model of each protocol.
	for _, id := range []string{"glm-5.3", "minimax-m3", "gpt-6-luna", "gemini-4-argon"} {
		session := func(run string) string {
			req := secondTurn("opencode-go/"+id, model.Options{})
			req.Origin.RunID = run
			return r.send(t, req).Header.Get("X-Opencode-Session")
		}
		first := session("run\n1")
		if session("") == "" || first != session("run\n1") || first == session("run 2") || strings.Contains(first, "\n") {
			t.Errorf("%s: the sessions are %q, %q and %q", id, session(""), first, session("run 2"))
		}
	}
}

func TestCopilotIsToldWhoWeAre(t *testing.T) {
	r := refuseAll(t)
	req := secondTurn("github-copilot/claude-sonnet-5", model.Options{})
	wantText(t, r.send(t, req).Header, "Editor-Version:[astralis/", "Openai-Intent:", "X-Initiator:[user]", "!Vision", "!vscode", "!Integration-Id")

	req.Messages = req.Messages[:3]
	req.Messages[2].Content = model.Content{{Type: model.Image, MediaType: "image/png", Data: []byte("png")}}
	wantText(t, r.send(t, req).Header, "Copilot-Vision-Request:[true]", "X-Initiator:[agent]")
}

func TestAzureAddresses(t *testing.T) {
	r := refuseAll(t)
	t.Setenv("AZURE_OPENAI_RESOURCE_NAME", "")
	for address, want := range map[string]string{
		"https://r.openai.azure.com/":           "r.openai.azure.com/openai/v1",
		" r.openai.azure.com\r":                 "r.openai.azure.com/openai/v1",
		"https://r.openai.azure.com/openai/v1/": "r.openai.azure.com/openai/v1",
		"https://r.openai.azure.us":             "r.openai.azure.us/openai/v1",
		"https://r.openai.azure.com/openai/deployments/d/chat/completions?api-version=2025-01-01-preview": "r.openai.azure.com/openai/v1",
		"https://r.cognitiveservices.azure.com/openai/responses?api-version=2025-04-01-preview":           "r.cognitiveservices.azure.com/openai/v1",
		"https://r.services.ai.azure.com/api/projects/p":                                                  "r.services.ai.azure.com/openai/v1",
		"https://r.openai.azure.com/openai/deployments/d":                                                 "r.openai.azure.com/openai/deployments/d",
		"https://r.services.ai.azure.com/anthropic":                                                       "r.services.ai.azure.com/anthropic",
		"https://gateway.example/azure/v1":                                                                "gateway.example/azure/v1",
	} {
		for _, variable := range []string{"AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_BASE_URL"} {
			t.Run(variable+"="+address, func(t *testing.T) {
				t.Setenv(variable, address)
				if got := r.send(t, secondTurn("azure/d", model.Options{})).URL.String(); got != "https://"+want+"/responses" {
					t.Errorf("posted to %s", got)
				}
			})
		}
	}
	_, err := builtIns().Describe(t.Context(), "azure/d")
	wantText(t, err, "AZURE_OPENAI_ENDPOINT")
}

func TestASubscriptionTokenIsNoRateLimit(t *testing.T) {
	for _, variable := range []string{"ANTHROPIC_OAUTH_TOKEN", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		t.Run(variable, func(t *testing.T) {
			r := refuseAll(t)
			r.status = http.StatusTooManyRequests
			isolate(t)
			t.Setenv(variable, "sk-ant-oat01-x")
			for _, name := range []string{"", "anthropic/claude-sonnet-5-5"} {
				_, err := ask(t, builtIns(), name, "x")
				wantText(t, err, "subscription", "an API key from", "!rate limit", "!sk-ant-oat01-x")
				if failure, ok := errors.AsType[*model.Error](err); !ok || failure.Kind != model.Auth {
					t.Errorf("got %#v", err)
				}
			}
			// Only there may it be a Console account's token.
			if sent := r.last.Request != nil; sent != (variable == "ANTHROPIC_AUTH_TOKEN") {
				t.Errorf("sent: %v", sent)
			}
		})
	}
}

func TestAConsoleTokenMeetsRealRateLimits(t *testing.T) {
	r := refuseAll(t)
	r.status = http.StatusTooManyRequests
	r.header = http.Header{"Retry-After": {"3"}}
	t.Setenv("ANTHROPIC_API_KEY", "")
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "sk-ant-oat01-x")
	_, err := ask(t, builtIns(), "anthropic/claude-sonnet-5-5", "x")
	if failure, ok := errors.AsType[*model.Error](err); !ok || failure.Kind != model.RateLimit {
		t.Errorf("got %#v", err)
	}
}
