//go:build unix

package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/tool"
	"github.com/astralis-go/astralis/tool/mcp"
)

// A watched is a connection to one server, named s, with the statuses that it has reported.
type watched struct {
	*mcp.Connection
	t       *testing.T
	changes chan mcp.Status
}

func watch(t *testing.T, server mcp.Server, opts mcp.Options) *watched {
	w := &watched{t: t, changes: make(chan mcp.Status, 1000)}
	opts.Changed = func(status mcp.Status) { w.changes <- status }
	w.Connection = mcp.Start(map[string]mcp.Server{"s": server}, opts)
	t.Cleanup(w.Close)
	return w
}

func ready(t *testing.T, server mcp.Server, opts mcp.Options) *watched {
	t.Helper()
	w := watch(t, server, opts)
	if err := w.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	return w
}

// until returns the next status that fits.
func (w *watched) until(fits func(mcp.Status) bool) mcp.Status {
	for {
		if status := <-w.changes; fits(status) {
			return status
		}
	}
}

func in(state mcp.State) func(mcp.Status) bool {
	return func(status mcp.Status) bool { return status.State == state }
}

func offering(name string) func(mcp.Status) bool {
	return func(status mcp.Status) bool { return slices.Contains(names(status.Tools), name) }
}

func names(tools []tool.Tool) []string {
	var all []string
	for _, t := range tools {
		all = append(all, strings.TrimPrefix(t.Name, "mcp__s__"))
	}
	return all
}

func (w *watched) run(ctx context.Context, name, args string) (string, error) {
	tools, err := w.Select("mcp__s__" + name)
	if err != nil {
		return "", err
	}
	result, err := tools[0].Run(ctx, tool.Call{Args: []byte(args)})
	return result.Text, err
}

// want calls a tool, and checks its result.
func (w *watched) want(name, args, want string) {
	w.t.Helper()
	if got, err := w.run(w.t.Context(), name, args); err != nil || got != want {
		w.t.Errorf("%s gave %q and %v, want %q", name, got, err, want)
	}
}

func serve(t *testing.T, handler http.Handler) string {
	site := httptest.NewServer(handler)
	t.Cleanup(site.Close)
	return site.URL
}

// withSessions serves the versions of the protocol that have sessions, and stateless the later ones.
func withSessions(server *sdk.Server) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

func stateless(server *sdk.Server) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true})
}

func olderSSE(server *sdk.Server) http.Handler {
	return sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

var transports = map[string]func(*sdk.Server) http.Handler{"sessions": withSessions, "stateless": stateless, "sse": olderSSE}

func addTool(server *sdk.Server, name string, answer func(context.Context, *sdk.CallToolRequest) string) {
	server.AddTool(&sdk.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer(ctx, req)}}}, nil
	})
}

func saying(text string) func(context.Context, *sdk.CallToolRequest) string {
	return func(context.Context, *sdk.CallToolRequest) string { return text }
}

const restarted = "[This MCP server has restarted, and has lost whatever it held from earlier calls.]\n"

func TestStartDoesNotWait(t *testing.T) {
	gate := make(chan struct{})
	server := wrapped("")
	server.BeforeStart = func() error { <-gate; return nil }
	w := watch(t, server, mcp.Options{})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := w.Wait(ended); !errors.Is(err, context.Canceled) || w.Servers()[0].State != mcp.Starting || w.Tools() != nil {
		t.Errorf("got %v and %+v", err, w.Servers())
	}
	close(gate)
	w.until(in(mcp.Ready))
	w.want("c", "", "I am c")
}

func TestAProgramThatDiesComesBack(t *testing.T) {
	starts := filepath.Join(t.TempDir(), "starts")
	w := ready(t, wrapped("echo >>"+starts+"; "), mcp.Options{})
	_, err := w.run(t.Context(), "crash", "")
	wantError(t, err, "status 7", "crash may or may not have acted, and was not repeated")
	w.want("c", "", restarted+"I am c")
	w.want("c", "", "I am c")

	w.Restart("s")
	if err := w.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	_, err = w.run(t.Context(), "fail", "")
	wantError(t, err, restarted+"I am fail")
	if log, _ := os.ReadFile(starts); len(log) != 3 {
		t.Errorf("it started %d times, want 3", len(log))
	}
}

func TestRestartsAreLimitedButACallTriesAgain(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	var refusals atomic.Int32
	server := wrapped("")
	server.BeforeStart = func() error {
		if broken.Load() {
			refusals.Add(1)
			return errors.New("its file has changed")
		}
		return nil
	}
	w := ready(t, server, mcp.Options{})
	broken.Store(true)
	_, _ = w.run(t.Context(), "crash", "")
	wantError(t, w.until(in(mcp.Failed)).Err, "its file has changed")
	if refusals.Load() != 5 {
		t.Errorf("it was tried %d times, want 5", refusals.Load())
	}
	_, err := w.run(t.Context(), "c", "")
	wantError(t, err, "its file has changed")
	broken.Store(false)
	w.want("c", "", restarted+"I am c")

	w.Close()
	_, err = w.run(t.Context(), "c", "")
	wantError(t, err, "the connection is closed")
}

func TestAForgottenSessionIsRenewed(t *testing.T) {
	for name, refuse := range map[string]func(http.ResponseWriter){
		"404": func(w http.ResponseWriter) { w.WriteHeader(http.StatusNotFound) },
		"400": func(w http.ResponseWriter) {
			http.Error(w, `{"jsonrpc":"2.0","error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}`, http.StatusBadRequest)
		},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			var lost atomic.Value
			server := newServer()
			addTool(server, "forget", func(_ context.Context, req *sdk.CallToolRequest) string {
				calls.Add(1)
				lost.Store(req.Session.ID())
				return "forgotten"
			})
			handler := withSessions(server)
			w := ready(t, mcp.Server{URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Mcp-Session-Id") == lost.Load() {
					refuse(w)
					return
				}
				handler.ServeHTTP(w, r)
			}))}, mcp.Options{})
			w.want("forget", "", "forgotten")
			w.want("forget", "", restarted+"forgotten")
			if calls.Load() != 2 {
				t.Errorf("the tool ran %d times, want 2", calls.Load())
			}
		})
	}
}

func TestAnHTTPFailureKeepsItsReasonAndTheSession(t *testing.T) {
	var status atomic.Int32
	handler := withSessions(newServer())
	w := ready(t, mcp.Server{Headers: map[string]string{"Key": "dummy-secret"}, URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if code := status.Load(); code != 0 && r.Method == http.MethodPost {
			http.Error(w, "no quota for dummy-secret", int(code))
			return
		}
		handler.ServeHTTP(w, r)
	}))}, mcp.Options{})
	for code, mayHaveActed := range map[int32]bool{400: false, 403: false, 413: false, 429: false, 500: true, 524: true} {
		status.Store(code)
		_, err := w.run(t.Context(), "c", "")
		wantError(t, err, "no quota for [redacted secret]")
		if err != nil && strings.Contains(err.Error(), "may or may not") != mayHaveActed {
			t.Errorf("status %d gave: %v", code, err)
		}
		status.Store(0)
		w.want("c", "", "I am c")
	}
}

func TestACallThatIsCutOffIsNotRepeated(t *testing.T) {
	for name, transport := range transports {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			server := newServer()
			site := httptest.NewUnstartedServer(transport(server))
			site.Config.SetKeepAlivesEnabled(false) // or the next call could take a connection that is being cut
			site.Start()
			t.Cleanup(site.Close)
			addTool(server, "pay", func(context.Context, *sdk.CallToolRequest) string {
				calls.Add(1)
				site.CloseClientConnections()
				return "paid"
			})
			w := ready(t, mcp.Server{URL: site.URL}, mcp.Options{})
			_, err := w.run(t.Context(), "pay", "")
			wantError(t, err, "pay may or may not have acted")
			if got, err := w.run(t.Context(), "c", ""); err != nil || !strings.HasSuffix(got, "I am c") || calls.Load() != 1 {
				t.Errorf("got %q and %v, after %d payments", got, err, calls.Load())
			}
		})
	}
}

func TestAServerThatWasDownComesBack(t *testing.T) {
	for name, transport := range transports {
		t.Run(name, func(t *testing.T) {
			listen := func(address string) (*http.Server, string) {
				listener, err := net.Listen("tcp", address)
				if err != nil {
					t.Fatal(err)
				}
				site := &http.Server{Handler: transport(newServer())}
				site.SetKeepAlivesEnabled(false) // so that the next request finds no listener
				go site.Serve(listener)          //nolint:errcheck // it ends when closed
				t.Cleanup(func() { site.Close() })
				return site, listener.Addr().String()
			}
			site, address := listen("127.0.0.1:0")
			w := ready(t, mcp.Server{URL: "http://" + address}, mcp.Options{})
			site.Close()
			if name == "sse" { // its stream ends with the server
				w.until(in(mcp.Starting))
			}
			_, err := w.run(t.Context(), "c", "")
			wantError(t, err, "refused")
			w.until(in(mcp.Starting))
			listen(address)
			w.until(in(mcp.Ready))
			w.want("c", "", restarted+"I am c")
		})
	}
}

func TestChangedListsAreFollowed(t *testing.T) {
	for name, transport := range transports {
		t.Run(name, func(t *testing.T) {
			server := newServer()
			w := ready(t, mcp.Server{URL: serve(t, transport(server))}, mcp.Options{})
			w.want("c", "", "I am c")
			addTool(server, "new", saying("I am new"))
			w.until(offering("new"))
			w.want("new", "", "I am new")
			server.RemoveTools("c")
			w.until(func(status mcp.Status) bool { return !offering("c")(status) })
		})
	}
}

func TestAChangeBeforeTheSubscriptionIsNotMissed(t *testing.T) {
	server := newServer()
	handler := stateless(server)
	changed := make(chan struct{})
	w := ready(t, mcp.Server{URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") == "subscriptions/listen" {
			<-changed
		}
		handler.ServeHTTP(w, r)
	}))}, mcp.Options{})
	addTool(server, "new", saying("I am new"))
	time.Sleep(100 * time.Millisecond) // the server's notice, which it holds back briefly, goes to nobody
	close(changed)
	w.until(offering("new"))
}

func TestAProgramsCallReturnsWithTheToolsThatItAdded(t *testing.T) {
	// A server that notifies just before it replies. Its list has a tool for the number of calls.
	const script = `n=0
	while read -r line; do
		id=${line#*'"id":'}; reply='{"jsonrpc":"2.0","id":'${id%%,*}',"result":'
		case $line in
		*'"initialize"'*) echo "$reply"'{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s"}}}' ;;
		*tools/list*) echo "$reply"'{"tools":[{"name":"t'$n'"}]}}' ;;
		*tools/call*) n=$((n+1)); printf '%s\n' '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}' "$reply"'{"content":[]}}' ;;
		esac
	done`
	w := ready(t, mcp.Server{Command: "sh", Args: []string{"-c", script}}, mcp.Options{})
	for n := range 30 {
		w.want(fmt.Sprint("t", n), "", "")
	}
}

func TestAPoorStreamOfNoticesDoesNoHarm(t *testing.T) {
	var streams atomic.Int32
	for name, stream := range map[string]http.HandlerFunc{
		"silent":  func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"missing": http.NotFound,
		"broken":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"cut short": func(w http.ResponseWriter, _ *http.Request) {
			streams.Add(1)
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, `data: {"jsonrpc":`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mux := http.NewServeMux()
			mux.Handle("/", withSessions(newServer()))
			mux.Handle("GET /", stream)
			w := ready(t, mcp.Server{URL: serve(t, mux)}, mcp.Options{})
			if name == "cut short" {
				w.until(func(mcp.Status) bool { return streams.Load() >= 3 })
			}
			w.want("c", "", "I am c")
		})
	}
}

func TestAStatedTransportIsTheOnlyOneTried(t *testing.T) {
	address := serve(t, olderSSE(newServer()))
	_, err := connect(t, map[string]mcp.Server{
		"stated":  {URL: address, Transport: mcp.SSE},
		"wrong":   {URL: address, Transport: mcp.HTTP},
		"odd":     {URL: address, Transport: "ws"},
		"nothing": {URL: serve(t, http.NotFoundHandler())},
	})
	wantError(t, err, `"wrong"`, `"odd": its transport must be`, `"nothing": check its url`)
	if strings.Contains(err.Error(), `"stated"`) {
		t.Error(err)
	}
}

func TestAProgramOfAnyAgeStarts(t *testing.T) {
	// An old one exits if anything comes before initialize. The newest have no initialize.
	old := wrapped(`read -r first; case $first in *'"initialize"'*) ;; *) exit 1;; esac; { printf '%s\n' "$first"; cat; } | `)
	newest := wrapped(`read -r first; case $first in *'"initialize"'*)
		echo '{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no such method"}}'; read -r end; exit;; esac
		{ printf '%s\n' "$first"; cat; } | `)
	for _, server := range []mcp.Server{old, newest} {
		ready(t, server, mcp.Options{}).want("c", "", "I am c")
	}
}

func TestAProgramsVariablesAndFolder(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("/bin/sh", filepath.Join(dir, "own-shell")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HTTPS_PROXY", "http://me:dummy-secret@proxy.test:3128")
	t.Setenv("UV_INDEX_URL", "https://me:dummy-secret@index.test/simple")
	t.Setenv("NODE_EXTRA_CA_CERTS", "/etc/ca.pem")
	t.Setenv("DOCKER_HOST", "ssh://me@builder.test")
	t.Setenv("NPM_TOKEN", "dummy-secret")
	t.Setenv("SSH_AUTH_SOCK", "/dummy-secret")
	server := wrapped("")
	server.Command = "own-shell"
	server.Env["PATH"] = dir
	server.Dir = dir
	env, _ := ready(t, server, mcp.Options{}).run(t.Context(), "env", "")
	for _, want := range []string{
		"HTTPS_PROXY=http://proxy.test:3128", "UV_INDEX_URL=https://index.test/simple",
		"NODE_EXTRA_CA_CERTS=/etc/ca.pem", "DOCKER_HOST=ssh://me@builder.test", "PWD=" + dir,
	} {
		if !slices.Contains(strings.Split(env, "\n"), want) || strings.Contains(env, "dummy-secret") {
			t.Errorf("want %s and no secret in\n%s", want, env)
		}
	}

	server.Dir = filepath.Join(dir, "gone")
	wantError(t, watch(t, server, mcp.Options{}).Wait(t.Context()), "gone does not exist")
}
