// Package wire is what the adapters share: the HTTP exchange, the reading of
// streams, the sorting of errors and the fitting of a history to a model.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
)

// UserAgent is the name that every request goes under.
const UserAgent = "astralis"

// A Server is an endpoint in use. An adapter embeds one, and adds Generate.
type Server struct {
	endpoint.Endpoint
	// Sign, if set, is given each finished request and its body.
	Sign func(*http.Request, []byte) error
	// Fail sorts the server's errors. It is [Failure] unless an adapter knows more.
	Fail func(status int, header http.Header, body []byte) *model.Error

	learned *learned
}

// NewServer fills in an endpoint's defaults for the protocol named api, whose
// usual header for a key is keyHeader.
func NewServer(e endpoint.Endpoint, api, keyHeader string) Server {
	e.BaseURL = strings.TrimRight(e.BaseURL, "/")
	e.KeyHeader = cmp.Or(e.KeyHeader, keyHeader)
	e.Info.Name = cmp.Or(e.Info.Name, e.Model)
	e.Info.API = api
	e.HTTPClient = withoutRedirects(e.HTTPClient)
	return Server{Endpoint: e, Fail: Failure, learned: new(learned)}
}

// Provider returns the adapter that embeds s, with what every protocol has on top:
// tools that no server refuses, and lessons from the server's refusals.
func (s *Server) Provider(adapter model.Provider) model.Provider {
	return portableTools{learner{adapter, s}}
}

// Describe implements [model.Provider].
func (s *Server) Describe(_ context.Context, name string) (model.Info, error) {
	if name != "" && name != s.Info.Name && name != s.Model {
		return model.Info{}, &model.Error{Message: fmt.Sprintf("unknown model %q: this provider serves only %q", name, s.Info.Name)}
	}
	return s.Info, nil
}

// Secrets implements [model.Provider].
func (s *Server) Secrets() []string {
	secrets := HeaderSecrets(s.Headers)
	if s.APIKey != "" {
		secrets = append(secrets, s.APIKey)
	}
	return secrets
}

// HeaderSecrets returns the values of those headers that look like credentials.
func HeaderSecrets(headers map[string]string) []string {
	var secrets []string
	for name, value := range headers {
		words := strings.Fields(value) // the last of them follows a scheme such as Bearer
		if len(words) > 0 && containsAny(strings.ToLower(name), "auth", "key", "token", "secret", "cookie", "password") {
			secrets = append(secrets, words[len(words)-1])
		}
	}
	return secrets
}

// Post sends body as JSON, with the model's and the step's parameters merged in, to a
// path under the base URL. Headers are further names and values, in turn. It
// returns a successful response, a [*model.Error] or the context's error.
func (s *Server) Post(ctx context.Context, path string, body Body, headers ...string) (*http.Response, error) {
	data, err := body.encode(s.Info.SamplingParams)
	if err != nil {
		return nil, err
	}
	return s.do(ctx, http.MethodPost, path, data, headers...)
}

// Get decodes the JSON at a path under the base URL into v.
func (s *Server) Get(ctx context.Context, path string, v any) error {
	data, err := s.Fetch(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	return Unmarshal(data, v)
}

// Fetch makes a request whose answer is not a stream, and returns that answer.
func (s *Server) Fetch(ctx context.Context, method, path string, body []byte, headers ...string) ([]byte, error) {
	resp, err := s.do(ctx, method, path, body, headers...)
	if err != nil {
		return nil, err
	}
	return s.readWhole(ctx, resp)
}

// readWhole reads and closes the body of a response that is not a stream.
func (s *Server) readWhole(ctx context.Context, resp *http.Response) ([]byte, error) {
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, MaxLine))
	if err != nil {
		return nil, Broken(ctx, err)
	}
	if isPage(data) {
		return nil, s.Fail(resp.StatusCode, resp.Header, data)
	}
	return data, nil
}

// do is like Post, for any method and a body that is already encoded.
func (s *Server) do(ctx context.Context, method, path string, body []byte, headers ...string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, s.url(path), bytes.NewReader(body))
	if err != nil {
		return nil, &model.Error{Message: "bad base URL: " + err.Error()}
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	if err := s.identify(ctx, req.Header); err != nil {
		return nil, err
	}
	if s.Sign != nil {
		if err := s.Sign(req, body); err != nil {
			return nil, err
		}
	}
	resp, err := send(s.HTTPClient, req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer resp.Body.Close()
		text, _ := io.ReadAll(io.LimitReader(resp.Body, maxFailure)) // the status alone is worth reporting
		return nil, s.Fail(resp.StatusCode, resp.Header, text)
	}
	return resp, nil
}

// url keeps a query in the base URL, such as Azure's api-version, at the end.
func (s *Server) url(path string) string {
	base, query, ok := strings.Cut(s.BaseURL, "?")
	if !ok {
		return base + path
	}
	if strings.Contains(path, "?") {
		return strings.TrimRight(base, "/") + path + "&" + query
	}
	return strings.TrimRight(base, "/") + path + "?" + query
}

// identify adds our name, the key and the endpoint's own headers to h.
func (s *Server) identify(ctx context.Context, h http.Header) (err error) {
	key := s.APIKey
	if s.Token != nil {
		if key, err = s.Token(ctx); err != nil {
			return err
		}
	}
	if strings.ContainsFunc(key, unicode.IsControl) {
		return &model.Error{Kind: model.Auth, Message: "the key holds a line break or another control character: copy it again, as one line"}
	}
	if key != "" {
		if strings.HasSuffix(strings.ToLower(s.KeyHeader), "authorization") {
			key = "Bearer " + key
		}
		h.Set(s.KeyHeader, key)
	}
	h.Set("User-Agent", UserAgent)
	for name, value := range s.Headers {
		h.Set(name, value)
	}
	return nil
}
