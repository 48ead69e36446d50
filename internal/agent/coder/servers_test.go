package coder_test

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/dev/mcptest"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool/mcp"
)

// withForge returns the options of an agent that has the server, and calls its tools unasked.
func withForge(server *mcptest.Server) coder.Options {
	return coder.Options{Permissions: mode.Unbound.Permissions(), GivenServers: map[string]mcp.Server{"forge": {URL: server.URL}}}
}

// A scripted model has a window of so many tokens.
type scripted struct {
	astralistest.Model
	window int
}

func script(window int, replies ...astralistest.Reply) *scripted {
	replies = append(replies, astralistest.Text("Done."))
	return &scripted{astralistest.Model{Script: astralistest.Script{"task": replies, "turn": replies}}, window}
}

func (s *scripted) Describe(_ context.Context, name string) (model.Info, error) {
	return model.Info{Name: name, ContextWindow: s.window}, nil
}

func (s *scripted) options() astralis.Options { return astralis.Options{Provider: s, Model: "test/m"} }

// sent returns request i as JSON. A negative i counts from the end.
func (s *scripted) sent(i int) string {
	requests := s.Requests()
	req := requests[(i+len(requests))%len(requests)]
	text, _ := json.Marshal([]any{req.System, req.Tools, req.Messages})
	return string(text)
}

func viaCallTool(name string, args map[string]any) astralistest.Reply {
	return astralistest.Call("call_tool", map[string]any{"name": name, "arguments": args})
}

func runTask(t *testing.T, s session.Session, opts coder.Options, m *scripted) coder.Result {
	t.Helper()
	agent, err := s.OpenAgent(opts)
	must(t, err)
	defer agent.Close()
	agent.AwaitServers(t.Context())
	result, err := s.StartTask(t.Context(), agent, "Do it.", nil, m.options())
	must(t, err)
	return result
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == negated {
			t.Errorf("want %q in …%s", part, text[max(0, len(text)-3000):])
		}
	}
}

func TestManyToolsCostLittle(t *testing.T) {
	s := newSession(t)
	bare := script(32_768)
	runTask(t, s, coder.Options{Permissions: mode.Unbound.Permissions()}, bare)
	wantIn(t, bare.sent(0), "!load_tools")
	for _, c := range []struct {
		tools, window int
		want          string
	}{
		{120, 32_768, "update_workflow_run\\n"},
		{120, 1_000_000, "update_workflow_run\\n"},
		{1200, 32_768, "search for more"},
		{12, 32_768, "get_issue,"},
	} {
		m := script(c.window,
			astralistest.Call("load_tools", map[string]any{"query": "delete issue comment"}),
			viaCallTool("mcp__forge__delete_issue_comment", map[string]any{"repo": "a/b"}))
		runTask(t, s, withForge(mcptest.New(t, c.tools)), m)
		growth := len(m.sent(0)) - len(bare.sent(0))
		t.Logf("%d tools add %d bytes", c.tools, growth)
		if growth >= 5000 {
			t.Errorf("%d tools add %d bytes to the first request", c.tools, growth)
		}
		wantIn(t, m.sent(0), c.want, "Search before you create", "!perPage")
		wantIn(t, m.sent(-1), `"mcp__forge__delete_issue_comment\ndelete issue comment in`, "did delete_issue_comment")
	}

	few := script(200_000)
	runTask(t, s, withForge(mcptest.New(t, 12)), few)
	wantIn(t, few.sent(0), `"mcp__forge__get_issue"`, "perPage")
}

func TestATaskReplaysAndResumesWithNoServer(t *testing.T) {
	for _, tools := range []int{3, 120} {
		s := newSession(t)
		server := mcptest.New(t, tools)
		list := viaCallTool("mcp__forge__list_issue", map[string]any{"repo": "a/b"})
		first := script(200_000, astralistest.Call("load_tools", map[string]any{"names": []string{"list_issue"}}), list)
		result := runTask(t, s, withForge(server), first)
		server.Close()
		_, err := coder.Replay(t.Context(), result.Journal)
		must(t, err)

		text, err := os.ReadFile(result.Journal)
		must(t, err)
		lastRequest := strings.LastIndex(string(text), string(journal.TypeInferenceRequest))
		must(t, os.WriteFile(result.Journal, text[:strings.LastIndex(string(text[:lastRequest]), "\n")+1], 0o600))
		agent, err := s.OpenAgent(withForge(server))
		must(t, err)
		defer agent.Close()
		agent.AwaitServers(t.Context())
		second := script(200_000, list)
		_, err = s.ResumeTask(t.Context(), agent, result.Journal, second.options())
		must(t, err)
		wantIn(t, second.sent(0), strings.TrimSuffix(first.sent(-1), "]]"))
		wantIn(t, second.sent(-1), "Not run: it is not available")
		_, err = coder.Replay(t.Context(), result.Journal)
		must(t, err)
	}
}

func TestAChatKeepsItsToolsWhileServersChange(t *testing.T) {
	server := mcptest.New(t, 2)
	d := openDesk(t, newSession(t), withForge(server))
	changed := make(chan struct{}, 100)
	d.agent.ShowServers(func() { changed <- struct{}{} })
	d.agent.AwaitServers(t.Context())
	turn := func(replies ...astralistest.Reply) *scripted {
		m := script(200_000, replies...)
		_, err := d.chat.Send(t.Context(), "Go on.", m.options())
		must(t, err)
		return m
	}
	first := turn()
	server.RemoveTools("get_issue")
	server.Add("archive")
	for d.agent.Servers()[0].Tools[0].Name != "mcp__forge__archive" {
		<-changed
	}
	d.reopen()
	repo := map[string]any{"repo": "a/b"}
	second := turn(astralistest.Call("mcp__forge__get_issue", repo), viaCallTool("archive", repo))
	wantIn(t, second.sent(-1), `mcp__forge__\narchive\n`, "no such tool at present", "did archive")
	d.reopen()
	third := turn()
	if diff := cmp.Diff(first.Requests()[0].Tools, third.Requests()[0].Tools); diff != "" {
		t.Error(diff)
	}
	if n := strings.Count(third.sent(0), "Further tools"); n != 2 {
		t.Errorf("the tools were listed %d times", n)
	}
	_, err := coder.ReplayChat(t.Context(), d.chat.Path())
	must(t, err)
}

func TestAModelCanWaitForAServer(t *testing.T) {
	server := mcptest.Held(t, 2)
	d := openDesk(t, newSession(t), withForge(server))
	load := astralistest.Call("load_tools", map[string]any{"names": []string{"forge"}})
	m := script(200_000, func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		defer server.Open()
		return load(ctx, req)
	})
	_, err := d.chat.Send(t.Context(), "Go on.", m.options())
	must(t, err)
	wantIn(t, m.sent(0), "forge is still starting", "!get_issue")
	wantIn(t, m.sent(1), "deploy, get_issue, list_issue")
}

func TestToolsOnDemandFollowTheRules(t *testing.T) {
	opts := withForge(mcptest.New(t, 120))
	opts.Permissions = mode.Ask.Permissions()
	opts.Settings.AllowTools = []string{"mcp__forge__get_issue"}
	var warnings []string
	opts.Warn = func(err error) { warnings = append(warnings, err.Error()) }
	repo := map[string]any{"repo": "a/b"}
	m := script(200_000, viaCallTool("get_issue", repo), viaCallTool("delete_issue", repo), viaCallTool("get_issue", map[string]any{"repo": 1, "page": 0}))
	runTask(t, newSession(t), opts, m)
	wantIn(t, m.sent(-1), "did get_issue", "!did delete_issue", "nobody to ask", "/page", "defined as follows")

	opts.Permissions = mode.ReadOnly.Permissions()
	m = script(200_000, viaCallTool("mcp__forge__delete_issue", repo))
	runTask(t, newSession(t), opts, m)
	wantIn(t, m.sent(-1), `"mcp__forge__get_issue"`, "!list_issue", "!did delete_issue")

	opts.Settings.AllowTools = []string{"mcp__forge__deploy"}
	m = script(200_000, viaCallTool("deploy", map[string]any{}))
	result := runTask(t, newSession(t), opts, m)
	wantIn(t, m.sent(-1), "deploy: decline", "Nobody can answer here")
	wantIn(t, strings.Join(warnings, "\n"), `MCP server "forge" has a question`)
	text, err := os.ReadFile(result.Journal)
	must(t, err)
	wantIn(t, string(text), string(coder.TypeServerQuestion), `"action":"decline","unasked":true`)
}

func BenchmarkTurnWithManyTools(b *testing.B) {
	d := openDesk(b, newSession(b), withForge(mcptest.New(b, 1200)))
	d.agent.AwaitServers(b.Context())
	for b.Loop() {
		d.do(callOf("mcp__forge__get_issue", map[string]any{"repo": "a/b"}))
	}
}
