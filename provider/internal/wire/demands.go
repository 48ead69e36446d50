package wire

import (
	"cmp"
	"strings"
)

// demands are what a server asks of a history beyond what all do. The rules of
// package conformance give the source of each.
type demands struct {
	// template is set if a chat template may lay out the messages. Many refuse two in a
	// row from the user, so a notice is joined to its neighbour.
	template bool
	// alternateRoles is set if the user may not speak twice in a row, or straight after a tool's result.
	alternateRoles bool
	// bareCalls is set if a message with calls may have no text.
	bareCalls bool
	// shortIDs is set if a call's id must be nine letters and digits.
	shortIDs bool
	// thinkingLeads is set if thinking must be followed by what it led to.
	thinkingLeads bool

	// textResults is set if a tool's result can't hold an image or a PDF.
	textResults bool
	// stillGIFs and animatedGIFs say which GIFs the server reads.
	stillGIFs, animatedGIFs bool
	// files bounds the images and PDFs of one request.
	files fileLoad
}

// protocolDemands has each protocol's, by its name. The bytes of files are what
// leaves room for text in the largest request, once they are in base64.
var protocolDemands = map[string]demands{
	"openai-completions":      {template: true, textResults: true, stillGIFs: true, files: fileLoad{images: 500, bytes: 33e6}},
	"openai-responses":        {template: true, thinkingLeads: true, stillGIFs: true, files: fileLoad{images: 500, bytes: 33e6}},
	"anthropic-messages":      {thinkingLeads: true, stillGIFs: true, animatedGIFs: true, files: fileLoad{images: 100, bytes: 20e6}},
	"bedrock-converse-stream": {thinkingLeads: true, stillGIFs: true, animatedGIFs: true, files: fileLoad{images: 20, pdfs: 5, bytes: 12e6}},
	"google-generative-ai":    {files: fileLoad{images: 3000, bytes: 12e6}},
	"google-vertex":           {files: fileLoad{images: 3000, bytes: 12e6}},
	"ollama":                  {template: true},
}

// mistrals are the parts of an id that show a model of Mistral's.
var mistrals = []string{"mistral", "mixtral", "pixtral", "devstral", "codestral", "magistral", "ministral"}

// familyDemands hold for a family of models, behind any server or gateway.
var familyDemands = []struct {
	ids   []string // parts of the model's id, in small letters
	apply func(*demands)
}{
	{mistrals, func(d *demands) { d.shortIDs = true }},
	{append([]string{"gemma"}, mistrals...), func(d *demands) { d.alternateRoles = true }},
	{[]string{"gemini"}, func(d *demands) { d.stillGIFs, d.animatedGIFs = false, false }},
}

// demands returns those of the protocol, the model's family and the provider together.
func (s *Server) demands() demands {
	d := protocolDemands[s.Info.API]
	id := strings.ToLower(s.Model)
	// Bedrock passes the messages of other makers' models to their templates.
	if s.Info.API == "bedrock-converse-stream" && !containsAny(id, "claude", "amazon.nova") {
		d.template = true
		d.textResults = true
		d.alternateRoles = true
		d.bareCalls = containsAny(id, "meta.llama", "mistral.")
	}
	for _, family := range familyDemands {
		if containsAny(id, family.ids...) {
			family.apply(&d)
		}
	}
	quirks := s.KnownQuirks()
	d.shortIDs = d.shortIDs || quirks.ShortCallIDs
	d.alternateRoles = d.alternateRoles || quirks.AlternateRoles
	d.files.images = cmp.Or(quirks.MaxImages, d.files.images)
	return d
}
