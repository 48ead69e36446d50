//go:build unix

package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/internal/sys/process/processtest"
	"github.com/astralis-go/astralis/tool"
	"github.com/astralis-go/astralis/tool/mcp"
)

// With ROLE set, the test binary is a server, or a program that starts one.
func TestMain(m *testing.M) {
	switch os.Getenv("ROLE") {
	case "server":
		_ = newServer().Run(context.Background(), &sdk.StdioTransport{})
	case "client":
		c, _ := mcp.Connect(context.Background(), map[string]mcp.Server{"s": wrapped(os.Getenv("BEFORE"))})
		defer c.Close()
		time.Sleep(time.Minute)
	case "conformance":
		conformanceClient(os.Args[len(os.Args)-1])
	default:
		config, err := os.MkdirTemp("", "config") // for tokens
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(config)
		os.Setenv("XDG_CONFIG_HOME", config)
		m.Run()
	}
}

var oddNames = []string{"a.b", "a_b", "a b", "é", strings.Repeat("x", 80), strings.Repeat("x", 81), "b__c", "c"}

func newServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{PageSize: 3})
	add := func(name, schema string, answer func(context.Context, *sdk.CallToolRequest) string) {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(schema)}, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{IsError: name == "fail", Content: []sdk.Content{&sdk.TextContent{Text: answer(ctx, req)}}}, nil
		})
	}
	const object = `{"type":"object"}`
	for _, name := range append([]string{"fail"}, oddNames...) {
		add(name, object, func(context.Context, *sdk.CallToolRequest) string { return "I am " + name })
	}
	add("args", `{"type":"object","properties":{"to":{"type":"string","pattern":"^(?!x)"}}}`,
		func(_ context.Context, req *sdk.CallToolRequest) string { return string(req.Params.Arguments) })
	add("env", object, func(context.Context, *sdk.CallToolRequest) string { return strings.Join(os.Environ(), "\n") })
	add("flood", object, func(context.Context, *sdk.CallToolRequest) string { return strings.Repeat("word ", 200_000) })
	add("crash", object, func(context.Context, *sdk.CallToolRequest) string { os.Exit(7); return "" })
	add("freeze", object, func(ctx context.Context, _ *sdk.CallToolRequest) string {
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		<-ctx.Done()
		return ""
	})
	add("hang", object, func(ctx context.Context, _ *sdk.CallToolRequest) string { <-ctx.Done(); return "" })
	poster := &sdk.Tool{Name: "poster", InputSchema: json.RawMessage(object), Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}}
	server.AddTool(poster, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		var args struct{ Bytes int }
		err := json.Unmarshal(req.Params.Arguments, &args)
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.ImageContent{MIMEType: "image/jpg", Data: make([]byte, args.Bytes)}}}, err
	})
	return server
}

// wrapped is the test server behind a shell, which runs a script first.
func wrapped(before string) mcp.Server {
	return mcp.Server{Command: "sh", Args: []string{"-c", before + `"$0"; exit $?`, os.Args[0]}, Env: map[string]string{"ROLE": "server"}}
}

// connect returns the servers' tools, behind a policy that allows them all.
func connect(t *testing.T, servers map[string]mcp.Server) (*tool.Set, error) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // the servers must outlive it
	c, connectErr := mcp.Connect(ctx, servers)
	t.Cleanup(c.Close)
	policy := tool.Policy{}
	for _, offered := range c.Tools() {
		policy[offered.Name] = tool.Unrestricted{}
	}
	set, err := tool.NewSet(policy, c.Tools()...)
	if err != nil {
		t.Fatal(err)
	}
	return set, connectErr
}

func mustConnect(t *testing.T, server mcp.Server) *tool.Set {
	t.Helper()
	set, err := connect(t, map[string]mcp.Server{"s": server})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func call(ctx context.Context, set *tool.Set, name, args string) (tool.Result, error) {
	admission, err := set.Admit(name, json.RawMessage(args))
	if err != nil {
		return tool.Result{}, err
	}
	return admission.Tool.Run(ctx, tool.Call{Args: admission.Args})
}

func mustCall(t *testing.T, set *tool.Set, name, args string) tool.Result {
	t.Helper()
	result, err := call(t.Context(), set, name, args)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestNamesAreLegalUniqueAndStable(t *testing.T) {
	// NewSet refuses names that are illegal or repeated.
	set, err := connect(t, map[string]mcp.Server{"a": wrapped(""), "a__b": wrapped("")})
	if err != nil {
		t.Fatal(err)
	}
	reached := map[string]int{}
	for _, offered := range set.Tools() {
		if !slices.ContainsFunc([]string{"hang", "crash", "freeze"}, func(name string) bool { return strings.Contains(offered.Name, name) }) {
			result, _ := call(t.Context(), set, offered.Name, "{}")
			reached[result.Text]++
		}
	}
	for _, name := range oddNames {
		if reached["I am "+name] != 2 {
			t.Errorf("%q was reached %d times", name, reached["I am "+name])
		}
	}
	for name, want := range map[string]string{"mcp__a__a_b": "I am a_b", "mcp__a__a_b_78d25457": "I am a.b"} {
		if got := mustCall(t, set, name, "{}").Text; got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestCalls(t *testing.T) {
	t.Setenv("OUR_KEY", "dummy-secret")
	set := mustConnect(t, wrapped(""))
	const args = `{"id":9007199254740993,"to":"a"}`
	if got := mustCall(t, set, "mcp__s__args", args).Text; got != args {
		t.Errorf("the server got %s", got)
	}
	if env := mustCall(t, set, "mcp__s__env", "").Text; strings.Contains(env, "OUR_KEY") || !strings.Contains(env, "ROLE=server") {
		t.Errorf("the server's environment is\n%s", env)
	}
	if text := mustCall(t, set, "mcp__s__flood", "").Text; len(text) > 65<<10 || !strings.Contains(text, "word w\n[934464 bytes left out") {
		t.Errorf("got %d bytes, ending in %q", len(text), text[len(text)-60:])
	}
	flood, err := set.Admit("mcp__s__flood", nil)
	if err != nil {
		t.Fatal(err)
	}
	if result, _ := flood.Tool.Run(t.Context(), tool.Call{Secrets: []string{"word word"}}); !strings.Contains(result.Text, "word word\n[") {
		t.Error("the cut split a secret")
	}
	_, err = call(t.Context(), set, "mcp__s__fail", "")
	wantError(t, err, "I am fail")

	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	if _, err := call(ctx, set, "mcp__s__hang", ""); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	_, err = call(t.Context(), set, "mcp__s__crash", "")
	wantError(t, err, `MCP server "s"`, "status 7")
}

func TestALargeImageIsHandedOver(t *testing.T) {
	server := newServer()
	site := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(site.Close)
	for _, server := range []mcp.Server{wrapped(""), {URL: site.URL}} {
		images := mustCall(t, mustConnect(t, server), "mcp__s__poster", `{"bytes":13000000}`).Images
		if len(images) != 1 || len(images[0].Data) != 13_000_000 {
			t.Errorf("got %d images, or one of another size", len(images))
		}
	}
}

func TestReadOnlyFollowsTheHint(t *testing.T) {
	for _, offered := range mustConnect(t, wrapped("")).Tools() {
		if offered.ReadOnly != (offered.Name == "mcp__s__poster") || offered.Repeatable {
			t.Errorf("%s: ReadOnly is %v, and Repeatable %v", offered.Name, offered.ReadOnly, offered.Repeatable)
		}
	}
}

func TestCallTimeout(t *testing.T) {
	server := wrapped("")
	server.CallTimeout = 20 * time.Millisecond
	set := mustConnect(t, server)
	_, err := call(t.Context(), set, "mcp__s__freeze", "")
	wantError(t, err, "freeze gave no result in 20ms")
	_, err = call(t.Context(), set, "mcp__s__hang", `{"more than a pipe holds":"`+strings.Repeat("x", 1<<20)+`"}`)
	wantError(t, err, "hang gave no result in 20ms")
}

func TestOneBadServerDoesNotSpoilAnother(t *testing.T) {
	set, err := connect(t, map[string]mcp.Server{
		"silent":  {Command: "sleep", Args: []string{"600"}, StartTimeout: 50 * time.Millisecond},
		"noisy":   wrapped(`head -c 1000000 /dev/zero >&2; echo '[info] starting'; echo; echo '{"level":30,"sent":{"jsonrpc":"2.0"}}'; echo "{'a': 1}"; `),
		"broken":  {Command: "sh", Args: []string{"-c", "echo bad key $KEY >&2; exit 2"}, Env: map[string]string{"KEY": "dummy-secret"}},
		"missing": {Command: "no-such-server"},
		"empty":   {},
		"address": {URL: "example.test/mcp"},
	})
	wantError(t, err, `"silent": it was not ready after 50ms`, `"broken": it exited with status 2`, "bad key [redacted secret]",
		`"missing": exec: "no-such-server"`, `"empty": it needs either`, `"address": its url must`)
	if got := mustCall(t, set, "mcp__noisy__c", "").Text; got != "I am c" {
		t.Errorf("got %q", got)
	}
}

func TestNoProcessIsLeft(t *testing.T) {
	t.Run("after Close", func(t *testing.T) {
		tether := processtest.NewTether(t, t.TempDir())
		c, err := mcp.Connect(t.Context(), map[string]mcp.Server{"s": wrapped(tether.Hold() + "sleep 600 & ")})
		if err != nil {
			t.Fatal(err)
		}
		_, err = c.Select("mcp__s__c", "mcp__s__typo")
		wantError(t, err, `offers "mcp__s__typo"`, `"mcp__s__env"`)
		c.Close()
		tether.AwaitGone()
	})
	t.Run("after we are killed", func(t *testing.T) {
		tether := processtest.NewTether(t, t.TempDir())
		client := exec.Command(os.Args[0])
		client.Env = append(os.Environ(), "ROLE=client", "BEFORE="+tether.Hold()+"sleep 600 & "+processtest.Ready)
		if err := client.Start(); err != nil {
			t.Fatal(err)
		}
		tether.AwaitReady()
		_, _ = client.Process.Kill(), client.Wait()
		tether.AwaitGone()
	})
}

func TestHTTP(t *testing.T) {
	var strayed atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	t.Cleanup(other.Close)
	mux, server := http.NewServeMux(), newServer()
	mux.Handle("/mcp", sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	mux.Handle("/moved", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	mux.Handle("/as-get", http.RedirectHandler("/mcp", http.StatusFound))
	mux.Handle("/away", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	mux.HandleFunc("/stalled", func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "dummy-secret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)

	key := map[string]string{"X-Key": "dummy-secret"}
	set, err := connect(t, map[string]mcp.Server{
		"moved":   {URL: site.URL + "/moved", Headers: key},
		"as-get":  {URL: site.URL + "/as-get", Headers: key},
		"away":    {URL: site.URL + "/away", Headers: key},
		"stalled": {URL: site.URL + "/stalled", Headers: key, StartTimeout: 50 * time.Millisecond},
		"keyless": {URL: site.URL + "/mcp?key=dummy-secret"},
	})
	wantError(t, err, "redirects to another site", `"as-get": it redirects in a way`, "answered 401", `"stalled": it was not ready`)
	if strayed.Load() || strings.Contains(err.Error(), "dummy-secret") {
		t.Errorf("the key got out: %v", err)
	}
	if got := mustCall(t, set, "mcp__moved__c", "").Text; got != "I am c" {
		t.Errorf("got %q", got)
	}
}
