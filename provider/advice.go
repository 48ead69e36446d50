package provider

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
)

// advise adds our setting for it to a failure that a server reported. Info describes
// the model that was called, and is zero for any other request.
func advise(err error, s source, info model.Info) error {
	failure, ok := errors.AsType[*model.Error](err)
	if !ok || failure.Fix != "" {
		return err
	}
	advised := *failure
	advised.Fix = fixFor(failure, s, info)
	if advised.Fix != "" {
		advised.Message = strings.TrimSuffix(advised.Message, ".") // the fix goes on with the sentence
	}
	return &advised
}

func fixFor(failure *model.Error, s source, info model.Info) string {
	text := strings.ToLower(failure.Message)
	switch failure.Kind {
	case model.Auth:
		return fixForAccess(failure.Status, text, s)
	case model.Outage:
		if info.Name == "" && failure.Status == 0 { // a list of models that did not come in time
			return `check the provider's "baseUrl", and your firewall or VPN; behind a proxy, set HTTPS_PROXY`
		}
	case model.Quota:
		return "add credit or wait until the limit resets, or choose another provider with --model"
	case model.Overflow:
		return fixForOverflow(text, info)
	case "":
		if failure.Status == 0 && !matches(text, refusedWords) { // it is our own, and no word of the server's
			return ""
		}
		if fix := fixForParameter(text, info); fix != "" {
			return fix + whereToSet(fix, s, info)
		}
		if info.Name != "" && matches(text, unknownModelWords) && !matches(text, regionWords+`|web page|ollama pull`) {
			return fixModel
		}
		return fixForAddress(failure.Status, text, s)
	}
	return ""
}

func fixForAccess(status int, text string, s source) string {
	switch {
	case status == 0:
		return ""
	case status != http.StatusForbidden, matches(text, `(invalid|incorrect|expired|revoked|leaked).*(key|token)|(key|token).*(invalid|not valid|expired|revoked|leaked)`):
		return "check " + s.credential()
	case matches(text, regionWords):
		return fixRegion
	case matches(text, `model|deployment`):
		return "this account may not use the model: ask the provider for access, choose another with --model, or check " + s.credential()
	}
	return "check " + s.credential() + ", and what it is allowed to do"
}

func fixForOverflow(text string, info model.Info) string {
	switch {
	case strings.Contains(text, "contextwindow"): // the adapter has said what to do
		return ""
	case matches(text, capWords+`|in the (completion|output)`):
		return `the window must hold the prompt and the reply, so lower the model's "maxTokens" in the config, and check its "contextWindow"`
	case info.ContextWindow > 0:
		return fmt.Sprintf(`if the server's window is under %d tokens, correct the model's "contextWindow" in the config`, info.ContextWindow)
	}
	return `set the model's "contextWindow" in the config`
}

// fixForAddress covers a region or a path that the server does not have.
func fixForAddress(status int, text string, s source) string {
	own, isConfigured := s.(*configured)
	switch {
	case matches(text, regionWords):
		return fixRegion
	case strings.Contains(text, "ollama pull"): // the adapter has said what to do
		return ""
	case status != http.StatusNotFound && status != http.StatusMethodNotAllowed:
		return ""
	case !isConfigured:
		return fixModel
	case strings.Contains(own.BaseURL, "/v1") || own.API != "" && own.API != apiChat && own.API != apiResponses:
		return `check the provider's "baseUrl" and "api", and the model's id`
	}
	return `check the provider's "baseUrl", which usually ends in /v1`
}

const fixModel = "check the model's id; `astralis doctor` lists those that the server has"

const fixRegion = `the service is not offered where the call comes from or goes to: check the region (AWS_REGION, GOOGLE_CLOUD_LOCATION or the provider's "baseUrl"), or choose another provider with --model`

// Regular expressions for the ways in which servers word an error, in small letters.
const (
	refusedWords      = `unsupported|not support|n't support|unknown|unrecogni[sz]ed|unexpected|extra[_ ](input|forbidden|field)|not (permitted|allowed)|deprecated|invalid`
	capWords          = `max[_ ]?(completion|output|new)?[_ ]?tokens|num_predict`
	tooLargeWords     = `too (large|big|high|many)|at most|maximum|less than|range|exceed|greater than|above|between|limit|[<>]`
	regionWords       = `\b(country|region|territory)\b|location is not supported`
	unknownModelWords = `(model|deployment).*(not[_ ]found|not exist|n't exist|is invalid|not a valid|not supported|decommissioned)|(unknown|invalid|no such|unsupported|not a valid) model|no endpoints found`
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
	{api: apiChat, named: `developer`, said: `role`, fix: `set "supportsDeveloperRole": false`},

	{api: apiGemini, named: `temperature`, fix: `set "samplingParams": {"generationConfig": {"temperature": null}}`},
	{api: apiVertex, named: `temperature`, fix: `set "samplingParams": {"generationConfig": {"temperature": null}}`},
	{api: apiBedrock, named: `temperature`, fix: `set "samplingParams": {"inferenceConfig": {"temperature": null}}`},
	{named: `temperature`, fix: `set "samplingParams": {"temperature": null}`},

	{named: `tool.?choice|function calling mode`, fix: `set "structuredOutput": "tool-auto"`},
	{named: `response.?format|json.?schema|text\.format|output_(config\.)?format|response.?mime.?type|structured output`, fix: `set "structuredOutput": "tool"`},
	{named: `effort|\breasoning\b|thinking`, said: refusedWords + `|must be|should be|one of`, fix: `ask for another level of reasoning or none, or set "supportsReasoningEffort": false`},

	{named: `image|vision|multi.?modal`, said: `support|unknown variant|not a multi|not (allowed|enabled)`, fix: `choose a model that reads images, or set "images": false`},
	{named: `\btools?\b|function.?call`, said: `not support|n't support|unsupported|no endpoints|not enabled|unrecogni[sz]ed|not permitted`,
		fix: `an agent needs a model with tools; for a typed step alone, set "structuredOutput": "json-schema"`},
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

// matches compiles pattern each time, which is quick enough for a call that has failed.
func matches(text, pattern string) bool { return regexp.MustCompile(pattern).MatchString(text) }
