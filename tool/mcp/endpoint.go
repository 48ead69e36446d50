package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/redact"
)

const (
	sessionHeader   = "Mcp-Session-Id"
	goodbyePatience = time.Second // Ctrl-C waits for this
	maxComplaint    = 500
)

// An endpoint is a server that we reach at a URL, for one session.
type endpoint struct {
	session *session
	url     *url.URL
	speaks  Transport
	headers map[string]string
	tokens  *tokenSource
	secrets []string
	// refusedPost is set while the last POST was refused as a server of the older SSE would refuse it.
	refusedPost atomic.Bool
	// needsLogin is set once a POST has been refused for want of a login.
	needsLogin atomic.Pointer[refusal]
}

// A refusal is the failure of a request that the server can't have acted on.
type refusal struct {
	text string
	kind error // ErrNeedsLogin, errUndelivered or nil
}

func (r *refusal) Error() string { return r.text }
func (r *refusal) Unwrap() error { return r.kind }

func newEndpoint(s *session, speaks Transport, tokens *tokenSource) (link, error) {
	server := tokens.server
	if !isWebPage(server.URL) {
		return nil, errors.New("its url must be a full address that starts with http:// or https://")
	}
	if server.Transport != "" && server.Transport != HTTP && server.Transport != SSE {
		return nil, fmt.Errorf("its transport must be %q or %q, not %q", HTTP, SSE, server.Transport)
	}
	address, err := url.Parse(server.URL)
	if err != nil {
		return nil, err
	}
	secrets := []string{address.RawQuery, server.OAuth.ClientSecret}
	for _, value := range server.Headers {
		secrets = append(secrets, value, strings.TrimPrefix(value, "Bearer "))
	}
	return &endpoint{session: s, url: address, speaks: speaks, headers: server.Headers, tokens: tokens, secrets: secrets}, nil
}

func (e *endpoint) transport() sdk.Transport {
	client := newHTTPClient(e.route)
	if e.speaks == SSE {
		return &sdk.SSEClientTransport{Endpoint: e.url.String(), HTTPClient: client, MaxEventSize: maxMessage}
	}
	return &sdk.StreamableClientTransport{Endpoint: e.url.String(), HTTPClient: client, MaxEventSize: maxMessage}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// newHTTPClient returns a client that leaves it to [endpoint.send] to say where a redirect may lead.
func newHTTPClient(send roundTripper) *http.Client {
	return &http.Client{Transport: send, CheckRedirect: func(req *http.Request, via []*http.Request) error {
		if len(via) >= 10 || req.Method != via[0].Method {
			return &refusal{text: "it redirects in a way that can't be followed; check its url"}
		}
		return nil
	}}
}

// route takes each of the SDK's requests.
func (e *endpoint) route(req *http.Request) (*http.Response, error) {
	switch {
	case req.Method == http.MethodDelete:
		ctx, cancel := context.WithTimeout(req.Context(), goodbyePatience)
		defer cancel() // nobody reads the body
		return e.send(req.WithContext(ctx))
	case req.Method == http.MethodGet && e.speaks == HTTP && req.Header.Get("Last-Event-ID") == "":
		return e.openNotices(req), nil
	case req.Method == http.MethodPost:
		return e.post(req)
	}
	return e.send(req)
}

// post sends a message, and marks the failures after which it is safe to send it in a new session.
func (e *endpoint) post(req *http.Request) (*http.Response, error) {
	resp, err := e.send(req)
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" && e.speaks == HTTP {
		return nil, &refusal{"it could not be reached: " + dial.Error(), errUndelivered}
	}
	if err != nil {
		e.refusedPost.Store(false)
		if r, ok := errors.AsType[*refusal](err); ok && errors.Is(r, ErrNeedsLogin) {
			e.needsLogin.Store(r)
		}
		return nil, err
	}
	complaint := complaintIn(resp)
	if forgotten(req, resp.StatusCode, complaint) {
		return nil, errForgotten
	}
	switch f, isFlight := req.Context().Value(flightKey{}).(*flight); {
	case isFlight && resp.StatusCode/100 == 2:
		f.delivered.Store(true)
	case isFlight && resp.StatusCode >= http.StatusBadRequest && !isMessage(complaint):
		return nil, e.turnedDown(f, resp, complaint)
	}
	e.refusedPost.Store(resp.StatusCode/100 == 4 && resp.StatusCode != http.StatusForbidden && resp.StatusCode != http.StatusTooManyRequests)
	return resp, nil
}

// complaintIn returns the start of the body of a response that reports a failure, and leaves that to be read again.
func complaintIn(resp *http.Response) []byte {
	if resp.StatusCode < http.StatusBadRequest {
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxText)) // the status says enough
	resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

// turnedDown returns the error of a request that failed in HTTP's terms, as at a gateway. Given
// the response, the SDK would drop the reason, and for most statuses end a session that is sound.
func (e *endpoint) turnedDown(f *flight, resp *http.Response, complaint []byte) error {
	text := fmt.Sprintf("it answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	if len(complaint) > 0 && !strings.Contains(resp.Header.Get("Content-Type"), "html") {
		text += ": " + clip.Line(e.knownSecrets().Text(string(complaint)), maxComplaint)
	}
	if resp.StatusCode >= http.StatusInternalServerError || f.delivered.Load() {
		return errors.New(text) // it may have acted
	}
	return &refusal{text: text}
}

var errForgotten = &refusal{"it has forgotten our session", errUndelivered}

// forgotten reports whether a response says that the server does not know our session. The protocol
// asks for a 404, but servers built on the TypeScript SDK's examples send a 400 that names the session.
func forgotten(req *http.Request, status int, complaint []byte) bool {
	if req.Header.Get(sessionHeader) == "" {
		return false
	}
	if status != http.StatusBadRequest {
		return status == http.StatusNotFound
	}
	text := strings.ToLower(string(complaint))
	return strings.Contains(text, "session id") || strings.Contains(text, "session not found") || strings.Contains(text, "not initialized")
}

// send adds the headers and the token. If the token is refused, it tries once with a new one.
// It sees redirected requests too, and so keeps them and their arguments from going elsewhere.
func (e *endpoint) send(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close() // each attempt has its own copy
	}
	if !sameOrigin(req.URL, e.url) {
		return nil, &refusal{text: "it redirects to another site, which is not followed; put that address in its url if you trust it"}
	}
	if e.tokens.inHeaders() {
		resp, err := e.sendWith(req, "")
		if err == nil && resp.StatusCode == http.StatusUnauthorized {
			resp.Body.Close()
			return nil, &refusal{text: "it answered 401: put a valid token in its Authorization header, or take the header out to log in with OAuth"}
		}
		return resp, err
	}
	token, err := e.tokens.current(req.Context())
	if err != nil {
		return nil, err
	}
	for retried := false; ; retried = true {
		resp, err := e.sendWith(req, token)
		if err != nil {
			return nil, err
		}
		demand, ok := challengeOf(resp)
		if !ok {
			return resp, nil
		}
		resp.Body.Close()
		demand.incidental = req.Method != http.MethodPost && e.speaks == HTTP
		if token, err = e.tokens.meet(req.Context(), demand, token, retried); err != nil {
			return nil, err
		}
	}
}

func (e *endpoint) sendWith(req *http.Request, token string) (*http.Response, error) {
	req = req.Clone(req.Context())
	if req.GetBody != nil {
		var err error
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	for name, value := range e.headers {
		req.Header.Set(name, value)
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return http.DefaultTransport.RoundTrip(req)
}

// endsSession knows that SSE has one stream for all requests, which the SDK closes at any failure.
func (e *endpoint) endsSession(err error) bool {
	return e.speaks == SSE || errors.Is(err, sdk.ErrConnectionClosed)
}

// clean also drops the SDK's wrapping of a refusal or a network's error, which say all by themselves.
func (e *endpoint) clean(err error) error {
	secrets := e.knownSecrets()
	if r, ok := errors.AsType[*refusal](err); ok {
		return &refusal{secrets.Text(r.text), r.kind}
	}
	if broken, ok := errors.AsType[*url.Error](err); ok {
		err = fmt.Errorf("the connection to it failed: %w", broken.Err)
	}
	return withoutSecrets(err, secrets)
}

func (e *endpoint) knownSecrets() redact.Set {
	return redact.New(append(e.tokens.used.all(), e.secrets...)...)
}

func (e *endpoint) explain(err error) error { return e.clean(err) }

func (e *endpoint) close() {}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}
