// Package openairesponses speaks OpenAI's Responses protocol, as OpenAI, Azure,
// xAI and some local servers do. It has the server store nothing.
package openairesponses

import (
	"context"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// New returns a provider of one model. The base URL includes the version, as in
// "https://api.openai.com/v1".
//
// For Azure it is "https://RESOURCE.openai.azure.com/openai/v1", the model is a
// deployment's name, and the key's header is "api-key".
func New(e endpoint.Endpoint) model.Provider {
	a := &adapter{wire.NewServer(e, "openai-responses", "Authorization")}
	a.Info.FixedReasoning = !a.HasEfforts()
	a.Info.EmbeddingAPI = !e.Quirks.ChatGPTPlan
	if e.Quirks.ChatGPTPlan {
		a.Fail = planFailure
	}
	return a.Provider(a)
}

type adapter struct{ wire.Server }

func (a *adapter) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	if req.Options.Embed {
		return a.EmbedAsOpenAI(ctx, req)
	}
	body := a.encode(req)
	resp, err := a.Post(ctx, "/responses", wire.NewBody(req, body, "input", body.Input), a.RequestHeaders(req)...)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return a.read(ctx, req, resp, stream, body.MaxOutputTokens)
}
