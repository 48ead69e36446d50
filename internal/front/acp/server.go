// Package acp serves the coding agent to editors, over the Agent Client Protocol.
// A session is a chat, and its id is that of the chat's run.
package acp

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/rpcgate"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/journal"
)

// A Server works in whichever folders an editor names.
type Server struct {
	Version string
	// Shelf says where journals go. Each session gives it a Dir of its own.
	Shelf runs.Shelf
	// Prepare loads the set-up for a session in the shelf's folder.
	Prepare func(runs.Shelf) (Setup, error)
}

// A Setup is what a session works with.
type Setup struct {
	Coder coder.Options
	Run   astralis.Options
	// Notes are shown to the user before the first reply.
	Notes []string
}

// Serve serves one editor, until its input ends or ctx does. Turns that are still
// going are then interrupted. It returns nil if the editor closed its end.
func (s Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	a, gate := &agent{Server: s, sessions: map[sdk.SessionId]*session{}}, rpcgate.New(in, out)
	ready := make(holdBack)
	a.conn = sdk.NewAgentSideConnection(a, gate, io.MultiReader(ready, gate))
	a.conn.SetLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	close(ready)
	select {
	case <-ctx.Done():
	case <-a.conn.Done():
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	var closing sync.WaitGroup
	for _, s := range a.sessions {
		closing.Go(s.close)
	}
	closing.Wait()
	return cmp.Or(ctx.Err(), gate.Err())
}

// holdBack is an empty reader that ends when it is closed. The SDK starts to read
// before its connection is complete, and a message that came then could crash it.
type holdBack chan struct{}

func (h holdBack) Read([]byte) (int, error) {
	<-h
	return 0, io.EOF
}

// An agent answers the requests of one editor.
type agent struct {
	Server
	unsupported
	conn *sdk.AgentSideConnection

	mu       sync.Mutex
	sessions map[sdk.SessionId]*session
}

// The codes of errors.
const (
	codeInvalidParams = -32602
	codeFailed        = -32603
	codeNotFound      = -32002
)

// problem returns an error whose message an editor shows. The SDK would give any
// other the message "Internal error".
func problem(code int, format string, args ...any) error {
	return &sdk.RequestError{Code: code, Message: fmt.Sprintf(format, args...)}
}

func failed(err error) error { return problem(codeFailed, "%v", err) }

func (a *agent) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "astralis", Title: new("Astralis"), Version: a.Version},
		AuthMethods:     []sdk.AuthMethod{},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true},
			PromptCapabilities: sdk.PromptCapabilities{EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{}, Close: &sdk.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func (a *agent) shelfAt(dir string) (runs.Shelf, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
		return runs.Shelf{}, problem(codeInvalidParams, "cwd must be the absolute path of a folder, and %q is not", dir)
	}
	return runs.Shelf{Dir: filepath.Clean(dir), RunsDir: a.Shelf.RunsDir}, nil
}

// open starts a session on the journal at path or, if that is empty, a new one.
// Its id is empty unless it has been open before.
func (a *agent) open(ctx context.Context, shelf runs.Shelf, id sdk.SessionId, path string, servers []sdk.McpServer) (*session, error) {
	setup, err := a.Prepare(shelf)
	if err != nil {
		return nil, failed(err)
	}
	setup.Coder.Permissions = within(keptMode(shelf.Dir, id), setup.Coder.Permissions)
	s, err := openSession(ctx, setup, id, path, servers)
	if err != nil {
		return nil, failed(err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	s.conn, a.sessions[s.id] = a.conn, s
	return s, nil
}

// reopen continues a conversation. It must be the user's own and of this folder,
// since a repository could hold a journal with any history in it.
func (a *agent) reopen(ctx context.Context, id sdk.SessionId, dir string, servers []sdk.McpServer) (*session, error) {
	shelf, err := a.shelfAt(dir)
	if err != nil {
		return nil, err
	}
	var path string
	chats := coder.ListChats(shelf, false)
	if i := slices.IndexFunc(chats, func(chat journal.Summary) bool { return chat.ID == string(id) }); i >= 0 {
		path = chats[i].Path
	} else if keptMode(shelf.Dir, id) == "" {
		return nil, problem(codeNotFound, "%s has no conversation %q; one is kept only once it has a prompt or a mode", dir, id)
	}
	a.drop(id)
	return a.open(ctx, shelf, id, path, servers)
}

func (a *agent) find(id sdk.SessionId) (*session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.sessions[id]; s != nil {
		return s, nil
	}
	return nil, problem(codeNotFound, "session %q is not open: load it, or start a new one", id)
}

// drop closes a session, if it is open.
func (a *agent) drop(id sdk.SessionId) {
	if s, err := a.find(id); err == nil {
		s.close()
		a.mu.Lock()
		defer a.mu.Unlock()
		maps.DeleteFunc(a.sessions, func(_ sdk.SessionId, other *session) bool { return other == s })
	}
}

func (a *agent) NewSession(ctx context.Context, req sdk.NewSessionRequest) (none sdk.NewSessionResponse, _ error) {
	shelf, err := a.shelfAt(req.Cwd)
	if err != nil {
		return none, err
	}
	s, err := a.open(ctx, shelf, "", "", req.McpServers)
	if err != nil {
		return none, err
	}
	return sdk.NewSessionResponse{SessionId: s.id, Modes: s.modes()}, nil
}

func (a *agent) LoadSession(ctx context.Context, req sdk.LoadSessionRequest) (none sdk.LoadSessionResponse, _ error) {
	s, err := a.reopen(ctx, req.SessionId, req.Cwd, req.McpServers)
	if err != nil {
		return none, err
	}
	s.replay(ctx)
	return sdk.LoadSessionResponse{Modes: s.modes()}, nil
}

func (a *agent) ResumeSession(ctx context.Context, req sdk.ResumeSessionRequest) (none sdk.ResumeSessionResponse, _ error) {
	s, err := a.reopen(ctx, req.SessionId, req.Cwd, req.McpServers)
	if err != nil {
		return none, err
	}
	return sdk.ResumeSessionResponse{Modes: s.modes()}, nil
}

func (a *agent) CloseSession(_ context.Context, req sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	a.drop(req.SessionId)
	return sdk.CloseSessionResponse{}, nil
}

func (a *agent) ListSessions(_ context.Context, req sdk.ListSessionsRequest) (list sdk.ListSessionsResponse, err error) {
	shelf := a.Shelf
	if req.Cwd != nil {
		if shelf, err = a.shelfAt(*req.Cwd); err != nil {
			return list, err
		}
	}
	list.Sessions = []sdk.SessionInfo{}
	for _, chat := range coder.ListChats(shelf, req.Cwd == nil) {
		if req.Cwd != nil {
			chat.Cwd = *req.Cwd // as the editor knows it, which may be through a link
		}
		list.Sessions = append(list.Sessions, sdk.SessionInfo{
			SessionId: sdk.SessionId(chat.ID), Cwd: chat.Cwd, Title: &chat.Title, UpdatedAt: new(chat.Updated.Format(time.RFC3339)),
		})
	}
	return list, nil
}

func (a *agent) SetSessionMode(_ context.Context, req sdk.SetSessionModeRequest) (done sdk.SetSessionModeResponse, _ error) {
	s, err := a.find(req.SessionId)
	if err != nil {
		return done, err
	}
	return done, s.setMode(req.ModeId)
}

func (a *agent) Prompt(ctx context.Context, req sdk.PromptRequest) (response sdk.PromptResponse, _ error) {
	s, err := a.find(req.SessionId)
	if err != nil {
		return response, err
	}
	prompt, err := promptText(req.Prompt)
	if err != nil {
		return response, err
	}
	response.StopReason, err = s.turn(ctx, prompt)
	return response, err
}

// Cancel has nothing to do, since the SDK cancels the context of the prompt.
func (a *agent) Cancel(context.Context, sdk.CancelNotification) error { return nil }

// unsupported has the methods that the SDK requires, and that Initialize does not offer.
type unsupported struct{}

func (unsupported) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodAuthenticate)
}

func (unsupported) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (unsupported) DeleteSession(context.Context, sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	return sdk.DeleteSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}

func (unsupported) SetSessionConfigOption(context.Context, sdk.SetSessionConfigOptionRequest) (sdk.SetSessionConfigOptionResponse, error) {
	return sdk.SetSessionConfigOptionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionSetConfigOption)
}
