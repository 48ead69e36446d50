package provider

import (
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/anthropic"
	"github.com/astralis-go/astralis/provider/bedrock"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/gemini"
	"github.com/astralis-go/astralis/provider/ollama"
	"github.com/astralis-go/astralis/provider/openaichat"
	"github.com/astralis-go/astralis/provider/openairesponses"
)

// The protocols.
const (
	apiChat      = "openai-completions"
	apiResponses = "openai-responses"
	apiMessages  = "anthropic-messages"
	apiGemini    = "google-generative-ai"
	apiVertex    = "google-vertex"
	apiBedrock   = "bedrock-converse-stream"
	apiOllama    = "ollama"
)

// newAdapter returns the adapter for the protocol in e.Info.API.
func newAdapter(e endpoint.Endpoint) (model.Provider, error) {
	e.Info.ReasoningLevels = e.Efforts
	switch e.Info.API {
	case apiChat:
		return openaichat.New(e), nil
	case apiResponses:
		return openairesponses.New(e), nil
	case apiMessages:
		return anthropic.New(e), nil
	case apiGemini:
		return gemini.New(e), nil
	case apiVertex:
		return gemini.Vertex(e, gemini.Project{ID: getenv("GOOGLE_CLOUD_PROJECT"), Location: getenv("GOOGLE_CLOUD_LOCATION")})
	case apiBedrock:
		return bedrock.New(e, ""), nil
	case apiOllama:
		return ollama.New(e), nil
	}
	return nil, failf("the api %q is not supported", e.Info.API)
}
