package provider_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

func refusal(status int, message string) string {
	return fmt.Sprintf(`%d {"error":{"message":%s}}`, status, wire.Pack(message))
}

// TestTheAdvisedSettingCuresARefusedParameter has a server refuse any request that
// holds a text, and pastes the setting from the error into the config.
func TestTheAdvisedSettingCuresARefusedParameter(t *testing.T) {
	for _, c := range []struct{ settings, refused, message string }{
		{``, `"max_tokens"`, "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."},
		{``, `"max_tokens"`, "Unrecognized request argument supplied: max_tokens"},
		{`"quirks": {"maxCompletionTokens": true},`, `"max_completion_tokens"`, `{"type":"extra_forbidden","loc":["body","max_completion_tokens"],"msg":"Extra inputs are not permitted"}`},
		{``, `"temperature"`, "Unsupported value: 'temperature' does not support 0 with this model."},
		{``, `"temperature"`, "invalid temperature: only 1 is allowed for this model"},
		{``, `"stream_options"`, "Unknown parameter: 'stream_options'."},
		{`"supportsDeveloperRole": true,`, `"developer"`, "messages[0].role: unknown variant `developer`"},
		{`"supportsReasoningEffort": true,`, `"reasoning_effort"`, "Model m does not support parameter reasoningEffort."},
		{`"images": true,`, `"image_url"`, "unknown variant `image_url`, expected `text`"},
		{`"images": true,`, `"image_url"`, "No endpoints found that support image input"},
		{`"quirks": {"toolStream": true},`, `"tool_stream"`, "tools.0.custom.eager_input_streaming: Extra inputs are not permitted"},
		{``, `"tool_choice"`, "Thinking mode does not support this tool_choice"},
		{``, `"tools"`, "registry.ollama.ai/library/m does not support tools"},
		{`"structuredOutput": "json-schema",`, `"response_format"`, "This response_format type is unavailable now"},
	} {
		isolate(t)
		useTransport(t, func(r *http.Request) (*http.Response, error) {
			resp := &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(chatReply))}
			if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), c.refused) {
				resp.StatusCode = http.StatusBadRequest
				resp.Body = io.NopCloser(strings.NewReader(refusal(400, c.message)[4:]))
			}
			return resp, nil
		})
		err := askWithEverything(t, c.settings)
		failure, ok := errors.AsType[*model.Error](err)
		if !ok || failure.Transient() {
			t.Fatalf("%s: got %v", c.message, err)
		}
		setting := regexp.MustCompile(`set ("\w+": .*) on the model own/m in the config$`).FindStringSubmatch(failure.Fix)
		if setting == nil {
			t.Errorf("no setting in: %v", err)
		} else if err := askWithEverything(t, setting[1]+","); err != nil {
			t.Errorf("with %s: %v", setting[1], err)
		}
	}
}

func TestARefusedSpareFieldIsNamed(t *testing.T) {
	for message, want := range map[string]string{
		"Unrecognized request argument supplied: include":           `{"include": null}`,
		"Unknown parameter: 'prompt_cache_key'.":                    `{"prompt_cache_key": null}`,
		"output_config: Extra inputs are not permitted":             `{"output_config": null}`,
		"thinking.adaptive.display: Extra inputs are not permitted": `"noReasoningSummary"`,
		"Invalid request, which must include a store":               "",
	} {
		isolate(t)
		useTransport(t, func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusBadRequest, Body: io.NopCloser(strings.NewReader(refusal(400, message)[4:]))}, nil
		})
		failure, ok := errors.AsType[*model.Error](askWithEverything(t, ""))
		if !ok || !strings.Contains(failure.Fix, want) || want == "" && failure.Fix != "" {
			t.Errorf("%s: got %v", message, failure)
		}
	}
}

// askWithEverything asks for a typed result, with every option, of a model that has these settings.
func askWithEverything(t *testing.T, settings string) error {
	r := router(t, `{"providers":{"own":{"baseUrl":"http://127.0.0.1:1/v1","models":[{`+settings+`"id":"m","contextWindow":4096,"maxTokens":100}]}}}`)
	schema := []byte(`{"type":"object"}`)
	req := &model.Request{
		Model:    "own/m",
		System:   "rules",
		Messages: []model.Message{{Role: model.RoleUser, Content: model.Content{{Type: model.Image, MediaType: "image/png", Data: pixel(t)}}}},
		Options:  model.Options{Temperature: new(0.0), Reasoning: model.ReasoningLow},
	}
	if way := describe(t, r, req.Model).StructuredOutput; way == model.ViaJSONSchema {
		req.Options.Format = schema
	} else {
		req.Tools = []model.Tool{{Name: "result", Parameters: schema}}
		req.Options.RequireTool = way == model.ViaTool
	}
	_, err := r.Generate(t.Context(), req, func(model.Delta) {})
	return err
}

func pixel(t *testing.T) []byte {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestAWordInAModelsNameIsNoParameter(t *testing.T) {
	fakeNetwork(t, map[string]string{"h/v1/chat/completions": refusal(400, "Unknown model: X-Thinking")})
	_, err := ask(t, router(t, server("http://h/v1", "", "X-Thinking")), "own/X-Thinking", "hi")
	wantText(t, err, "check the model's id")
}

func TestAMissingListIsNoMissingModel(t *testing.T) {
	fakeNetwork(t, map[string]string{"h/models": refusal(404, "Route /models not found")})
	wantText(t, router(t, server("http://h", "", "m")).Check(t.Context(), false), "ends in /v1", "!model's id")
}

func TestAdvice(t *testing.T) {
	for answer, want := range map[string]string{
		refusal(400, "max_tokens is too large: 100. This model supports at most 50 completion tokens"): `lower "maxTokens"`,
		refusal(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 50]"):             `lower "maxTokens"`,
		refusal(400, "max_tokens: 100 > 50, which is the maximum allowed"):                             `lower "maxTokens"`,
		refusal(400, "'max_tokens' is too large. This model's maximum context length is 50"):           `lower the model's "maxTokens"`,
		refusal(413, "Request too large for model m on tokens per minute (TPM): Limit 8000"):           `larger plan`,
		refusal(400, "prompt is too long"):                                                             `under 4096 tokens, correct the model's "contextWindow"`,
		refusal(400, `"auto" tool choice requires --enable-auto-tool-choice`):                          "start vLLM with",
		refusal(500, "tools param requires --jinja flag"):                                              "start llama-server with",
		refusal(400, "Function tools with reasoning_effort are not supported. Use /v1/responses"):      `"api": "openai-responses" on the provider own`,
		refusal(400, "Unrecognized request argument supplied: top_k"):                                  `remove "top_k" in "samplingParams"`,
		refusal(401, "no"): "check KEY",
		refusal(403, "Your API key was reported as leaked"):       "check KEY",
		refusal(403, "Country, region, or territory unsupported"): "check the region",
		refusal(400, "User location is not supported"):            "check the region",
		refusal(403, "Project p does not have access to model m"): "may not use the model",
		refusal(404, "The model `m` does not exist"):              "check the model's id",
		refusal(400, "m is not a valid model ID"):                 "check the model's id",
		"404 <html><title>Not Found</title>":                      `"baseUrl" and "api"`,
		refusal(402, "pay"):                                       "add credit",
		refusal(400, "something new"):                             "!;",
		refusal(503, "the temperature of the GPU is too high"):    "!;",
	} {
		fakeNetwork(t, map[string]string{"h/v1/chat/completions": answer})
		t.Setenv("KEY", "own-secret-key")
		text := strings.Replace(server("http://h/v1", `"apiKeyEnv":"KEY",`, "m"), `"id"`, `"samplingParams":{"top_k":5},"id"`, 1)
		_, err := ask(t, router(t, text), "own/m", "hi")
		wantText(t, err, want)
	}
}
