// Package ollama speaks Ollama's own protocol. It is the only one on which a
// client can set the context window, and be told of a prompt that does not fit
// rather than have part of it dropped.
package ollama

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// DefaultContextWindow is asked for when nothing gives a size. Ollama's own
// default can be as low as 4,096 tokens, which is too little for an agent.
const DefaultContextWindow = 32768

// New returns a provider of one model. The base URL is the server's address,
// as in "http://127.0.0.1:11434"; a final /v1 is ignored. On first use it asks
// the server for whatever the endpoint leaves unsaid about the model.
func New(e endpoint.Endpoint) model.Provider {
	a := &adapter{given: newServer(e)}
	return a.given.Provider(a)
}

func newServer(e endpoint.Endpoint) wire.Server {
	e.BaseURL = strings.TrimSuffix(strings.TrimRight(e.BaseURL, "/"), "/v1")
	e.Info.PDF = false // the protocol has no place for one
	return wire.NewServer(e, "ollama", "Authorization")
}

type adapter struct {
	given   wire.Server
	learned wire.Once[*wire.Server]
}

func (a *adapter) server(ctx context.Context) (*wire.Server, error) {
	return a.learned.Get(ctx, func() (*wire.Server, error) { return learn(ctx, a.given) })
}

func (a *adapter) Describe(ctx context.Context, name string) (model.Info, error) {
	s, err := a.server(ctx)
	if err != nil {
		return model.Info{}, err
	}
	return s.Describe(ctx, name)
}

func (a *adapter) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	s, err := a.server(ctx)
	if err != nil {
		return nil, err
	}
	nested := *req
	if nested.Options.Provider, _, err = nestParameters(req.Options.Provider); err != nil {
		return nil, &model.Error{Message: "bad ProviderOptions: " + err.Error()}
	}
	req = &nested
	if req.Options.Embed {
		return embed(ctx, s, req)
	}
	body := encode(s, req)
	resp, err := s.Post(ctx, "/api/chat", wire.NewBody(req, body, "messages", body.Messages))
	if failure, ok := errors.AsType[*model.Error](err); ok && failure.Kind == model.Overflow {
		failure.Message += fmt.Sprintf(` (the window is %d tokens); shorten the prompt, or raise the model's "contextWindow" in the config, as far as it was trained for`, s.Info.ContextWindow)
	}
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return read(ctx, s, req, resp, stream)
}

func (a *adapter) Secrets() []string { return a.given.Secrets() }
