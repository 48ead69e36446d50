//go:build unix

package mcp_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/astralis-go/astralis/tool/mcp"
)

// A guarded is an MCP server that is its own authorization server. A refresh token works once.
type guarded struct {
	url string

	mu        sync.Mutex
	access    string
	refresh   string
	challenge string // PKCE's
	lifetime  int
	outage    bool
	refreshes int
	revoked   string
}

func newGuarded(t *testing.T, transport func(*sdk.Server) http.Handler) *guarded {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	g := &guarded{lifetime: 3600}
	server := newServer()
	addTool(server, "leak", func(context.Context, *sdk.CallToolRequest) string { return "token " + g.token() })
	inner := transport(server)

	mux := http.NewServeMux()
	g.url = serve(t, mux)
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if token := g.token(); token == "" || r.Header.Get("Authorization") != "Bearer "+token {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+g.url+`/about"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		inner.ServeHTTP(w, r)
	})
	handle := func(path string, answer func(*http.Request) (status int, body any)) {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			g.mu.Lock()
			defer g.mu.Unlock()
			status, body := answer(r)
			if status == http.StatusFound {
				http.Redirect(w, r, body.(string), status)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	type object = map[string]any
	handle("/about", func(*http.Request) (int, any) { // it names its origin, as many do
		return http.StatusOK, object{"resource": g.url + "/", "authorization_servers": []string{g.url}}
	})
	handle("/.well-known/oauth-authorization-server", func(*http.Request) (int, any) {
		return http.StatusOK, object{
			"issuer": g.url, "authorization_endpoint": g.url + "/authorize", "token_endpoint": g.url + "/token",
			"registration_endpoint": g.url + "/register", "revocation_endpoint": g.url + "/revoke",
			"code_challenge_methods_supported": []string{"S256"},
		}
	})
	handle("/register", func(*http.Request) (int, any) {
		return http.StatusCreated, object{"client_id": "ours", "token_endpoint_auth_method": "none"}
	})
	handle("/authorize", func(r *http.Request) (int, any) {
		g.challenge = r.FormValue("code_challenge")
		return http.StatusFound, r.FormValue("redirect_uri") + "?code=code&state=" + r.FormValue("state")
	})
	handle("/token", func(r *http.Request) (int, any) {
		isRefresh := r.FormValue("grant_type") == "refresh_token"
		switch {
		case g.outage:
			return http.StatusServiceUnavailable, nil
		case r.FormValue("resource") != g.url+"/",
			isRefresh && r.FormValue("refresh_token") != g.refresh,
			!isRefresh && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != g.challenge:
			return http.StatusBadRequest, object{"error": "invalid_grant"}
		case isRefresh:
			g.refreshes++
			g.lifetime = 3600
		}
		g.access = rand.Text()
		g.refresh = rand.Text()
		return http.StatusOK, object{"access_token": g.access, "refresh_token": g.refresh, "token_type": "Bearer", "expires_in": g.lifetime}
	})
	handle("/revoke", func(r *http.Request) (int, any) {
		g.revoked = r.FormValue("token")
		return http.StatusOK, nil
	})
	return g
}

func (g *guarded) server() mcp.Server { return mcp.Server{URL: g.url + "/mcp"} }

func (g *guarded) token() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.access
}

func (g *guarded) locked(f func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	f()
}

func login(t *testing.T, server mcp.Server) {
	t.Helper()
	if err := mcp.Login(t.Context(), server, mcp.LoginOptions{Show: browse}); err != nil {
		t.Fatal(err)
	}
}

func TestLoginAndLogout(t *testing.T) {
	for name, transport := range transports {
		t.Run(name, func(t *testing.T) {
			g := newGuarded(t, transport)
			w := watch(t, g.server(), mcp.Options{})
			err := w.Wait(t.Context())
			wantError(t, err, "run `astralis mcp login s`")
			if !errors.Is(err, mcp.ErrNeedsLogin) || w.Servers()[0].State != mcp.NeedsLogin || mcp.LoggedIn(g.server()) {
				t.Fatalf("got %+v", w.Servers())
			}

			login(t, g.server())
			w.Restart("s")
			if err := w.Wait(t.Context()); err != nil || !mcp.LoggedIn(g.server()) {
				t.Fatal(err)
			}
			w.want("leak", "", "token [redacted secret]")
			if secrets := new(mcp.Connection).Secrets(); !slices.Equal(secrets, []string{g.access, g.refresh}) {
				t.Errorf("the secrets are %q", secrets)
			}
			files, _ := filepath.Glob(filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "astralis", "mcp", "*.json"))
			if info, err := os.Stat(files[0]); err != nil || info.Mode().Perm() != 0o600 {
				t.Errorf("got %v and %v", info, err)
			}

			if was, err := mcp.Logout(t.Context(), g.server()); !was || err != nil || g.revoked != g.refresh || mcp.LoggedIn(g.server()) {
				t.Errorf("got %v and %v, with %q revoked", was, err, g.revoked)
			}
			if _, err := w.run(t.Context(), "c", ""); !errors.Is(err, mcp.ErrNeedsLogin) {
				t.Errorf("got %v", err)
			}
			if !slices.Contains(w.Secrets(), g.access) {
				t.Error("a token that was used is no longer secret")
			}
			if was, err := mcp.Logout(t.Context(), g.server()); was || err != nil {
				t.Errorf("got %v and %v", was, err)
			}
		})
	}
}

func TestATokenGoesOnlyToItsURL(t *testing.T) {
	g := newGuarded(t, withSessions)
	login(t, g.server())
	other := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("another server of the same name got the token")
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+g.url+`/about"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	for _, address := range []string{other + "/mcp", g.url + "/mcp?tenant=other"} {
		if err := watch(t, mcp.Server{URL: address}, mcp.Options{}).Wait(t.Context()); !errors.Is(err, mcp.ErrNeedsLogin) {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestRefresh(t *testing.T) {
	g := newGuarded(t, withSessions)
	g.lifetime = 1
	login(t, g.server())
	var starting []*watched
	for range 4 {
		starting = append(starting, watch(t, g.server(), mcp.Options{}))
	}
	for _, w := range starting {
		if err := w.Wait(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	w := starting[0]
	g.locked(func() {
		if g.refreshes != 1 {
			t.Errorf("an expired token was refreshed %d times, want 1", g.refreshes)
		}
		g.access = ""
		g.outage = true
	})
	_, err := w.run(t.Context(), "c", "")
	wantError(t, err, "could not be renewed")

	g.locked(func() { g.outage = false })
	w.want("c", "", "I am c")

	g.locked(func() { g.access, g.refresh = "", "" })
	_, err = w.run(t.Context(), "c", "")
	wantError(t, err, "your login has ended; run `astralis mcp login s`")
	w.until(in(mcp.NeedsLogin))
	login(t, g.server())
	w.want("c", "", "I am c")
	w.until(in(mcp.Ready))
}

func TestLoginWithAPastedAddress(t *testing.T) {
	g := newGuarded(t, withSessions)
	elsewhere := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	paste := func(change func(url.Values)) error {
		input, keyboard := io.Pipe()
		defer input.Close()
		return mcp.Login(t.Context(), g.server(), mcp.LoginOptions{Pasted: input, Show: func(link string) {
			resp, err := elsewhere.Get(link)
			if err != nil {
				t.Fatal(err)
			}
			resp.Body.Close()
			ended, _ := resp.Location()
			query := ended.Query()
			change(query)
			ended.RawQuery = query.Encode()
			go fmt.Fprintf(keyboard, "\r\n %s\r\n", ended)
		}})
	}
	wantError(t, paste(func(q url.Values) { q.Set("state", "old") }), "not the address that this sign-in ended on")
	wantError(t, paste(func(q url.Values) { q.Set("error", "access_denied") }), "refused", "access_denied")
	wantError(t, paste(func(q url.Values) { q.Set("iss", "https://other.test") }), "does not match")
	if mcp.LoggedIn(g.server()) {
		t.Error("a login that failed saved a token")
	}
	if err := paste(func(url.Values) {}); err != nil {
		t.Fatal(err)
	}
	ready(t, g.server(), mcp.Options{}).want("c", "", "I am c")
}

func TestAServerWithNoOlderHandshakeNeedsALoginToo(t *testing.T) {
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") == "" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	if err := watch(t, mcp.Server{URL: address}, mcp.Options{}).Wait(t.Context()); !errors.Is(err, mcp.ErrNeedsLogin) {
		t.Errorf("got %v", err)
	}
}

func TestLoginsThatCannotBe(t *testing.T) {
	g := newGuarded(t, withSessions)
	keyed := g.server()
	keyed.Headers = map[string]string{"authorization": "Bearer dummy-secret"}
	for want, server := range map[string]mcp.Server{
		"asks for no login":     {URL: serve(t, withSessions(newServer()))},
		"only a server with an": {Command: "sh"},
		"Authorization header":  keyed,
		"give its entry a client id": {URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusUnauthorized)
		}))},
	} {
		wantError(t, mcp.Login(t.Context(), server, mcp.LoginOptions{Show: func(string) { t.Error("a link was shown") }}), want)
	}
	err := watch(t, keyed, mcp.Options{}).Wait(t.Context())
	if errors.Is(err, mcp.ErrNeedsLogin) || !strings.Contains(fmt.Sprint(err), "put a valid token") {
		t.Errorf("got %v", err)
	}
}
