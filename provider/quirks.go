package provider

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// The sources of most quirks: clients that meet these services daily. Any other
// source is a vendor's SDK, a vendor's page by its title, or a report on GitHub.
const (
	piAI  = "npm @earendil-works/pi-ai 1.11.0"
	aiSDK = "npm @ai-sdk/amazon-bedrock 5.0.152"
)

// The providers that are one service under several names.
const (
	moonshot   = "moonshotai moonshotai-cn kimi-coding"
	zai        = "zai zai-coding-cn"
	miniMax    = "minimax minimax-cn"
	qwen       = "qwen-token-plan qwen-token-plan-individual qwen-token-plan-cn qwen-token-plan-individual-cn"
	xiaomi     = "xiaomi xiaomi-token-plan-cn xiaomi-token-plan-ams xiaomi-token-plan-sgp"
	openCode   = "opencode opencode-go"
	cloudflare = "cloudflare-workers-ai cloudflare-ai-gateway"
)

// quirks are applied in order, so a later one overrules an earlier.
var quirks = sync.OnceValue(func() []quirk {
	return slices.Concat(resultQuirks(), reasoningQuirks(), fieldQuirks(), headerQuirks(), pdfQuirks())
})

// resultQuirks say how a typed result is asked for. Package claude has what holds for Claude on any host.
func resultQuirks() []quirk {
	return []quirk{
		{providers: "anthropic openai azure google google-vertex", effect: resultVia(model.ViaTool), source: "the vendors' Go SDKs"},
		{providers: "xai mistral groq cerebras", effect: resultVia(model.ViaTool), source: "assumed, as part of OpenAI's protocols"},
		{providers: "amazon-bedrock", family: "claude-", effect: resultVia(model.ViaTool), source: "aws-sdk-go-v2, ToolChoice"},
		{providers: "amazon-bedrock", family: "amazon.nova", effect: resultVia(model.ViaTool), source: "aws-sdk-go-v2, ToolChoice"},

		// These refuse to be forced while they think.
		{providers: "deepseek", effect: resultVia(model.ViaToolAuto), source: "trailhq/Graft#183"},
		{family: "deepseek-v", since: 4, effect: resultVia(model.ViaToolAuto), source: "trailhq/Graft#183"},
		{providers: moonshot, effect: resultVia(model.ViaToolAuto), source: "can1357/oh-my-pi#1077"},
		{family: "kimi-k", since: 2.5, effect: resultVia(model.ViaToolAuto), source: "can1357/oh-my-pi#1077"},

		// Other gateways may pass a request on to a host that refuses the format.
		{providers: "anthropic cloudflare-ai-gateway", family: "claude-", since: 5.1, effect: resultViaFormat, source: `Anthropic, "Structured outputs schema rules"`},
		{providers: "amazon-bedrock", family: "claude-", since: 5.1, effect: resultViaFormat, source: aiSDK},
		{providers: "amazon-bedrock", family: "claude-fable", effect: resultVia(model.ViaToolAuto), source: aiSDK},
		{providers: "amazon-bedrock", family: "claude-mythos", effect: resultVia(model.ViaToolAuto), source: "assumed, as for Fable"},
	}
}

// reasoningQuirks say how reasoning is asked for and sent back, and where it rules out a temperature.
func reasoningQuirks() []quirk {
	const enabled = `{"thinking":{"type":"enabled"}}`
	return []quirk{
		{family: "gpt-", since: 5, effect: reasoner, source: "BerriAI/litellm#34599"},
		{family: "o", since: 1, effect: reasoner, source: "BerriAI/litellm#34599"},
		{family: "gemini-", since: 3, effect: reasoner, source: "spring-projects/spring-ai#4911"},
		{family: "kimi-k", since: 2.5, effect: fixedTemperature, source: "HKUDS/DeepTutor#938"},
		{providers: "kimi-coding", effect: fixedTemperature, source: "repowise-dev/repowise#1323"},
		{providers: "deepseek", effect: fixedTemperature, source: `DeepSeek, "Thinking Mode"`},

		{providers: zai, effect: thinksBy(`{"thinking":{"type":"enabled","clear_thinking":false}}`), source: piAI},
		{providers: qwen, effect: thinksBy(`{"enable_thinking":true}`), source: piAI},
		{providers: "together", effect: thinksBy(`{"reasoning":{"enabled":true}}`), source: piAI},
		{providers: "baseten", family: "glm-5.2", effect: thinksBy(`{"chat_template_args":{"enable_thinking":true}}`), source: piAI},
		{providers: "baseten", family: "nemotron", effect: thinksBy(`{"chat_template_args":{"enable_thinking":true}}`), source: piAI},
		{providers: "deepseek ant-ling " + xiaomi, effect: thinksBy(enabled), source: piAI},
		{providers: moonshot, family: "kimi-k", since: 2.5, before: 3, effect: thinksBy(enabled), source: piAI},
		{providers: "opencode-go " + cloudflare, family: "deepseek-v", since: 4, effect: thinksBy(enabled), source: piAI},

		{providers: "openrouter", effect: nestedEffort, source: piAI},
		{providers: "amazon-bedrock", family: "gpt-", since: 5, effect: nestedEffort, source: piAI},
		{providers: "amazon-bedrock", family: "gpt-oss", effect: hasLevels, source: piAI},
		{providers: miniMax, family: "minimax-m", since: 3.1, effect: thinkingLevels, source: piAI},
		{providers: miniMax, family: "deepseek", effect: thinkingLevels, source: piAI},
		{providers: "google", family: "gemma-", effect: thinkingLevels, source: piAI},
		{providers: "amazon-bedrock", family: "us-gov", effect: noReasoningSummary, source: piAI},

		// These can do without reasoning, and may unless they are given a level.
		{api: apiResponses, family: "gpt-", since: 5.1, before: 5.5, effect: reasonsAt(model.ReasoningMedium), source: piAI},
		{api: apiMessages, family: "minimax-m", since: 3, before: 3.1, effect: reasonsAt(model.ReasoningMedium), source: piAI},
		{providers: openCode, api: apiMessages, family: "qwen", effect: reasonsAt(model.ReasoningMedium), source: piAI},
		{providers: "openrouter", family: "claude-", since: 4.6, effect: reasonsAt(model.ReasoningHigh), source: piAI},
		{providers: "mistral", family: "-medium-", effect: reasonsAt(model.ReasoningHigh), source: piAI},
		{providers: "mistral", family: "-small-", effect: reasonsAt(model.ReasoningHigh), source: piAI},

		{providers: "deepseek " + moonshot + " " + xiaomi, effect: reasoningContent(true), source: piAI},
		{family: "deepseek-v", since: 4, effect: reasoningContent(true), source: piAI},
		{family: "kimi-k", since: 2.5, effect: reasoningContent(true), source: "JohnnyZ93/oai-compatible-copilot#140"},
		{providers: "mistral groq cerebras", effect: reasoningContent(false), source: piAI},
	}
}

// fieldQuirks say which other fields a request has, and what they may hold.
func fieldQuirks() []quirk {
	return []quirk{
		{providers: "openai", effect: developerRole, source: piAI},
		{providers: "openai azure " + xiaomi, effect: maxCompletionTokens, source: piAI},
		{family: "gpt-", since: 5, effect: maxCompletionTokens, source: "simonw/llm#724"},
		{family: "o", since: 1, effect: maxCompletionTokens, source: "simonw/llm#724"},

		// Their free plans count the limit on a reply against 8,000 and 30,000 tokens a minute.
		{providers: "groq", effect: repliesUpTo(4096), source: "zeeyado/koassistant.koplugin#106"},
		{providers: "cerebras", effect: repliesUpTo(16_384), source: "zeeyado/koassistant.koplugin#106"},

		{providers: zai, effect: toolStream, source: piAI},
		{providers: "anthropic vercel-ai-gateway cloudflare-ai-gateway " + miniMax + " " + openCode, api: apiMessages, effect: toolStream, source: piAI},
		{providers: "github-copilot", api: apiMessages, family: "claude-", since: 4.6, effect: toolStream, source: piAI},
		{providers: "amazon-bedrock", family: "claude-", since: 4, effect: toolStream, source: aiSDK},

		{providers: "openrouter", family: "claude", effect: cacheControl, source: piAI},
		{providers: "mistral", effect: shortCallIDs, source: piAI},
		{providers: "mistral", effect: alternateRoles, source: "zed-industries/zed#37021"},
		{providers: "mistral", effect: noStreamOptions, source: piAI},
		{providers: "mistral", effect: imagesUpTo(8), source: "earendil-works/pi#120"},
		{providers: "groq", effect: imagesUpTo(5), source: "earendil-works/pi#120"},
	}
}

// headerQuirks say which headers a request has. None may name another product.
func headerQuirks() []quirk {
	return []quirk{
		{providers: openCode, effect: sessionIn("X-Opencode-Session"), source: piAI},
		{providers: "openrouter", effect: sessionIn("X-Session-Id"), source: piAI},
		{providers: "mistral", effect: sessionIn("X-Affinity"), source: piAI},
		{providers: "fireworks baseten " + cloudflare, effect: sessionIn("X-Session-Affinity"), source: piAI},
		{providers: "nvidia", effect: header("Nvcf-Poll-Seconds", "3600"), source: piAI},

		{providers: "github-copilot", effect: initiator, source: piAI},
		{providers: "github-copilot", effect: imagesIn("Copilot-Vision-Request"), source: piAI},
		{providers: "github-copilot", effect: header("Openai-Intent", "conversation-edits"), source: piAI},
		{providers: "github-copilot", effect: header("Editor-Version", wire.UserAgent+"/1.0.0"), source: "alvinunreal/tmuxai#144"},
	}
}

// The effects. Most set one field of [endpoint.Quirks], which says what it means.

func fixedTemperature(e *endpoint.Endpoint)    { e.Info.FixedTemperature = true }
func developerRole(e *endpoint.Endpoint)       { e.Quirks.DeveloperRole = true }
func maxCompletionTokens(e *endpoint.Endpoint) { e.Quirks.MaxCompletionTokens = true }
func nestedEffort(e *endpoint.Endpoint)        { e.Quirks.NestedEffort = true }
func thinkingLevels(e *endpoint.Endpoint)      { e.Quirks.ThinkingLevels = true }
func noReasoningSummary(e *endpoint.Endpoint)  { e.Quirks.NoReasoningSummary = true }
func toolStream(e *endpoint.Endpoint)          { e.Quirks.ToolStream = true }
func cacheControl(e *endpoint.Endpoint)        { e.Quirks.CacheControl = true }
func shortCallIDs(e *endpoint.Endpoint)        { e.Quirks.ShortCallIDs = true }
func alternateRoles(e *endpoint.Endpoint)      { e.Quirks.AlternateRoles = true }
func noStreamOptions(e *endpoint.Endpoint)     { e.Quirks.NoStreamOptions = true }
func initiator(e *endpoint.Endpoint)           { e.Quirks.Initiator = true }

// reasoner marks a model that takes a level of reasoning, and no temperature.
func reasoner(e *endpoint.Endpoint) {
	fixedTemperature(e)
	// Only on Chat Completions is the level a field that a server may not know.
	if e.Info.API != apiChat {
		hasLevels(e)
	}
}

func hasLevels(e *endpoint.Endpoint) {
	if e.Efforts == nil {
		e.Reasons = true
		e.Efforts = commonEfforts()
	}
}

func resultViaFormat(e *endpoint.Endpoint) {
	e.Info.StructuredOutput = model.ViaJSONSchema
	e.Info.FormatWithTools = true
}

func resultVia(way model.StructuredOutput) effect {
	return func(e *endpoint.Endpoint) { e.Info.StructuredOutput = way }
}

// thinksBy turns thinking on. Such a model is asked for a tool call, since many can't be forced while they think.
func thinksBy(fields string) effect {
	return func(e *endpoint.Endpoint) {
		e.Quirks.ThinkingSwitch = fields
		if e.Reasons {
			e.Info.StructuredOutput = model.ViaToolAuto
		}
	}
}

func reasonsAt(level model.Reasoning) effect {
	return func(e *endpoint.Endpoint) { e.Quirks.DefaultReasoning = level }
}

func reasoningContent(wanted bool) effect {
	return func(e *endpoint.Endpoint) { e.Quirks.ReasoningContent = wanted }
}

func repliesUpTo(tokens int) effect {
	return func(e *endpoint.Endpoint) { e.Info.MaxTokens = min(cmp.Or(e.Info.MaxTokens, tokens), tokens) }
}

func imagesUpTo(count int) effect {
	return func(e *endpoint.Endpoint) { e.Quirks.MaxImages = count }
}

func sessionIn(name string) effect {
	return func(e *endpoint.Endpoint) { e.Quirks.SessionHeader = name }
}

func imagesIn(name string) effect {
	return func(e *endpoint.Endpoint) { e.Quirks.ImageHeader = name }
}

// header adds a header, unless the endpoint has its own of that name.
func header(name, value string) effect {
	return func(e *endpoint.Endpoint) {
		for own := range e.Headers {
			if strings.EqualFold(own, name) {
				return
			}
		}
		headers := map[string]string{name: value}
		maps.Copy(headers, e.Headers) // they may be shared
		e.Headers = headers
	}
}
