package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/internal/text/redact"
)

// An endpoint is a server that we reach over streamable HTTP.
type endpoint struct {
	url     *url.URL
	headers map[string]string
	secrets redact.Set
}

func newEndpoint(server Server) (link, error) {
	address, err := url.Parse(server.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("its url must be a full address that starts with http:// or https://")
	}
	secrets := []string{address.RawQuery}
	for _, value := range server.Headers {
		secrets = append(secrets, value, strings.TrimPrefix(value, "Bearer "))
	}
	return &endpoint{url: address, headers: server.Headers, secrets: redact.New(secrets...)}, nil
}

func (e *endpoint) transport() sdk.Transport {
	return &sdk.StreamableClientTransport{
		Endpoint:             e.url.String(),
		HTTPClient:           &http.Client{Transport: e},
		DisableStandaloneSSE: true,
		MaxEventSize:         maxMessage,
	}
}

// RoundTrip sees redirected requests too, and so keeps headers and arguments from
// following one elsewhere.
func (e *endpoint) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != e.url.Scheme || !strings.EqualFold(req.URL.Host, e.url.Host) {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, errors.New("it redirects to another site, which is not followed; put that address in its url if you trust it")
	}
	req = req.Clone(req.Context())
	for name, value := range e.headers {
		req.Header.Set(name, value)
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err == nil && resp.StatusCode == http.StatusUnauthorized {
		resp.Body.Close()
		return nil, fmt.Errorf("it answered %d: put a valid token in its headers (OAuth sign-in is not supported)", resp.StatusCode)
	}
	return resp, err
}

func (e *endpoint) explain(err error) error {
	if clean := e.secrets.Text(err.Error()); clean != err.Error() && !errors.Is(err, context.Canceled) {
		return errors.New(clean)
	}
	return err
}

func (e *endpoint) close() {}
