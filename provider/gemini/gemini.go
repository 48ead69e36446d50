// Package gemini speaks Google's protocol for Gemini models, on the Gemini API
// and on Vertex AI. Both cache prompts unasked.
package gemini

import (
	"context"
	"net/url"
	"strings"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// New returns a provider of one model. The base URL includes the version, as in
// "https://generativelanguage.googleapis.com/v1beta".
func New(e endpoint.Endpoint) model.Provider {
	a := newAdapter(e)
	a.Info.EmbeddingAPI = true
	return a.Provider(a)
}

func newAdapter(e endpoint.Endpoint) *adapter {
	a := &adapter{Server: wire.NewServer(e, "google-generative-ai", "X-Goog-Api-Key")}
	id := strings.TrimPrefix(e.Model, "models/")
	a.id = id
	a.path = "/models/" + url.PathEscape(id) + ":streamGenerateContent?alt=sse"
	a.modern = strings.HasPrefix(id, "gemini-") && !strings.HasPrefix(id, "gemini-1.") && !strings.HasPrefix(id, "gemini-2.")
	a.Info.FixedTemperature = a.Info.FixedTemperature || a.modern // they loop at a low one
	a.Reasons = a.Reasons || a.modern
	a.Quirks.ThinkingLevels = a.Quirks.ThinkingLevels || a.modern
	a.Info.FixedReasoning = !a.Reasons
	if !a.Quirks.ThinkingLevels {
		a.Info.ReasoningLevels = nil // each level has its own budget
	}
	return a
}

type adapter struct {
	wire.Server
	// id is the model's, with no "models/" before it.
	id   string
	path string
	// modern marks Gemini 3 and later.
	modern bool
}

func (a *adapter) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	if req.Options.Embed {
		return a.embed(ctx, req)
	}
	body := a.encode(req)
	resp, err := a.Post(ctx, a.path, wire.NewBody(req, body, "contents", body.Contents), a.RequestHeaders(req)...)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return a.read(ctx, req, resp, stream)
}
