package acp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/internal/dev/clitest"
	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/sandbox"
)

const script = `
say all done
when fix
call read {"path":"list.txt"}
call edit {"path":"list.txt","edits":[{"oldText":"one","newText":"ONE"},{"oldText":"twelve","newText":"TWELVE"}]}
call write {"path":"new.txt","content":"fresh\n"}
say it is fixed
when create
call write {"path":"new.txt","content":"fresh\n"}
say over
when run
call bash {"command":"echo ran >> log"}
say over
when leave
call bash {"command":"echo left >> log","leaveSandbox":"to push"}
say over
when sleep
call bash {"command":"echo '` + "```" + `' started; sleep 170"}
when hang
hang
when loop
call ls {}
when ramble
cut and so on
when break
status 400 the model is unwell
when greet
call mcp__local__echo {"message":"hi"}
call mcp__local__get-env {}
say over
when look up
call mcp__remote__whoami {}
say over
`

const list = "one\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\ntwelve"

func start(t *testing.T, flags ...string) (*editor, *clitest.User) {
	t.Parallel()
	u := clitest.NewUser(t, script)
	u.Write("list.txt", list)
	e := newEditor(t, u, flags...)
	e.open()
	return e, u
}

func lastRequest(u *clitest.User) string {
	requests := u.Model.Requests()
	return string(requests[len(requests)-1])
}

func TestATurnIsStreamedWithItsDiffs(t *testing.T) {
	e, u := start(t)
	e.prompt("fix it", "end_turn")
	equal(t, e.shown("agent_message_chunk", "content.text"), `["it ","is ","fixed"]`)
	equal(t, e.shown("tool_call", "[title,kind]"), `[["read list.txt","read"],["edit list.txt","edit"],["write new.txt","edit"]]`)
	equal(t, e.shown("tool_call_update", "status"), `["in_progress","completed","in_progress","completed","in_progress","completed"]`)
	equal(t, e.shown("tool_call_update", `content|@flatten|#(type=="diff")#.[path,oldText,newText]`), asJSON([][]string{
		{filepath.Join(u.Dir, "list.txt"), "one\n2\n3\n4\n", "ONE\n2\n3\n4\n"},
		{filepath.Join(u.Dir, "list.txt"), "9\n10\n11\ntwelve", "9\n10\n11\nTWELVE"},
		{filepath.Join(u.Dir, "new.txt"), "fresh\n"},
	}))
	contains(t, e.shown("usage_update", "size"), "[19")
	contains(t, u.Read("list.txt"), "ONE")

	u.Run("astralis", "undo", string(e.session))
	equal(t, u.Read("list.txt"), list)
}

func TestOnlyAYesChangesAFile(t *testing.T) {
	e, u := start(t, "--mode", "ask")
	for _, no := range []string{"reject", "allow-always", "unheard of"} {
		e.prompt("create it", "end_turn", no)
		equal(t, e.shown("tool_call*", "status"), `["pending","failed"]`)
	}
	e.prompt("create it", "cancelled", "")
	equal(t, e.shown("tool_call*", "status"), `["pending","failed"]`)
	equal(t, u.Read("new.txt"), "")

	e.prompt("create it", "end_turn", "allow")
	equal(t, e.asked("0.toolCall.content.0.newText"), `"fresh\n"`)
	equal(t, e.asked("#.toolCall.toolCallId"), e.shown("tool_call", "toolCallId"))
	equal(t, u.Read("new.txt"), "fresh\n")
}

// usualMode is the mode that a user who chooses none gets on this machine.
func usualMode(u *clitest.User) sdk.SessionModeId {
	if box, err := sandbox.New(sandbox.Config{Workspace: u.Dir}); err != nil || box.Check() != nil {
		return "auto"
	}
	return "sandboxed"
}

func TestCommandsAreAskedAbout(t *testing.T) {
	e, u := start(t, "--mode", "auto")
	if usualMode(u) != "sandboxed" {
		need.Missing(t, "there is no working sandbox")
	}
	e.prompt("run it", "end_turn", "allow-always")
	e.prompt("run it", "end_turn")
	contains(t, u.Run("astralis", "settings", "--json"), "projects", "echo ran")
	if err := e.setMode("sandboxed"); err != nil {
		t.Fatal(err)
	}
	e.prompt("leave", "end_turn", "reject")
	contains(t, e.asked("0.toolCall.title"), "OUTSIDE", "echo left")
	equal(t, e.asked("0.options.#.kind"), `["allow_once","reject_once"]`)
	equal(t, u.Read("log"), "ran\nran\n")
}

func TestModes(t *testing.T) {
	e, u := start(t, "--write-policy", "deny")
	modes := e.open()
	contains(t, asJSON(modes), `"currentModeId":"custom"`, "edit deny", `"id":"unbound"`)
	contains(t, fmt.Sprint(e.setMode("yolo")), "there is no mode")
	for _, id := range []sdk.SessionModeId{"read-only", "custom"} {
		equal(t, fmt.Sprint(e.setMode(id)), "<nil>")
		e.prompt("create it", "end_turn")
		contains(t, e.shown("tool_call_update", "content"), "Not run: the model was not offered this tool")
	}
	equal(t, fmt.Sprint(e.setMode("unbound")), "<nil>")
	e.prompt("run it", "end_turn")
	equal(t, u.Read("log"), "ran\n")

	e.open() // which inherits nothing
	e.prompt("run it", "end_turn", "reject")
	equal(t, u.Read("log")+u.Read("new.txt"), "ran\n")
}

func TestCancel(t *testing.T) {
	e, _ := start(t, "--mode", "unbound")
	for prompt, sign := range map[string]string{"hang": "thinking", "sleep": "\"````\\n``` started\\n````\""} {
		go func() {
			clitest.Eventually(func() bool { return strings.Contains(e.shown("*", "content"), sign) })
			_ = e.conn.Cancel(t.Context(), sdk.CancelNotification{SessionId: e.session})
		}()
		e.prompt(prompt, "cancelled")
		e.prompt("go on", "end_turn")
	}
}

func TestTheOtherWaysThatATurnEnds(t *testing.T) {
	e, _ := start(t)
	e.prompt("ramble", "max_tokens")
	e.prompt("break", "the model is unwell")
	e.prompt(" ", "the prompt is empty")
	e.prompt("loop", "max_turn_requests")
	e.prompt("go on", "end_turn")
	e.session = "unknown"
	e.prompt("go on", "is not open")
}

func TestMentionsAndAttachments(t *testing.T) {
	e, u := start(t)
	e.send(sdk.TextBlock("compare"), sdk.ResourceLinkBlock("a b", "file:///src/a%20b.go"), sdk.TextBlock(" with "),
		sdk.ResourceBlock(sdk.EmbeddedResourceResource{TextResourceContents: &sdk.TextResourceContents{Uri: "file:///src/c.go#L2:3", Text: "not saved yet"}}))
	contains(t, lastRequest(u), `compare @\"/src/a b.go\" with /src/c.go#L2:3\n\n`, `\nnot saved yet\n`)
}

func TestLoadingAConversation(t *testing.T) {
	first, u := start(t, "--mode", "unbound")
	first.prompt("fix it", "end_turn")
	calls := first.shown("tool_call*", "@this")

	e := newEditor(t, u)
	_, err := e.load(first.session, u.Dir)
	contains(t, fmt.Sprint(err), "another process")
	go first.send(sdk.TextBlock("hang"))
	clitest.Eventually(func() bool { return strings.Contains(lastRequest(u), `"hang"`) })
	equal(t, fmt.Sprint(first.server.Terminate()), "130")

	for _, dir := range []*string{&u.Dir, nil} {
		sessions, err := e.conn.ListSessions(t.Context(), sdk.ListSessionsRequest{Cwd: dir})
		contains(t, fmt.Sprint(asJSON(sessions), err), string(first.session), `"title":"fix it"`)
	}
	_, err = e.load(first.session, t.TempDir())
	contains(t, fmt.Sprint(err), "-32002")
	loaded, err := e.load(first.session, u.Dir)
	contains(t, fmt.Sprint(asJSON(loaded), err), `"currentModeId":"`+string(usualMode(u)))
	equal(t, e.shown("*_message_chunk", "content.text"), `["fix it","it is fixed","hang"]`)
	equal(t, e.shown("tool_call*", "@this"), calls)
	e.prompt("go on", "end_turn")
	contains(t, lastRequest(u), "it is fixed")

	if _, err := e.conn.ResumeSession(t.Context(), sdk.ResumeSessionRequest{SessionId: e.session, Cwd: u.Dir}); err != nil {
		t.Fatal(err)
	}
	equal(t, e.shown("user_message_chunk", "content"), "[]")
	if _, err := e.conn.CloseSession(t.Context(), sdk.CloseSessionRequest{SessionId: e.session}); err != nil {
		t.Fatal(err)
	}
	_, err = newEditor(t, u).load(e.session, u.Dir)
	equal(t, fmt.Sprint(err), "<nil>")
}

func TestAModeStillLimitsALoadedSession(t *testing.T) {
	e, u := start(t)
	id := e.session
	// The first is set before there is a prompt.
	for _, c := range []struct{ set, want sdk.SessionModeId }{{"read-only", "read-only"}, {"ask", "ask"}, {"unbound", usualMode(u)}} {
		equal(t, fmt.Sprint(e.setMode(c.set)), "<nil>")
		e.server.Close()
		e = newEditor(t, u)
		loaded, err := e.load(id, u.Dir)
		contains(t, fmt.Sprint(asJSON(loaded), err), `"currentModeId":"`+string(c.want))
		if c.set == "read-only" {
			e.prompt("fix it", "end_turn")
			equal(t, u.Read("list.txt"), list)
			contains(t, u.Run("astralis", "runs"), string(id))
		}
	}
}

func TestAProjectNeedsTrust(t *testing.T) {
	e, u := start(t)
	u.Write("astralis.config.json", `{"mcpServers": {"tools": {"command": "touch", "args": ["started"]}}}`)
	e.open()
	e.prompt("hello", "end_turn")
	contains(t, e.shown("agent_message_chunk", "content.text"), "not trusted", "mcpServers.tools")
	equal(t, u.Run("ls"), "astralis.config.json\nlist.txt\n")

	u.Run("astralis", "trust")
	e.open()
	u.Run("sh", "-c", "for try in $(seq 900); do test -e started && exit; sleep 0.1; done; false") // it starts in the background
}

func TestTheEditorsServerOverHTTP(t *testing.T) {
	const token = "k3y-0f-the-ed1tor-9f2"
	e, u := start(t)
	server := mcp.NewServer(&mcp.Implementation{Name: "remote"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "whoami"}, func(_ context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "you are " + req.Extra.Header.Get("Authorization")}}}, nil, nil
	})
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer remote.Close()
	defer e.server.Close()
	e.open(sdk.McpServer{Http: &sdk.McpServerHttpInline{Name: "remote", Url: remote.URL, Headers: []sdk.HttpHeader{{Name: "Authorization", Value: "Bearer " + token}}}},
		sdk.McpServer{Stdio: &sdk.McpServerStdio{Name: "broken", Command: "false", Args: []string{}, Env: []sdk.EnvVariable{}}})
	e.prompt("look up", "end_turn", "allow")
	contains(t, e.shown("agent_message_chunk", "content.text"), "broken")
	contains(t, lastRequest(u), "you are Bearer [redacted secret: Authorization]")
}

func TestTheEditorsServerOverStdio(t *testing.T) {
	e, u := start(t)
	e.open(sdk.McpServer{Stdio: &sdk.McpServerStdio{Name: "local", Command: u.Command("mcp-server-everything").Path, Args: []string{}, Env: []sdk.EnvVariable{
		{Name: "PATTERN", Value: "${AS_IT_IS}"}, {Name: "API_TOKEN", Value: "k3y-0f-the-ed1tor-9f2"},
	}}})
	e.prompt("greet", "end_turn", "allow", "allow")
	contains(t, lastRequest(u), "Echo: hi", "${AS_IT_IS}", "[redacted secret: API_TOKEN]")
}

func TestMalformedMessages(t *testing.T) {
	t.Parallel()
	s := clitest.NewUser(t, script).Serve("acp")
	s.RefusesMalformed("session/new")
	s.Send(`{"jsonrpc":"2.0","id":1,"method":"session/new","params":{"cwd":"relative","mcpServers":[]}}`)
	contains(t, s.Receive().Raw, "absolute path")
	s.Send(strings.Repeat(`{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":"none"}}`+"\n", 500))
	s.Send(`{"jsonrpc":"2.0","id":2,"method":"initialize","params":{"protocolVersion":99}}`)
	_ = s.Stdin.Close()
	equal(t, s.Receive().Get("result.protocolVersion").Raw, "1")
	equal(t, fmt.Sprint(s.Close()), "0")
}

func TestWithACPX(t *testing.T) {
	t.Parallel()
	u := clitest.NewUser(t, script)
	u.Write("list.txt", list)
	out := u.Run("acpx", "--agent", "astralis acp --mode ask", "--approve-all", "--format", "json", "exec", "fix it")
	contains(t, out, `"session/request_permission"`, `"type":"diff"`, `"text":"fixed"`, `"stopReason":"end_turn"`)
	contains(t, u.Read("list.txt"), "ONE", "TWELVE")
}

func BenchmarkTurn(b *testing.B) {
	e := newEditor(b, clitest.NewUser(b, script))
	e.open()
	for b.Loop() {
		e.prompt("hello", "end_turn")
	}
}

func TestTurnsAreTraced(t *testing.T) {
	e, u := start(t, "--observability", "on")
	e.prompt("fix it", "end_turn")
	if !clitest.Eventually(func() bool { return strings.Contains(u.Run("astralis", "trace", "last"), `"source": "trace"`) }) {
		t.Error("the turn left no trace")
	}
}
