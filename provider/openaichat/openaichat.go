// Package openaichat speaks OpenAI's Chat Completions protocol, as most model
// servers do.
package openaichat

import (
	"context"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// New returns a provider of one model. The base URL includes the version, as
// in "http://127.0.0.1:8080/v1".
//
// For Ollama use package ollama: on this protocol it silently drops whatever
// does not fit its context window.
func New(e endpoint.Endpoint) model.Provider {
	a := &adapter{wire.NewServer(e, "openai-completions", "Authorization")}
	a.Info.FixedReasoning = !a.HasEfforts()
	a.Info.EmbeddingAPI = true
	return a.Provider(a)
}

type adapter struct{ wire.Server }

func (a *adapter) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	if req.Options.Embed {
		return a.EmbedAsOpenAI(ctx, req)
	}
	body := a.encode(req)
	resp, err := a.Post(ctx, "/chat/completions", wire.NewBody(req, body, "messages", body.Messages), a.RequestHeaders(req)...)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return a.read(ctx, req, resp, stream)
}
