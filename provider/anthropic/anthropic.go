// Package anthropic speaks Anthropic's Messages protocol, to Claude and to the
// other models that are served over it.
package anthropic

import (
	"context"
	"strings"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/claude"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// protocolVersion is the one that other vendors' hosts know too.
const protocolVersion = "2023-06-01"

// New returns a provider of one model. The base URL is one such as
// "https://api.anthropic.com", with or without "/v1". For a bearer token, set
// the key's header to "Authorization".
func New(e endpoint.Endpoint) model.Provider {
	a := &adapter{version: claude.VersionOf(e.Model), headers: []string{"Anthropic-Version", protocolVersion}}
	keyHeader := "X-Api-Key"
	if strings.HasPrefix(e.APIKey, "sk-ant-oat") { // an OAuth token
		keyHeader = "Authorization"
		a.headers = append(a.headers, "Anthropic-Beta", "oauth-2025-04-20")
	}
	a.Server = wire.NewServer(e, "anthropic-messages", keyHeader)
	a.BaseURL = strings.TrimSuffix(a.BaseURL, "/v1")
	a.version.Describe(&a.Info)
	return a
}

type adapter struct {
	wire.Server
	version claude.Version
	headers []string
}

func (a *adapter) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	history, prefix := a.version.History(&a.Server, req)
	body := a.encode(req, history)
	r := reader{blocks: claude.NewBlocks(stream, prefix)}
	headers := append(a.Initiator(req), a.headers...)
	if err := a.Stream(ctx, "/v1/messages", wire.NewBody(req, body, "messages", body.Messages), r.read, headers...); err != nil {
		return nil, err
	}
	return r.reply(body.MaxTokens)
}
