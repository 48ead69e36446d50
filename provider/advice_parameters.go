package provider

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
)

// A parameterFix is the cure for a part of a request that a server refuses.
type parameterFix struct {
	// api is the only protocol that it holds for, if it is not empty.
	api string
	// named and, if it is not empty, said must both be found in the error.
	named string
	said  string
	fix   string
}

// parameterFixes is in order, since an error often names more than the part that it refuses.
var parameterFixes = []parameterFix{
	{named: `request too large for .* per min`, fix: `one request is over the plan's limit for a minute, so move to a larger plan, or lower "maxTokens" and "contextWindow"`},
	{named: `--enable-auto-tool-choice`, fix: "start vLLM with --enable-auto-tool-choice and --tool-call-parser"},
	{named: `--jinja`, fix: "start llama-server with --jinja"},
	{api: apiChat, named: `v1/responses`, fix: `set "api": "openai-responses"`},

	{api: apiChat, named: `use .?max_completion_tokens|max_completion_tokens.? (instead|is required)`, fix: `set "quirks": {"maxCompletionTokens": true}`},
	{api: apiChat, named: `use .?max_tokens`, fix: `set "quirks": {"maxCompletionTokens": false}`},
	{named: capWords + `|(output|completion) tokens|maximum tokens`, said: tooLargeWords, fix: `lower "maxTokens"`},
	{api: apiChat, named: `max_tokens`, said: refusedWords, fix: `set "quirks": {"maxCompletionTokens": true}`},
	{api: apiChat, named: `max_completion_tokens`, said: refusedWords, fix: `set "quirks": {"maxCompletionTokens": false}`},
	{api: apiResponses, named: `max_output_tokens`, said: refusedWords, fix: `set "samplingParams": {"max_output_tokens": null}`},

	{api: apiChat, named: `stream_options|include_usage`, fix: `set "quirks": {"noStreamOptions": true}`},
	{api: apiChat, named: `reasoning_content`, said: `missing|required|passed back`, fix: `set "quirks": {"reasoningContent": true}`},
	{api: apiChat, named: `tool.?call.?id`, said: `length of 9`, fix: `set "quirks": {"shortCallIds": true}`},
	{api: apiChat, named: `cache_control`, fix: `set "quirks": {"cacheControl": false}`},
	{named: `eager_input_streaming|tool_stream`, fix: `set "quirks": {"toolStream": false}`},
	{named: `thinking\.(\w+\.)?display`, fix: `set "quirks": {"noReasoningSummary": true}`},
	{api: apiChat, named: `developer`, said: `role`, fix: `set "supportsDeveloperRole": false`},

	{api: apiGemini, named: `temperature`, fix: `set "samplingParams": {"generationConfig": {"temperature": null}}`},
	{api: apiVertex, named: `temperature`, fix: `set "samplingParams": {"generationConfig": {"temperature": null}}`},
	{api: apiBedrock, named: `temperature`, fix: `set "samplingParams": {"inferenceConfig": {"temperature": null}}`},
	{named: `temperature`, fix: `set "samplingParams": {"temperature": null}`},

	{named: `tool.?choice|function calling mode`, fix: `set "structuredOutput": "tool-auto"`},
	{named: `response.?format|json.?schema|text\.format|output_(config\.)?format|response.?mime.?type|structured output`, fix: `set "structuredOutput": "tool"`},
	spareField("store"),
	spareField("include"),
	spareField("prompt_cache_key"),
	spareField("output_config"),
	spareField("enable_thinking"),
	spareField("chat_template_args"),
	spareField("thinking"),
	{named: `effort|\breasoning\b|thinking`, said: refusedWords + `|must be|should be|one of`, fix: `ask for another level of reasoning or none, or set "supportsReasoningEffort": false`},

	{named: `\bpdfs?\b|file_data|input_file|["'\x60]file["'\x60]`, said: `support|unknown variant|invalid (value|type)|not (allowed|enabled)`, fix: `choose a model that reads PDFs, or set "pdf": false`},
	{named: `image|vision|multi.?modal`, said: `support|unknown variant|not a multi|not (allowed|enabled)`, fix: `choose a model that reads images, or set "images": false`},
	{named: `\btools?\b|function.?call`, said: `not support|n't support|unsupported|no endpoints|not enabled|unrecogni[sz]ed|not permitted`,
		fix: `an agent needs a model with tools; for a typed step alone, set "structuredOutput": "json-schema"`},
}

// spareField is the cure for a field that a request can do without. Its name may be
// a plain word, so it counts only in quotes or brackets, or beside a colon.
func spareField(name string) parameterFix {
	return parameterFix{
		named: fmt.Sprintf("[\"'`(]%[1]s[\"'`)]|: %[1]s$|\\b%[1]s:", name),
		said:  refusedWords,
		fix:   fmt.Sprintf(`set "samplingParams": {%q: null}`, name),
	}
}

// fixForParameter returns the setting that cures a refused part of a request, or nothing.
func fixForParameter(text string, info model.Info) string {
	if info.Name == "" {
		return ""
	}
	for name, value := range gjson.ParseBytes(info.SamplingParams).ForEach {
		if value.Type != gjson.Null && matches(text, `\b`+regexp.QuoteMeta(strings.ToLower(name.Str))+`\b`) {
			return fmt.Sprintf(`correct or remove %q in "samplingParams"`, name.Str)
		}
	}
	// The model's own name may hold a word such as "thinking" or "vision".
	if _, id, _ := strings.Cut(strings.ToLower(info.Name), "/"); strings.ContainsAny(id, "-_.:/") {
		text = strings.ReplaceAll(text, id, "")
	}
	for _, p := range parameterFixes {
		if (p.api == "" || p.api == info.API) && matches(text, p.named) && matches(text, p.said) {
			return p.fix
		}
	}
	return ""
}

// whereToSet says where the setting belongs that a fix ends with, if it has one.
func whereToSet(fix string, s source, info model.Info) string {
	if !strings.Contains(fix, `"`) {
		return ""
	}
	place := fmt.Sprintf(" on the model %s in the config", info.Name)
	if strings.Contains(fix, `"api"`) {
		place = fmt.Sprintf(" on the provider %s in the config", s.id())
	}
	if _, isFound := s.(*localServer); isFound {
		place += `, after listing its server under "providers"`
	}
	return place
}
