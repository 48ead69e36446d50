package chatgpt_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/dev/chatgpttest"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/chatgpt"
	c "github.com/astralis-go/astralis/provider/internal/conformance"
)

type behavior = chatgpttest.Behavior

// TestMain doubles as another process that uses the same sign-in.
func TestMain(m *testing.M) {
	dir := os.Getenv("CHATGPT_TEST_DIR")
	if dir == "" {
		m.Run()
		return
	}
	account, err := chatgpt.Open(chatgpt.Options{Dir: dir})
	if err == nil {
		_, err = account.Models(context.Background())
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

type fixture struct {
	*chatgpt.Account
	t      *testing.T
	server *chatgpttest.Server
	dir    string
}

func setUp(t *testing.T, b behavior) *fixture {
	f := &fixture{t: t, server: chatgpttest.NewServer(), dir: filepath.Join(t.TempDir(), "chatgpt")}
	t.Cleanup(f.server.Close)
	f.server.Behave(b)
	var err error
	if f.Account, err = chatgpt.Open(chatgpt.Options{Dir: f.dir, Server: f.server.URL}); err != nil {
		t.Fatal(err)
	}
	return f
}

// expiring is signed in with a token that the next call must refresh, when the server does as told.
func expiring(t *testing.T, then behavior) *fixture {
	f := setUp(t, behavior{ExpiresIn: 30})
	f.must(f.login(false))
	f.server.Behave(then)
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) login(newAccount bool) error {
	_, err := f.Login(f.t.Context(), chatgpt.LoginOptions{NewAccount: newAccount, Show: func(link string) { f.must(chatgpttest.Browse(link)) }})
	return err
}

func (f *fixture) ask(ctx context.Context) error {
	req := c.Ask()
	req.System, req.Tools = "the rules", []model.Tool{{Name: "read", Parameters: []byte(c.Schema)}}
	req.Options = model.Options{MaxTokens: 100, Temperature: new(0.0), Reasoning: model.ReasoningMax}
	reply, err := f.Provider(chatgpt.Model{ID: chatgpttest.Model}).Generate(ctx, req, func(model.Delta) {})
	if err == nil && reply.Content.Text() != chatgpttest.Greeting {
		f.t.Errorf("got %+v", reply)
	}
	return err
}

func (f *fixture) wantSignedIn(want bool) {
	f.t.Helper()
	if who, err := f.Identity(); err != nil || (who != nil) != want || want && who.Email != chatgpttest.Email {
		f.t.Errorf("identity is %+v, %v; want one: %v", who, err, want)
	}
}

func (f *fixture) path() string { return filepath.Join(f.dir, "test-account.json") }

func wantText(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func failing(path string, status int, body string) behavior {
	return behavior{Intercept: func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, path) {
			http.Error(w, body, status)
		}
		return strings.HasSuffix(r.URL.Path, path)
	}}
}

func claim(name string, value any) behavior {
	return behavior{Claims: func(claims map[string]any) { claims[name] = value }}
}

func TestLoginUseAndLogout(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "not-a-fallback")
	f := setUp(t, behavior{})
	c.WantError(t, f.ask(t.Context()), model.Auth, "astralis login")
	f.must(f.login(false))
	f.wantSignedIn(true)
	f.must(f.ask(t.Context()))

	models, err := f.Models(t.Context())
	want := []chatgpt.Model{
		{ID: chatgpttest.Model, Label: "GPT Plan", ContextWindow: 272000, Efforts: []model.Reasoning{"low", "medium", "high"}},
		{ID: "gpt-mini", Label: "GPT Mini"},
	}
	if err != nil || !reflect.DeepEqual(models, want) {
		t.Errorf("models are %+v, %v", models, err)
	}

	for _, want := range []bool{true, false} {
		if was, err := f.Logout(t.Context()); err != nil || was != want {
			t.Errorf("logout gave %v, %v", was, err)
		}
	}
	saved, err := os.ReadFile(f.path())
	if f.must(err); f.server.Sessions() != 0 || strings.Contains(string(saved), "refresh-") || strings.Contains(string(saved), "access-") {
		t.Errorf("%d sessions remain, and the file has %s", f.server.Sessions(), saved)
	}

	f.must(f.login(false))
	first, second := f.server.Links()[0], f.server.Links()[1]
	if first.Get("agent_name_hint") != "Astralis" || !strings.HasPrefix(second.Get("client_id"), "oaiapp_") || second.Has("prompt") ||
		first.Get("ext_agent_host_id") != second.Get("ext_agent_host_id") {
		t.Errorf("links were %v and %v", first, second)
	}
	for _, name := range []string{"state", "nonce", "code_challenge"} {
		if first.Get(name) == second.Get(name) {
			t.Errorf("%s was reused", name)
		}
	}
}

func TestFilesArePrivate(t *testing.T) {
	f := expiring(t, behavior{})
	f.must(errors.Join(os.Chmod(f.dir, 0o755), os.Chmod(f.path(), 0o644)))
	f.must(f.ask(t.Context()))
	paths, _ := filepath.Glob(filepath.Join(f.dir, "*"))
	if len(paths) != 2 {
		t.Errorf("want the file and its lock, got %q", paths)
	}
	for _, path := range append(paths, f.dir) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", path, info.Mode(), err)
		}
	}
}

func TestRefusedLogins(t *testing.T) {
	for text, b := range map[string]behavior{
		"signature":        {Forge: true},
		"different":        claim("iss", "https://example.com"),
		"audience":         claim("aud", "oaiapp_other"),
		"expired":          claim("exp", time.Now().Add(-time.Hour).Unix()),
		"clock":            claim("iat", time.Now().Add(time.Hour).Unix()),
		"another sign-in":  claim("nonce", "old"),
		"names no user":    claim("sub", ""),
		"allow it":         {Scope: "openid resource.invoke"},
		"Plus or Pro":      failing("/token", 400, `{"error":"invalid_grant"}`),
		"HTTP 503":         failing("/token", 503, "down"),
		"could not verify": failing("jwks.json", 503, "down"),
		`access_denied \x1b`: {Callback: func(q url.Values) {
			q.Set("error", "access_denied")
			q.Set("error_description", "\x1b[2J")
		}},
		"did not register":      {Callback: func(q url.Values) { q.Del("client_id") }},
		"no authorization code": {Callback: func(q url.Values) { q.Del("code") }},
	} {
		t.Run(text, func(t *testing.T) {
			f := setUp(t, b)
			wantText(t, f.login(false), text)
			f.wantSignedIn(false)
			f.server.Behave(behavior{})
			f.must(f.login(false))
			again := f.server.Links()[1]
			if registered := again.Get("client_id") != "dynamic_agent_client"; registered != (b.Callback == nil) || again.Has("prompt") != (b.Scope != "") {
				t.Errorf("the next link was %v", again)
			}
		})
	}
}

func TestAnotherAccount(t *testing.T) {
	f := setUp(t, behavior{})
	f.must(f.login(false))
	for _, b := range []behavior{{Callback: func(q url.Values) { q.Set("client_id", "oaiapp_other") }}, claim("sub", "user-2")} {
		f.server.Behave(b)
		wantText(t, f.login(false), "--new-account")
	}
	f.server.Behave(behavior{Forge: true})
	wantText(t, f.login(true), "signature")
	f.server.Behave(behavior{})
	f.must(f.ask(t.Context()))

	f.server.Behave(claim("sub", "user-2"))
	f.must(f.login(true))
	if who, err := f.Identity(); err != nil || who.Subject != "user-2" {
		t.Errorf("got %+v, %v", who, err)
	}
}

func TestWrongStateIsIgnored(t *testing.T) {
	f := setUp(t, behavior{})
	_, err := f.Login(t.Context(), chatgpt.LoginOptions{Show: func(link string) {
		parsed, err := url.Parse(link)
		f.must(err)
		f.must(chatgpttest.Browse(parsed.Query().Get("redirect_uri") + "?state=old&error=access_denied"))
		f.must(chatgpttest.Browse(link))
	}})
	f.must(err)
}

func TestCancelledLogin(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := setUp(t, behavior{}).Login(ctx, chatgpt.LoginOptions{Show: func(string) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOneRefreshAmongProcesses(t *testing.T) {
	f := expiring(t, behavior{Intercept: func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/token") {
			time.Sleep(300 * time.Millisecond) // for the others to pile up
		}
		return false
	}})
	old := f.Secrets()
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			cmd := exec.Command(os.Args[0])
			cmd.Env = append(os.Environ(), "CHATGPT_TEST_DIR="+f.dir, chatgpt.ServerVariable+"="+f.server.URL, "GORACE=atexit_sleep_ms=0")
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
		all.Go(func() {
			if err := f.ask(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if secrets := f.Secrets(); f.server.Refreshes() != 1 || len(secrets) != 4 || !slices.Equal(secrets[:2], old) {
		t.Errorf("after %d refreshes the secrets are %q", f.server.Refreshes(), secrets)
	}
}

func TestCancelKeepsTheRotatedToken(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	f := expiring(t, behavior{Intercept: func(http.ResponseWriter, *http.Request) bool { cancel(); return false }})
	if err := f.ask(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	f.must(f.ask(t.Context()))
}

func TestFailedRefresh(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	for _, b := range []behavior{
		failing("/token", 503, `{"error":"invalid_grant"}`),
		failing("/token", 429, ""),
		failing("/token", 200, "<html>"),
		{Intercept: func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }},
		{Intercept: func(w http.ResponseWriter, r *http.Request) bool {
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
			return true
		}},
	} {
		f := expiring(t, b)
		c.WantError(t, f.ask(t.Context()), model.Outage, "could not renew")
		f.server.Behave(behavior{})
		f.must(f.ask(t.Context()))
	}

	ended := []behavior{claim("sub", "user-2"), {Scope: "openid"}, failing("/token", 400, `{"error":"invalid_grant"}`)}
	for _, code := range strings.Fields("invalid_refresh_token token_expired refresh_token_expired refresh_token_invalidated refresh_token_reused") {
		ended = append(ended, failing("/token", 401, `{"error":{"code":"`+code+`"}}`))
	}
	for _, b := range ended {
		f := expiring(t, b)
		c.WantError(t, f.ask(t.Context()), model.Auth, "astralis login")
		f.wantSignedIn(false)
	}
}

func TestRefusedAccessTokenIsReplaced(t *testing.T) {
	f := setUp(t, behavior{})
	f.must(f.login(false))
	f.server.ExpireAccess()
	c.WantError(t, f.ask(t.Context()), model.Auth, "try again")
	f.must(f.ask(t.Context()))
}

func TestLogoutWhileOffline(t *testing.T) {
	f := expiring(t, failing("/revoke", 503, ""))
	_, err := f.Logout(t.Context())
	wantText(t, err, "did not revoke")
	f.wantSignedIn(false)
}

func TestDamagedFile(t *testing.T) {
	f := expiring(t, behavior{})
	f.must(os.WriteFile(f.path(), []byte(`{"tokens":`), 0o600))
	c.WantError(t, f.ask(t.Context()), model.Auth, f.path()+" is damaged")
	wantText(t, f.login(false), "is damaged")
}

func TestStandInIsKeptApart(t *testing.T) {
	f := expiring(t, behavior{})
	f.must(os.Rename(f.path(), filepath.Join(f.dir, "account.json")))
	f.wantSignedIn(false)
	_, err := chatgpt.Open(chatgpt.Options{Dir: f.dir, Server: "https://example.com"})
	wantText(t, err, "must be a loopback address")
}
