package wire

import "strings"

// demands are what a server asks of a history beyond what all do. The rules of
// package conformance give the source of each.
type demands struct {
	// template is set if a chat template may lay out the messages. Many refuse two in a
	// row from the user.
	template bool
	// replyAfterResults is set if the user may not speak straight after a tool's result.
	replyAfterResults bool
	// bareCalls is set if a message with calls may have no text.
	bareCalls bool
	// shortIDs is set if a call's id must be nine letters and digits.
	shortIDs bool
	// thinkingLeads is set if thinking must be followed by what it led to.
	thinkingLeads bool

	// textResults is set if a tool's result can't hold an image.
	textResults bool
	// stillGIFs and animatedGIFs say which GIFs the server reads.
	stillGIFs, animatedGIFs bool
	// images bounds those of one request.
	images imageLoad
}

// protocolDemands has each protocol's, by its name. The bytes of images are what
// leaves room for text in the largest request, once they are in base64.
var protocolDemands = map[string]demands{
	"openai-completions":      {template: true, textResults: true, stillGIFs: true, images: imageLoad{500, 33e6}},
	"openai-responses":        {template: true, thinkingLeads: true, stillGIFs: true, images: imageLoad{500, 33e6}},
	"anthropic-messages":      {thinkingLeads: true, stillGIFs: true, animatedGIFs: true, images: imageLoad{100, 20e6}},
	"bedrock-converse-stream": {thinkingLeads: true, stillGIFs: true, animatedGIFs: true, images: imageLoad{20, 12e6}},
	"google-generative-ai":    {images: imageLoad{3000, 12e6}},
	"ollama":                  {template: true},
}

// demands returns those of the protocol, the provider and the model's family together.
func (s *Server) demands() demands {
	d := protocolDemands[s.Info.API]
	id := strings.ToLower(s.Model)
	if s.Info.API == "bedrock-converse-stream" && !containsAny(id, "claude", "amazon.nova") {
		d.template = true
		d.textResults = true
		d.bareCalls = containsAny(id, "meta.llama", "mistral.")
	}
	// A model may be served under any name, so only one that is known to do without a
	// made-up reply is spared it.
	d.replyAfterResults = d.template && !containsAny(id, "gpt-", "claude", "gemini", "grok", "deepseek", "kimi", "qwen", "glm", "minimax")
	d.shortIDs = s.Quirks.ShortCallIDs || d.template && containsAny(id, "stral", "mixtral", "pixtral")
	if containsAny(id, "gemini") { // behind any gateway
		d.stillGIFs, d.animatedGIFs = false, false
	}
	if s.Quirks.MaxImages > 0 {
		d.images.count = s.Quirks.MaxImages
	}
	return d
}
