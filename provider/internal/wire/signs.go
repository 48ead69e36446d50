package wire

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/astralis-go/astralis/model"
)

// A sign is wording by which an error's kind is known.
type sign struct {
	kind model.ErrorKind
	// pattern is a regular expression, for the whole body in small letters.
	pattern string
}

// The tables of signs. The comment on a row says who sends it and how that is known:
//
//	pi-ai      the npm package @earendil-works/pi-ai 1.11.0
//	repo#N     a user's report on GitHub
//	seen       the real server's answer to us
var (
	// firmSigns hold whatever the status is. The first that matches counts.
	firmSigns = []sign{
		// These come first, since the rest of their text is the model's.
		{model.Malformed, `tool_use_failed|output_parse_failed`},               // Groq; groq-typescript#28
		{model.Malformed, `error parsing tool call|failed to parse tool call`}, // Ollama, llama.cpp

		{"", `request too large for .* per min`}, // Groq, OpenAI: one request is over the limit, so no wait helps; pluely#242

		{model.Quota, `insufficient_quota`},                                       // OpenAI; pi-ai
		{model.Quota, `usage_limit_(reached|exceeded)`},                           // ChatGPT plans; pi-ai
		{model.Quota, `spend[_ ]limit|specified api usage limits|credit balance`}, // Anthropic; its "Claude API errors"
		{model.Quota, `perday`},                                                   // Gemini; dcdpr/jp#1061
		{model.Quota, `reached (your monthly|today's) .*(allowance|limit)`},       // Google's plans; pi-ai
		{model.Quota, `"(code|type)" *: *"?(1113|1308|1310)\b`},                   // Z.ai; pi-ai, zai-org/feedback#789
		{model.Quota, `limit exhausted|usage limit reached`},                      // Z.ai, OpenCode; pi-ai
		{model.Quota, `(go|free)usagelimiterror|available balance`},               // OpenCode; pi-ai
		{model.Quota, `insufficient[_ ](balance|credits)`},                        // Z.ai and others; zai-org/feedback#789
		{model.Quota, `out of budget|budget_exceeded|budget has been exceeded`},   // gateways; pi-ai has the first
		{model.Quota, `exceeded_current_quota|arrearage|billing cycle`},           // Moonshot, Qwen, Kimi; unconfirmed

		{model.RateLimit, `rate[_ ]limit|throttling|resource_exhausted|too many requests`}, // Bedrock's throttling says "too many tokens"; pi-ai
	}

	// weakSigns hold unless the status is that of a rate limit.
	weakSigns = []sign{
		{model.Overflow, `context[_ ]length[_ ]exceeded|exceeds the context`},                         // OpenAI; pi-ai
		{model.Overflow, `maximum context length`},                                                    // OpenRouter, vLLM, Mistral; pi-ai
		{model.Overflow, `context[_ ]?window[_ ]?exceeded`},                                           // LiteLLM, Z.ai; pi-ai
		{model.Overflow, `prompt (is )?too long|request_too_large`},                                   // Anthropic, Z.ai, Ollama; pi-ai
		{model.Overflow, `prompt exceeds max length|"code" *: *"?1261\b`},                             // Z.ai; pi-ai
		{model.Overflow, `context window exceeds limit`},                                              // MiniMax; pi-ai
		{model.Overflow, `longer than the model'?s context length`},                                   // Together; pi-ai
		{model.Overflow, `range of input length should be`},                                           // Qwen; pi-ai
		{model.Overflow, `input token count`},                                                         // Gemini; pi-ai
		{model.Overflow, `maximum prompt length`},                                                     // xAI; pi-ai
		{model.Overflow, `reduce the length`},                                                         // Groq; pi-ai
		{model.Overflow, `input is too long`},                                                         // Bedrock; pi-ai
		{model.Overflow, `token count of \d+ exceeds the limit of`},                                   // Copilot; pi-ai
		{model.Overflow, `exceeded model token limit`},                                                // Kimi; pi-ai
		{model.Overflow, `maximum allowed input length`},                                              // Poolside; pi-ai
		{model.Overflow, `decoded body exceeds`},                                                      // OpenCode; pi-ai
		{model.Overflow, `but the configured context size`},                                           // DS4; pi-ai
		{model.Overflow, `greater than the context length`},                                           // LM Studio; pi-ai
		{model.Overflow, `available context size|exceed_context_size|context size has been exceeded`}, // llama.cpp; seen
		{model.Overflow, `is too large to process`},                                                   // llama.cpp, for a text to embed; seen
		{model.Overflow, `too many tokens|token limit exceeded`},                                      // others; pi-ai

		{model.Refused, `"content_filter"|content_policy_violation`},                           // OpenAI, Azure
		{model.Auth, `authentication_error|invalid_api_key|api_key_invalid|incorrect api key`}, // Anthropic, OpenAI, Gemini, xAI

		// A local server or a gateway sends these with a 500, which no wait will cure.
		{"", `image input is not supported|failed to (load|process) image`},         // llama.cpp, Ollama; seen
		{"", `requires --jinja|does not support tools`},                             // llama.cpp, Ollama
		{"", `unsupported ?param|unsupported (value|content)|roles must alternate`}, // LiteLLM, chat templates
	}
)

// patterns compiles the signs when the first error comes, so that they cost nothing at the start.
var patterns = sync.OnceValue(func() map[string]*regexp.Regexp {
	compiled := map[string]*regexp.Regexp{}
	for _, s := range slices.Concat(firmSigns, weakSigns) {
		compiled[s.pattern] = regexp.MustCompile(s.pattern)
	}
	return compiled
})

func findSign(signs []sign, text string) (kind model.ErrorKind, found bool) {
	for _, s := range signs {
		if patterns()[s.pattern].MatchString(text) {
			return s.kind, true
		}
	}
	return "", false
}

// maxSorted is how much of an error is searched for signs. The rest is an echo of the request.
const maxSorted = 16 << 10

// classify goes by the words before the status, because servers agree on neither.
func classify(status int, body []byte, wait time.Duration) model.ErrorKind {
	text := strings.ToLower(string(body[:min(len(body), maxSorted)]))
	if status == http.StatusPaymentRequired && wait == 0 {
		return model.Quota
	}
	if kind, ok := findSign(firmSigns, text); ok {
		return kind
	}
	switch status {
	case http.StatusTooManyRequests, http.StatusPaymentRequired:
		return model.RateLimit
	case http.StatusRequestEntityTooLarge:
		return model.Overflow
	}
	if kind, ok := findSign(weakSigns, text); ok {
		return kind
	}
	if status == 0 && !containsAny(text, "invalid", "validation", "not_found") {
		return model.Outage
	}
	return kindOf(status)
}

// kindOf sorts an error by its status alone.
func kindOf(status int) model.ErrorKind {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return model.Auth
	case status == http.StatusNotImplemented, status == http.StatusHTTPVersionNotSupported, status == http.StatusNetworkAuthenticationRequired:
		return ""
	case status == http.StatusRequestTimeout, status/100 == 5:
		return model.Outage
	}
	return ""
}
