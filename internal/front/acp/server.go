// Package acp serves the coding agent to editors, over the Agent Client Protocol.
// What the protocol calls a session is a chat, and its id is that of the chat's run.
package acp

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/front/rpcgate"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/journal"
)

// A Server works in whichever folders an editor names.
type Server struct {
	Version string
	// Session has the user's choices. Each conversation gives it a folder of its own.
	Session session.Session
}

// Serve serves one editor, until its input ends or ctx does. Turns that are still
// going are then interrupted. It returns nil if the editor closed its end.
func (s Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	a := &agent{Server: s, open: map[sdk.SessionId]*conversation{}}
	gate := rpcgate.New(in, out)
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
	for _, c := range a.open {
		closing.Go(c.close)
	}
	closing.Wait()
	if err := ctx.Err(); err != nil {
		return err
	}
	return gate.Err()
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

	mu   sync.Mutex
	open map[sdk.SessionId]*conversation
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

// sessionIn returns the session for a folder that the editor has named.
func (a *agent) sessionIn(dir string) (session.Session, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
		return session.Session{}, problem(codeInvalidParams, "cwd must be the absolute path of a folder, and %q is not", dir)
	}
	return a.Session.In(filepath.Clean(dir)), nil
}

// start opens the conversation whose journal is at path or, if that is empty, a new one.
func (a *agent) start(ctx context.Context, s session.Session, id sdk.SessionId, path string, servers []sdk.McpServer) (*conversation, error) {
	c := &conversation{id: id, dir: s.Dir, conn: a.conn}
	if err := c.open(ctx, s, path, servers); err != nil {
		return nil, failed(err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open[id] = c
	return c, nil
}

// reopen continues a conversation of the user's own in the folder. One that has a mode
// but no prompt yet has no journal, and starts again under its id.
func (a *agent) reopen(ctx context.Context, id sdk.SessionId, dir string, servers []sdk.McpServer) (*conversation, error) {
	s, err := a.sessionIn(dir)
	if err != nil {
		return nil, err
	}
	var path string
	chats := s.Chats(ctx, false)
	if i := slices.IndexFunc(chats, func(chat journal.Summary) bool { return chat.ID == string(id) }); i >= 0 {
		path = chats[i].Path
	} else if savedMode(s.Dir, id) == "" {
		return nil, problem(codeNotFound, "%s has no conversation %q; one is kept only once it has a prompt or a mode", dir, id)
	}
	a.drop(id)
	return a.start(ctx, s, id, path, servers)
}

func (a *agent) find(id sdk.SessionId) (*conversation, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if c := a.open[id]; c != nil {
		return c, nil
	}
	return nil, problem(codeNotFound, "session %q is not open: load it, or start a new one", id)
}

// drop closes a conversation, if it is open.
func (a *agent) drop(id sdk.SessionId) {
	c, err := a.find(id)
	if err != nil {
		return
	}
	c.close()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.open[id] == c { // and not one that has been opened meanwhile
		delete(a.open, id)
	}
}

func (a *agent) NewSession(ctx context.Context, req sdk.NewSessionRequest) (none sdk.NewSessionResponse, _ error) {
	s, err := a.sessionIn(req.Cwd)
	if err != nil {
		return none, err
	}
	c, err := a.start(ctx, s, sdk.SessionId(journal.NewID()), "", req.McpServers)
	if err != nil {
		return none, err
	}
	return sdk.NewSessionResponse{SessionId: c.id, Modes: c.modes()}, nil
}

func (a *agent) LoadSession(ctx context.Context, req sdk.LoadSessionRequest) (none sdk.LoadSessionResponse, _ error) {
	c, err := a.reopen(ctx, req.SessionId, req.Cwd, req.McpServers)
	if err != nil {
		return none, err
	}
	c.replay(ctx)
	return sdk.LoadSessionResponse{Modes: c.modes()}, nil
}

func (a *agent) ResumeSession(ctx context.Context, req sdk.ResumeSessionRequest) (none sdk.ResumeSessionResponse, _ error) {
	c, err := a.reopen(ctx, req.SessionId, req.Cwd, req.McpServers)
	if err != nil {
		return none, err
	}
	return sdk.ResumeSessionResponse{Modes: c.modes()}, nil
}

func (a *agent) CloseSession(_ context.Context, req sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	a.drop(req.SessionId)
	return sdk.CloseSessionResponse{}, nil
}

func (a *agent) ListSessions(ctx context.Context, req sdk.ListSessionsRequest) (list sdk.ListSessionsResponse, err error) {
	s := a.Session
	if req.Cwd != nil {
		if s, err = a.sessionIn(*req.Cwd); err != nil {
			return list, err
		}
	}
	list.Sessions = []sdk.SessionInfo{}
	for _, chat := range s.Chats(ctx, req.Cwd == nil) {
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
	c, err := a.find(req.SessionId)
	if err != nil {
		return done, err
	}
	return done, c.setMode(req.ModeId)
}

func (a *agent) Prompt(ctx context.Context, req sdk.PromptRequest) (response sdk.PromptResponse, _ error) {
	c, err := a.find(req.SessionId)
	if err != nil {
		return response, err
	}
	prompt, err := promptText(req.Prompt)
	if err != nil {
		return response, err
	}
	response.StopReason, err = c.turn(ctx, prompt)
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
