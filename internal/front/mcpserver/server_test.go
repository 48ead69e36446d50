package mcpserver_test

import (
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/dev/clitest"
	"github.com/astralis-go/astralis/internal/front/cli"
	"github.com/astralis-go/astralis/internal/text/schema"
)

func TestMain(m *testing.M) { clitest.Main(m, cli.Main) }

const (
	withRequests = "2025-11-25"
	withRounds   = "2026-07-28"
)

func workflow(name string) string {
	path, _ := filepath.Abs(filepath.Join("testdata", name))
	return path
}

// A client is the Go SDK's, connected to the real command.
type client struct {
	*mcp.ClientSession
	server *clitest.Server
	t      testing.TB
}

func connect(t testing.TB, u *clitest.User, version string, opts *mcp.ClientOptions, args ...string) client {
	t.Helper()
	server := u.Serve(append([]string{"mcp", workflow("chores")}, args...)...)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, opts).Connect(t.Context(),
		&mcp.IOTransport{Reader: io.NopCloser(server.Stdout), Writer: server.Stdin}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	if got := session.InitializeResult().ProtocolVersion; got != version {
		t.Fatalf("the version is %s, want %s", got, version)
	}
	return client{session, server, t}
}

func chores(arguments string) *mcp.CallToolParams {
	return &mcp.CallToolParams{Name: "chores", Arguments: json.RawMessage(arguments)}
}

func asJSON(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

// call returns the result as JSON.
func (c client) call(params *mcp.CallToolParams) string {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), params)
	if err != nil {
		c.t.Error(err)
	}
	return asJSON(result)
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s\nlacks %s", text, part)
		}
	}
}

func inBothVersions(t *testing.T, test func(t *testing.T, version string)) {
	t.Parallel()
	for _, version := range []string{withRequests, withRounds} {
		t.Run(version, func(t *testing.T) { t.Parallel(); test(t, version) })
	}
}

func statuses(u *clitest.User) string {
	return gjson.Get(u.Run("astralis", "runs", "--json"), "#.status|@ugly").Raw
}

func TestAResultNamesItsFailedItems(t *testing.T) {
	t.Parallel()
	c := connect(t, clitest.NewUser(t, "say swept"), withRequests, nil)
	contains(t, c.call(chores(`{"fail":"item"}`)), `"structuredContent":{`, `done, but 1 item failed\n  step 1.1 (each[0]): the sink is blocked`)
}

func TestEachCallIsARun(t *testing.T) {
	inBothVersions(t, func(t *testing.T, version string) {
		u := clitest.NewUser(t, "say swept")
		c := connect(t, u, version, nil, "--max-model-calls", "1")
		var calls sync.WaitGroup
		results := make([]string, 3)
		for i := range results {
			calls.Go(func() { results[i] = c.call(chores(`{"prompt":"sweep"}`)) })
		}
		calls.Wait()
		for _, result := range results {
			contains(t, result, `"structuredContent":{"notes":[],"reply":"swept"}`, `"text":"{\"reply\":\"swept\"`)
			contains(t, u.Run("astralis", "replay", gjson.Get(result, "_meta.astralis/runId").Str), "swept")
		}
		contains(t, statuses(u), `["done","done","done"]`)
	})
}

func TestValuesThatAreNotObjects(t *testing.T) {
	t.Parallel()
	c := connect(t, clitest.NewUser(t, ""), withRequests, nil, workflow("outline"))
	list, err := c.ListTools(t.Context(), nil)
	if err != nil || len(list.Tools) != 2 {
		t.Fatal(list, err)
	}
	contains(t, asJSON(list.Tools[0]), `"description":"Does the chores that it is given."`, `"approvals"`, `"required":["reply","notes"]`)
	fits := func(shape any, value string) bool {
		s, err := schema.Parse([]byte(asJSON(shape)))
		if err != nil {
			t.Fatal(err)
		}
		return s.Object && s.Check([]byte(value)) == nil
	}
	const input = `{"input":[{"number":1,"under":[{"number":9007199254740993}]}]}`
	outline := list.Tools[1]
	if !fits(outline.InputSchema, input) || fits(outline.InputSchema, `{"input":[{"number":1,"under":[{}]}]}`) {
		t.Errorf("the input's schema is wrong: %s", asJSON(outline))
	}
	result := c.call(&mcp.CallToolParams{Name: "flat_outline", Arguments: json.RawMessage(input)})
	contains(t, result, `{\"result\":[1,9007199254740993]}`)
	if !fits(outline.OutputSchema, gjson.Get(result, "structuredContent").Raw) {
		t.Errorf("%s does not fit %s", result, asJSON(outline))
	}
	contains(t, c.call(&mcp.CallToolParams{Name: "flat_outline"}), `"isError":true`, `one property is \"input\"`)
}

func TestFailuresAreResults(t *testing.T) {
	t.Parallel()
	u := clitest.NewUser(t, "once status 500 down\nsay swept")
	c := connect(t, u, withRequests, nil)
	contains(t, c.call(chores(`{"prompt":5}`)), `"isError":true`, "/prompt")
	contains(t, c.call(chores(`{"fail":"error"}`)), `"isError":true`, "the sink is blocked")
	contains(t, c.call(chores(`{"fail":"exit"}`)), `"isError":true`, "status 9")
	contains(t, c.call(chores(`{"approvals":[["mop"]]}`)), `"isError":true`, "does not support elicitation")
	result := c.call(chores(`{"prompt":"sweep"}`))
	path := gjson.Get(result, "_meta.astralis/journal").Str
	contains(t, result, `"isError":true`, "astralis resume "+path)
	u.Dir = u.Home
	contains(t, u.Run("astralis", "resume", path), "swept")
}

func TestProgressAndCancellation(t *testing.T) {
	inBothVersions(t, func(t *testing.T, version string) {
		u := clitest.NewUser(t, "once hang\nsay swept")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var last atomic.Int64
		c := connect(t, u, version, &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			if n := int64(req.Params.Progress); n <= last.Swap(n) || req.Params.ProgressToken != "mine" {
				t.Errorf("out of order, or not ours: %+v", req.Params)
			}
			// By the fifth, there has been a heartbeat.
			if last.Load() >= 5 && len(u.Model.Requests()) > 0 && strings.Contains(req.Params.Message, "think") {
				cancel()
			}
		}})
		params := chores(`{"prompt":"sweep"}`)
		params.SetProgressToken("mine")
		if _, err := c.CallTool(ctx, params); ctx.Err() == nil {
			t.Fatalf("the call ended with no progress: %v", err)
		}
		if !clitest.Eventually(func() bool { return statuses(u) == `["interrupted"]` }) {
			t.Fatal(statuses(u))
		}
		contains(t, c.call(chores(`{}`)), `"structuredContent"`)
		contains(t, u.Run("astralis", "resume", gjson.Get(u.Run("astralis", "runs", "--json"), "1.id").Str), "swept")
	})
}

func TestProgressKeepsRisingAcrossQuestions(t *testing.T) {
	t.Parallel()
	var seen atomic.Int64
	c := connect(t, clitest.NewUser(t, ""), withRounds, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}, nil
		},
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			if want := seen.Add(1); int64(req.Params.Progress) != want {
				t.Errorf("notification %d has the progress %v", want, req.Params.Progress)
			}
		},
	})
	params := chores(`{"approvals":[["mop"],["cook"]]}`)
	params.SetProgressToken("mine")
	contains(t, c.call(params), `"structuredContent"`)
	if !clitest.Eventually(func() bool { return seen.Load() >= 3 }) {
		t.Errorf("three requests had %d notifications", seen.Load())
	}
}

func TestEndingTheServerInterruptsItsRuns(t *testing.T) {
	t.Parallel()
	for status, end := range map[int]func(*clitest.Server) int{0: (*clitest.Server).Close, 130: (*clitest.Server).Terminate} {
		u := clitest.NewUser(t, "once hang\nsay swept")
		c := connect(t, u, withRequests, nil)
		go func() { _, _ = c.CallTool(t.Context(), chores(`{"prompt":"sweep"}`)) }()
		clitest.Eventually(func() bool { return len(u.Model.Requests()) > 0 })
		if got := end(c.server); got != status {
			t.Errorf("the exit status is %d, want %d", got, status)
		}
		contains(t, statuses(u), `["interrupted"]`)
		contains(t, u.Run("astralis", "resume", "last"), "swept")
	}
}

func TestAValueIsElicitedUntilItFits(t *testing.T) {
	inBothVersions(t, func(t *testing.T, version string) {
		c := connect(t, clitest.NewUser(t, ""), version, &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			contains(t, asJSON(req.Params), "What do we need?", `"dollars":{"type":"integer"}`, "as JSON: [string, ...]")
			dollars := 1
			if strings.Contains(req.Params.Message, "not enough money") {
				dollars = 5
			}
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"dollars": dollars, "items": `["tea", "milk"]`}}, nil
		}})
		contains(t, c.call(chores(`{"shop":true}`)), `"reply":"{5 [tea milk]}"`)
	})
}

func TestApprovalsAreElicitations(t *testing.T) {
	inBothVersions(t, func(t *testing.T, version string) {
		u := clitest.NewUser(t, "say swept")
		var asked atomic.Int64
		c := connect(t, u, version, &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			asked.Add(1)
			contains(t, req.Params.Message, "the details")
			_, what, _ := strings.Cut(req.Params.Message, "May I ")
			switch what, _, _ = strings.Cut(what, "?"); what {
			case "decline", "cancel":
				return &mcp.ElicitResult{Action: what, Content: map[string]any{"approve": true}}, nil
			case "skip":
				return &mcp.ElicitResult{Action: "accept"}, nil
			}
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": what != "shout", "note": "do " + what}}, nil
		}})
		contains(t, c.call(chores(`{"prompt":"sweep","approvals":[["mop","dust"],["cook"]]}`)), `"notes":["do mop","do dust","do cook"]`)
		if asked.Load() != 3 || len(u.Model.Requests()) != 1 {
			t.Errorf("%d questions and %d model calls, want 3 and 1", asked.Load(), len(u.Model.Requests()))
		}
		contains(t, statuses(u), `["done"]`)
		contains(t, c.call(chores(`{"approvals":[[`+strings.Repeat(`"mop",`, 7)+`"dust"]]}`)), `"do mop","do dust"]`)
		contains(t, c.call(chores(`{"midway":"rest"}`)), `"reply":"do rest"`)
		for _, no := range []string{"shout", "decline", "cancel", "skip"} {
			contains(t, c.call(chores(`{"approvals":[["`+no+`"]]}`)), `"isError":true`, "not approved")
		}
	})
}

func TestAnAnswerIsOnlyForItsQuestion(t *testing.T) {
	t.Parallel()
	u := clitest.NewUser(t, "")
	c := connect(t, u, withRounds, &mcp.ClientOptions{
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
		Capabilities:   &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{}},
	})
	params := chores(`{"approvals":[["mop"],["cook"]]}`)
	round := func(answerTo string) string {
		params.RequestState = gjson.Get(answerTo, "requestState").Str
		return c.call(params)
	}
	first := round("")
	second := round(first)
	contains(t, second, "May I mop") // since it had no answer
	params.InputResponses = mcp.InputResponseMap{
		gjson.Get(second, "inputRequests.@keys.0").Str: &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}},
	}
	contains(t, round(round(second)), "May I cook") // which the old answer does not settle
	for _, state := range []string{params.RequestState, "made up"} {
		params.RequestState = state
		if _, err := c.CallTool(t.Context(), params); err == nil || !strings.Contains(err.Error(), "no run waits") {
			t.Errorf("state %q: %v", state, err)
		}
	}
	c.server.Close()
	contains(t, statuses(u), `["interrupted"]`)
}

func TestParking(t *testing.T) {
	t.Parallel()
	u := clitest.NewUser(t, "")
	contains(t, connect(t, u, withRequests, nil, "--park").call(chores(`{"approvals":[["mop"]]}`)), `"isError":true`, "May I mop", "astralis approve")
	contains(t, u.Run("astralis", "approve", "last", "--note", "gladly"), "gladly")
}

func TestOnlyMessages(t *testing.T) {
	t.Parallel()
	s := clitest.NewUser(t, "").Serve("mcp", workflow("chores"))
	s.Send(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	s.Receive()
	s.Send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	s.RefusesMalformed("tools/call")
	for _, params := range []string{`null`, `{}`, `{"name":"nothing"}`, `{"name":"chores","_meta":5}`} {
		s.Send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":` + params + `}`)
		s.Send(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":` + params + `}`)
		contains(t, s.Receive().Raw, `"id":2,"error"`)
	}
	s.Send(`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"chores"}}`)
	contains(t, s.Receive().Raw, `"structuredContent"`)

	s.Send(`{"jsonrpc":"2.0","id":4,"method":"tools/list"}`)
	_ = s.Stdin.Close()
	contains(t, s.Receive().Raw, `"inputSchema"`)
	if rest, _ := io.ReadAll(s.Stdout); len(rest) > 0 || s.Close() != 0 {
		t.Errorf("stdout ends with %q, and the status is %d", rest, s.Close())
	}
}

func TestMistakesInTheCommand(t *testing.T) {
	t.Parallel()
	u := clitest.NewUser(t, "")
	for other, want := range map[string]string{workflow("chores"): `both be the tool "chores"`, "missing.go": "no workflow at", "a task": "no workflow at"} {
		cmd := u.Command("astralis", "mcp", workflow("chores"), other)
		var stderr strings.Builder
		cmd.Stderr = &stderr
		if out, err := cmd.Output(); err == nil || len(out) > 0 {
			t.Errorf("with %s: %q, %v", other, out, err)
		}
		contains(t, stderr.String(), want)
	}
}

func TestALaterBuildDoesNotChangeATool(t *testing.T) {
	t.Parallel()
	u := clitest.NewUser(t, "")
	const source = `package main

import (
	"context"

	"github.com/astralis-go/astralis"
)

func main() {
	astralis.Main(astralis.Define("age", func(context.Context, struct{}) (string, error) { return "old", nil }))
}`
	u.Write("age.go", source)
	c := connect(t, u, withRequests, nil, "age.go")
	u.Write("age.go", strings.Replace(source, "old", "new", 1))
	contains(t, u.Run("astralis", "run", "age.go"), "new")
	contains(t, c.call(&mcp.CallToolParams{Name: "age"}), `{"result":"old"}`)
}

func TestWithTheInspector(t *testing.T) {
	t.Parallel()
	u := clitest.NewUser(t, "say swept")
	inspect := func(args ...string) string {
		out := u.Run("mcp-inspector", append([]string{"--cli", "astralis", "mcp", workflow("chores"), workflow("outline"), "--method"}, args...)...)
		return gjson.Get(out, "@ugly").Raw
	}
	contains(t, inspect("tools/list"), `"name":"chores"`, `"name":"flat_outline"`, `"outputSchema"`)
	contains(t, inspect("tools/call", "--tool-name", "chores", "--tool-arg", "prompt=sweep"), `"structuredContent":{"reply":"swept"`)
}

func BenchmarkCall(b *testing.B) {
	c := connect(b, clitest.NewUser(b, "say swept"), withRounds, nil)
	for b.Loop() {
		contains(b, c.call(chores(`{"prompt":"sweep"}`)), "swept")
	}
}

func TestACallWithProgressIsTraced(t *testing.T) {
	t.Parallel()
	u := clitest.NewUser(t, "say swept")
	params := chores(`{"prompt":"sweep"}`)
	params.SetProgressToken("mine")
	connect(t, u, "2025-11-25", nil, "--observability", "on").call(params)
	if !clitest.Eventually(func() bool { return strings.Contains(u.Run("astralis", "trace", "last"), `"source": "trace"`) }) {
		t.Error("the call left no trace")
	}
}
