package service

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/anthropic"
	"github.com/astralis-go/astralis/provider/bedrock"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/gemini"
	"github.com/astralis-go/astralis/provider/ollama"
	"github.com/astralis-go/astralis/provider/openaichat"
	"github.com/astralis-go/astralis/provider/openairesponses"
)

// A protocol is an adapter and the server's side of its wire format.
type protocol struct {
	adapter     func(endpoint.Endpoint) model.Provider
	read        func(*request, gjson.Result)
	write       func(reply) string
	contentType string
}

const events = "text/event-stream"

var (
	chat           = protocol{openaichat.New, readChat, writeChat, events}
	responses      = protocol{openairesponses.New, readResponses, writeResponses, events}
	messages       = protocol{anthropic.New, readMessages, writeMessages, events}
	generate       = protocol{gemini.New, readGemini, writeGemini, events}
	converse       = protocol{newBedrock, readConverse, writeConverse, "application/vnd.amazon.eventstream"}
	ollamaProtocol = protocol{ollama.New, readOllama, writeOllama, "application/x-ndjson"}
)

func newBedrock(e endpoint.Endpoint) model.Provider { return bedrock.New(e, "us-east-1") }

// A service is one model on one host, and what it refuses.
type service struct {
	host, model string
	protocol
	quirks   endpoint.Quirks
	textOnly bool
	rows     []row
}

func (s service) name() string { return s.host + "/" + s.model }

// A row is a rule, and how it is known to hold: a vendor's SDK, a report on GitHub, or
// the code of @earendil-works/pi-ai 1.11.0. None was tried on a hosted service.
type row struct {
	rule
	source string
}

// assumed marks a rule for which no source was found. To keep it costs nothing.
const assumed = "assumed"

var everywhere = []row{
	{badUnicode, "pi-ai, sanitize-unicode.js"},
	{unpaired, "pi-ai, transform-messages.js; google-gemini/gemini-cli#3814; strands-agents/harness-sdk#1435"},
	{emptyMessage, "pi-ai, openai-completions.js and bedrock-converse-stream.js"},
	{brokenArguments, assumed},
}

var openAIRows = slices.Concat(everywhere, []row{
	{repeatedID, "pi-ai, openai-completions.js"},
	{toolNamesUnlike(`^[\w-]{1,64}$`), "openai-go, FunctionDefinitionParam"},
	{callNamesUnlike(`^[\w-]+$`), "NousResearch/hermes-agent#51944 and #11411"},
	{rootNotPlain, "nspady/google-calendar-mcp#39"},
	{noItems, "PrefectHQ/fastmcp#2464"},
	{noProperties, assumed},
	{undecodable, assumed},
	{animation, assumed},
	{imagesOver(500), "earendil-works/pi#120"},
})

func claudeRows(model string) []row {
	return slices.Concat(everywhere, []row{
		{modelFirst, assumed},
		{modelLast, assumed},
		{blankText, "vercel/ai#5576"},
		{emptyResult, assumed},
		{repeatedID, assumed},
		{idsUnlike(`^[\w-]{1,64}$`), "pi-ai, transform-messages.js"},
		{toolNamesUnlike(`^[\w-]{1,64}$`), "docker/docker-agent#3974"},
		{callNamesUnlike(`^[\w-]{1,64}$`), "docker/docker-agent#3974; earendil-works/pi#1643"},
		{rootNotPlain, "anthropics/claude-code#44788"},
		{oddParameter, "ComposioHQ/composio#3500"},
		{oldDraft, assumed},
		{undecodable, "anthropics/claude-code#56016"},
		{wrongMediaType, "anthropics/claude-code#12064"},
		{imageInError, "pi-ai, transform-messages.js"},
		{imageSideOver(8000, 0), "earendil-works/pi#120"},
		{imageSideOver(2000, 20), "anthropics/claude-code#24630"},
		{thinkingNotBy(model), "pi-ai, transform-messages.js"},
		{thinkingLast, "tailcallhq/forgecode#2107"},
	})
}

var anthropicRows = []row{
	{imagesOver(100), "earendil-works/pi#401"},
	{imageBytesOver(5 << 20 * 3 / 4), "earendil-works/pi#120"},
	{bodyOver(32e6), "earendil-works/pi#401"},
}

var bedrockRows = []row{
	{roleTwice, assumed},
	{callsWithoutTools, "patriceckhart/zot#18"},
	{imagesOver(20), "bedrockruntime, Message; cline/cline#1844"},
	{imageBytesOver(3_750_000), "bedrockruntime, Message"},
}

var (
	boundThinking    = row{editedBeforeThinking, "pi-ai, bedrock-converse-stream.js"}
	budgetedThinking = row{turnWithoutThinking, "anthropics/claude-code#20705; langchain-ai/langchain-aws#844"}
)

var geminiRows = slices.Concat(everywhere, []row{
	{modelLast, "crewAIInc/crewAI#6973"},
	{callAfterReply, "google-gemini/gemini-cli#26486"},
	{toolNamesUnlike(`^[A-Za-z_][\w.:-]{0,127}$`), "genai, FunctionDeclaration"},
	{reference, "google-gemini/gemini-cli#13326; anomalyco/opencode#12295"},
	{anyGIF, "microsoft/vscode#286628"},
	{undecodable, assumed},
	{bodyOver(20e6), assumed},
})

var templateRows = slices.Concat(everywhere, []row{
	{modelFirst, "nomic-ai/gpt4all#3273"},
	{notAlternating, "SWE-agent/mini-swe-agent#759"},
	{booleanSchema, "can1357/oh-my-pi#5957"},
	{richPattern, "ggml-org/llama.cpp#26930; aebrer/dreb#422"},
})

var textResults = row{imageInResult, "pi-ai, openai-completions.js"}

var services = []service{
	{host: "openai", model: "gpt-4.1", protocol: chat, rows: slices.Concat(openAIRows, []row{
		{idsUnlike(`^.{1,40}$`), "pi-ai, openai-completions.js"},
		textResults,
	})},
	{host: "mistral", model: "mistral-large", protocol: chat, quirks: endpoint.Quirks{ShortCallIDs: true, MaxImages: 8}, rows: slices.Concat(everywhere, []row{
		{userAfterResult, "zed-industries/zed#37021"},
		{modelLast, "0xPlaygrounds/rig#1130"},
		{idsUnlike(`^[A-Za-z0-9]{9}$`), "pi-ai, mistral-conversations.js"},
		{imagesOver(8), "earendil-works/pi#120"},
		textResults,
	})},
	{host: "deepseek", model: "deepseek-v4", protocol: chat, quirks: endpoint.Quirks{ReasoningContent: true}, textOnly: true, rows: slices.Concat(everywhere, []row{
		{noReasoningField, "pi-ai, openai-completions.js"},
		{anyImage, "pi-ai, transform-messages.js"},
	})},
	{host: "moonshot", model: "kimi-k3", protocol: chat, quirks: endpoint.Quirks{ReasoningContent: true}, rows: slices.Concat(everywhere, []row{
		{noReasoningField, "pi-ai, openai-completions.js"},
		{typeBesideAnyOf, "MoonshotAI/kimi-code#2661"},
		{reference, "anomalyco/opencode#27054; pydantic/logfire#2191"},
		textResults,
	})},
	{host: "llama.cpp", model: "Devstral-Small-2.gguf", protocol: chat, rows: slices.Concat(templateRows, []row{
		{userAfterResult, "mistralai/mistral-vibe#578"},
	})},
	{host: "ollama", model: "devstral", protocol: ollamaProtocol, rows: templateRows},
	{host: "openai", model: "gpt-6", protocol: responses, rows: slices.Concat(openAIRows, []row{
		{idsUnlike(`^.{1,64}$`), "pi-ai, openai-responses-shared.js"},
		{thinkingNotBy("gpt-6"), "pi-ai, transform-messages.js"},
		{thinkingLast, "vercel/ai#7099"},
		{itemWithoutReasoning, "continuedev/continue#11994"},
	})},
	{host: "anthropic", model: "claude-sonnet-5-5", protocol: messages,
		rows: slices.Concat(claudeRows("claude-sonnet-5-5"), anthropicRows, []row{boundThinking})},
	{host: "anthropic", model: "claude-haiku-4-5", protocol: messages,
		rows: slices.Concat(claudeRows("claude-haiku-4-5"), anthropicRows, []row{budgetedThinking})},
	{host: "bedrock", model: "us.anthropic.claude-opus-5-5", protocol: converse,
		rows: slices.Concat(claudeRows("us.anthropic.claude-opus-5-5"), bedrockRows, []row{boundThinking})},
	{host: "bedrock", model: "us.meta.llama4-maverick", protocol: converse, rows: slices.Concat(everywhere, bedrockRows, []row{
		{textBesideResult, "langchain-ai/langchain-aws#141"},
		{textBesideCall, "quarkiverse/quarkus-langchain4j#1983"},
		{imageInResult, "bedrockruntime, ToolResultContentBlockMemberImage"},
	})},
	{host: "google", model: "gemini-3-pro", protocol: generate, rows: slices.Concat(geminiRows, []row{
		{callsNotBy("gemini-3-pro"), "pi-ai, google-interactions.js"},
	})},
	{host: "google", model: "gemini-2.5-flash", protocol: generate, rows: slices.Concat(geminiRows, []row{
		{imageInResult, "pi-ai, google-shared.js"},
	})},
}
