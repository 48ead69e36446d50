// Package anthropic speaks Anthropic's Messages protocol, to Claude and to the
// other models that are served over it.
package anthropic

import (
	"context"
	"net/http"
	"strings"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/claude"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

const api = "anthropic-messages"

// protocolVersion is the one that other vendors' hosts know too.
const protocolVersion = "2023-06-01"

// New returns a provider of one model. The base URL is one such as
// "https://api.anthropic.com", with or without "/v1". For a bearer token, set
// the key's header to "Authorization".
func New(e endpoint.Endpoint) model.Provider {
	a := &adapter{version: claude.VersionOf(e.Model)}
	if claude.IsOAuthToken(e.APIKey) {
		a.Server = wire.NewServer(e, api, "Authorization")
		a.Fail = oauthFailure
	} else {
		a.Server = wire.NewServer(e, api, "X-Api-Key")
	}
	a.BaseURL = strings.TrimSuffix(a.BaseURL, "/v1")
	a.version.Describe(&a.Info)
	a.version.DescribeThinking(&a.Server)
	return a.Provider(a)
}

type adapter struct {
	wire.Server
	version claude.Version
}

func (a *adapter) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	history, prefix := a.version.History(&a.Server, req)
	body := a.encode(req, history)
	resp, err := a.Post(ctx, "/v1/messages", wire.NewBody(req, body, "messages", body.Messages), a.headers(req)...)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return a.read(ctx, req, resp, stream, body.MaxTokens, prefix)
}

// headers returns a request's headers, as names and values in turn.
func (a *adapter) headers(req *model.Request) []string {
	headers := append(a.RequestHeaders(req), "Anthropic-Version", protocolVersion)
	var betas []string
	if claude.IsOAuthToken(a.APIKey) {
		betas = append(betas, "oauth-2025-04-20")
	}
	if len(req.Tools) > 0 && a.version.StreamsArguments() && !a.Quirks.ToolStream {
		betas = append(betas, claude.FineGrainedStreaming)
	}
	if len(betas) > 0 {
		headers = append(headers, "Anthropic-Beta", strings.Join(betas, ","))
	}
	return headers
}

// oauthFailure sorts the errors of a call made with an OAuth token. The API turns away a
// subscription's token with a 401, a 403, or a 429 that gives no time to wait. A real
// rate limit gives one.
func oauthFailure(status int, header http.Header, body []byte) *model.Error {
	failure := wire.Failure(status, header, body)
	isFalseLimit := status == http.StatusTooManyRequests && header.Get("Retry-After") == ""
	if failure.Kind == model.Auth || isFalseLimit {
		failure.Kind = model.Auth
		failure.Message = "the OAuth token was refused: it has expired, or is a Claude subscription's, which is not for use with the API"
		failure.Fix = "use " + claude.APIKeyAdvice
	}
	return failure
}
