// Package openaichat speaks OpenAI's Chat Completions protocol, as most model
// servers do.
package openaichat

import (
	"context"
	"errors"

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
	return &adapter{wire.NewServer(e, "openai-completions", "Authorization")}
}

type adapter struct{ wire.Server }

func (a *adapter) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	body := a.encode(req)
	r := reader{draft: wire.Draft{Stream: stream}, callAt: map[int64]*wire.Part{}}
	err := a.Stream(ctx, "/chat/completions", wire.NewBody(req, body, "messages", body.Messages), r.read, a.Initiator(req)...)
	// No event ends the stream, and usage may follow the finish reason.
	if !errors.Is(err, wire.ErrCut) {
		return nil, err
	}
	return r.reply()
}
