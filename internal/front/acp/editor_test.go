package acp_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"strings"
	"sync"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/dev/clitest"
	"github.com/astralis-go/astralis/internal/front/cli"
)

func TestMain(m *testing.M) { clitest.Main(m, cli.Main) }

// An editor is the Go SDK's client, connected to the real command.
type editor struct {
	sdk.Client // the agent must call nothing that it is not offered
	conn       *sdk.ClientSideConnection
	server     *clitest.Server
	user       *clitest.User
	t          testing.TB
	session    sdk.SessionId

	mu        sync.Mutex
	updates   []string
	questions []string
	answers   []string // an empty one cancels
}

func newEditor(t testing.TB, u *clitest.User, flags ...string) *editor {
	t.Helper()
	elsewhere := *u // an editor need not start its agent in the project
	elsewhere.Dir = u.Home
	e := &editor{server: elsewhere.Serve(append([]string{"acp"}, flags...)...), user: u, t: t}
	var ours, theirs wire
	t.Cleanup(func() { checkSchema(t, &ours, &theirs) })
	e.conn = sdk.NewClientSideConnection(e, io.MultiWriter(&ours, e.server.Stdin), io.TeeReader(e.server.Stdout, &theirs))
	e.conn.SetLogger(slog.New(slog.DiscardHandler))
	hello, err := e.conn.Initialize(t.Context(), sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	if err != nil || !hello.AgentCapabilities.LoadSession {
		t.Fatal(hello, err)
	}
	return e
}

func asJSON(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

func (e *editor) SessionUpdate(_ context.Context, n sdk.SessionNotification) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.updates = append(e.updates, asJSON(n.Update))
	return nil
}

func (e *editor) RequestPermission(_ context.Context, req sdk.RequestPermissionRequest) (sdk.RequestPermissionResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.questions = append(e.questions, asJSON(req))
	if len(e.answers) == 0 {
		e.t.Errorf("an unexpected question: %s", asJSON(req))
		e.answers = []string{""}
	}
	answer := e.answers[0]
	if e.answers = e.answers[1:]; answer == "" {
		return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}, nil
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(sdk.PermissionOptionId(answer))}, nil
}

func (e *editor) open(servers ...sdk.McpServer) *sdk.SessionModeState {
	e.t.Helper()
	s, err := e.conn.NewSession(e.t.Context(), sdk.NewSessionRequest{Cwd: e.user.Dir, McpServers: append([]sdk.McpServer{}, servers...)})
	if err != nil {
		e.t.Fatal(err)
	}
	e.session = s.SessionId
	return s.Modes
}

func (e *editor) load(id sdk.SessionId, dir string) (sdk.LoadSessionResponse, error) {
	e.session = id
	return e.conn.LoadSession(e.t.Context(), sdk.LoadSessionRequest{SessionId: id, Cwd: dir, McpServers: []sdk.McpServer{}})
}

func (e *editor) setMode(id sdk.SessionModeId) error {
	_, err := e.conn.SetSessionMode(e.t.Context(), sdk.SetSessionModeRequest{SessionId: e.session, ModeId: id})
	return err
}

// send returns why the turn stopped, or its error.
func (e *editor) send(blocks ...sdk.ContentBlock) string {
	response, err := e.conn.Prompt(e.t.Context(), sdk.PromptRequest{SessionId: e.session, Prompt: blocks})
	if err != nil {
		lacks(e.t, err.Error(), "step ") // a turn's number and name mean nothing to the user
		return err.Error()
	}
	return string(response.StopReason)
}

// prompt takes a turn that must stop as wanted, having used up the answers.
func (e *editor) prompt(text, want string, answers ...string) {
	e.t.Helper()
	e.mu.Lock()
	e.updates, e.questions, e.answers = nil, nil, answers
	e.mu.Unlock()
	contains(e.t, e.send(sdk.TextBlock(text)), want)
	if asked := e.asked("#"); asked != asJSON(len(answers)) {
		e.t.Errorf("%q led to %s questions, want %d", text, asked, len(answers))
	}
}

func (e *editor) query(list *[]string, path string) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return gjson.Get("["+strings.Join(*list, ",")+"]", path).Raw
}

// asked and shown query the questions and the updates of the last turn.
func (e *editor) asked(path string) string { return e.query(&e.questions, path) }

func (e *editor) shown(kind, path string) string {
	return e.query(&e.updates, `#(sessionUpdate%"`+kind+`")#.`+path)
}

// said returns all the text of the last turn's reply.
func (e *editor) said() (text string) {
	for _, chunk := range gjson.Parse(e.shown("agent_message_chunk", "content.text")).Array() {
		text += chunk.Str
	}
	return text
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s\nlacks %s", text, part)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s\nhas %s", text, part)
		}
	}
}

func equal(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
