// Package chatgpttest stands in for OpenAI's sign-in service and the API behind
// it. It refuses what OpenAI documents that it refuses.
//
// Point chatgpt.Options.Server, or ASTRALIS_CHATGPT_SERVER, at [Server.URL]. A
// plain GET of the login link, following redirects, plays the user who agrees.
package chatgpttest

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// Email is the address of the user who signs in.
const Email = "ada@example.com"

// Behavior is how the server departs from a willing Plus user's. The zero value doesn't.
type Behavior struct {
	// ExpiresIn is the life of access tokens, in seconds. The default is an hour.
	ExpiresIn int
	// Scope, if set, is granted in place of what was asked for.
	Scope string
	// Callback edits the query that the browser is sent back with.
	Callback func(url.Values)
	// Claims edits each ID token.
	Claims func(map[string]any)
	// Forge signs ID tokens with a key that is not published.
	Forge bool
	// Intercept sees each request first, and reports whether it has answered it.
	Intercept func(http.ResponseWriter, *http.Request) bool
	// Responses answers an acceptable POST to /v1/responses. The default says [Greeting].
	Responses http.Handler
}

// A Server is the issuer and the API, on one loopback address.
type Server struct {
	*httptest.Server

	mu        sync.Mutex
	behavior  Behavior
	clients   []string
	codes     map[string]url.Values // each with the query that earned it
	access    map[string]bool
	refresh   map[string]string // each live token's client
	links     []url.Values
	refreshes int
}

// NewServer starts a server, which the caller closes.
func NewServer() *Server {
	s := &Server{codes: map[string]url.Values{}, access: map[string]bool{}, refresh: map[string]string{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/accounts/authorize", s.authorize)
	mux.HandleFunc("POST /api/accounts/oauth/token", s.token)
	mux.HandleFunc("POST /api/accounts/oauth/revoke", s.revoke)
	mux.HandleFunc("GET /.well-known/jwks.json", serveKeys)
	mux.HandleFunc("GET /v1/models", s.signedIn(serveModels))
	mux.HandleFunc("POST /v1/responses", s.signedIn(s.responses))
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := s.current().Intercept; intercept == nil || !intercept(w, r) {
			mux.ServeHTTP(w, r)
		}
	}))
	return s
}

// Behave replaces the server's behavior.
func (s *Server) Behave(b Behavior) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.behavior = b
}

func (s *Server) current() Behavior {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.behavior
}

// Links returns the query of each login link that was opened.
func (s *Server) Links() []url.Values {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.links)
}

// Refreshes counts the attempts to refresh.
func (s *Server) Refreshes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refreshes
}

// Sessions counts the refresh tokens that still work.
func (s *Server) Sessions() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.refresh)
}

// ExpireAccess makes every access token stop working before its time.
func (s *Server) ExpireAccess() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.access)
}

// Browse opens a login link as a browser would.
func Browse(link string) error {
	res, err := http.Get(link)
	if err != nil {
		return err
	}
	return res.Body.Close()
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = jsonx.Print(w, body) // the client may have gone
}
