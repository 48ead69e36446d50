// Package acp serves the coding agent to editors, over the Agent Client Protocol.
// What the protocol calls a session is a chat, and its id is that of the chat's run.
package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/front/rpcgate"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/sys/dirs"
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
	h := &handler{Server: s}
	gate := rpcgate.New(in, out)
	// The SDK starts to read before its connection is complete, and a message that came
	// then could crash it. So its input starts with an empty pipe, which is closed later.
	holdBack, release := io.Pipe()
	h.conn = sdk.NewAgentSideConnection(h, gate, io.MultiReader(holdBack, gate))
	h.conn.SetLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	_ = release.Close() // which never fails
	select {
	case <-ctx.Done():
	case <-h.conn.Done():
	}
	var closing sync.WaitGroup
	for _, c := range h.open.Range {
		closing.Go(c.(*conversation).close)
	}
	closing.Wait()
	if err := ctx.Err(); err != nil {
		return err
	}
	return gate.Err()
}

// A handler answers the requests of one editor.
type handler struct {
	Server
	conn *sdk.AgentSideConnection
	// open has each open *conversation, by its [sdk.SessionId].
	open sync.Map
	// showsForms says that the editor can put an MCP server's question to its user.
	showsForms atomic.Bool
}

// The codes of errors.
const (
	codeInvalidParams = -32602
	codeFailed        = -32603
	codeNotFound      = -32002
	codeSignIn        = -32000
)

// problem returns an error whose message an editor shows. The SDK would give any
// other the message "Internal error".
func problem(code int, format string, args ...any) error {
	return &sdk.RequestError{Code: code, Message: fmt.Sprintf(format, args...)}
}

// failed is problem for any error. An editor offers the ways to sign in for one that they could mend.
func failed(err error) error {
	if ready, ok := errors.AsType[*sdk.RequestError](err); ok {
		return ready
	}
	if needsSignIn(err) {
		return problem(codeSignIn, "%v", err)
	}
	return problem(codeFailed, "%v", err)
}

func (h *handler) Initialize(_ context.Context, req sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	elicitation := req.ClientCapabilities.Elicitation
	h.showsForms.Store(elicitation != nil && elicitation.Form != nil)
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "astralis", Title: new("Astralis"), Version: h.Version},
		AuthMethods:     authMethods(req.ClientCapabilities.Auth),
		AgentCapabilities: sdk.AgentCapabilities{
			Auth:               sdk.AgentAuthCapabilities{Logout: &sdk.LogoutCapabilities{}},
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: sdk.PromptCapabilities{EmbeddedContext: true, Image: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{}, Close: &sdk.SessionCloseCapabilities{},
			},
		},
	}, nil
}

// sessionIn returns the session for a folder that the editor has named.
func (h *handler) sessionIn(dir string) (session.Session, error) {
	if !filepath.IsAbs(dir) || !dirs.IsFolder(dir) {
		return session.Session{}, problem(codeInvalidParams, "cwd must be the absolute path of a folder, and %q is not", dir)
	}
	return h.Session.In(filepath.Clean(dir)), nil
}

// start opens the conversation whose journal is at path or, if that is empty, a new one.
func (h *handler) start(ctx context.Context, s session.Session, id sdk.SessionId, path string, servers []sdk.McpServer) (*conversation, error) {
	c := &conversation{id: id, dir: s.Dir, session: s, conn: h.conn}
	if err := c.open(path, servers); err != nil {
		return nil, failed(err)
	}
	// An old conversation can be read with no model. Any other fault is the first prompt's to report.
	if _, err := c.picker.find(ctx, ""); path == "" && needsSignIn(err) {
		c.close()
		return nil, failed(err)
	}
	if h.showsForms.Load() {
		c.agent.PutServerQuestionsTo(c.answerServer)
	}
	h.open.Store(id, c)
	// An editor drops updates for a session that it does not know yet, and ctx ends once it has its answer.
	context.AfterFunc(ctx, c.offerCommands)
	return c, nil
}

// reopen continues a conversation of the user's own in the folder. One that has a choice saved
// but no prompt yet has no journal, and starts again under its id.
func (h *handler) reopen(ctx context.Context, id sdk.SessionId, dir string, servers []sdk.McpServer) (*conversation, error) {
	s, err := h.sessionIn(dir)
	if err != nil {
		return nil, err
	}
	var path string
	chats := s.Chats(ctx, false)
	if i := slices.IndexFunc(chats, func(chat journal.Summary) bool { return chat.ID == string(id) }); i >= 0 {
		path = chats[i].Path
	} else if !hasChoices(s.Dir, id) {
		return nil, problem(codeNotFound, "%s has no conversation %q; one is kept only once it has a prompt, a mode or a model", dir, id)
	}
	h.drop(id)
	return h.start(ctx, s, id, path, servers)
}

func (h *handler) find(id sdk.SessionId) (*conversation, error) {
	if c, ok := h.open.Load(id); ok {
		return c.(*conversation), nil
	}
	return nil, problem(codeNotFound, "session %q is not open: load it, or start a new one", id)
}

// drop closes a conversation, if it is open.
func (h *handler) drop(id sdk.SessionId) {
	if c, err := h.find(id); err == nil {
		c.close()
		h.open.CompareAndDelete(id, c) // and not one that has been opened meanwhile
	}
}

func (h *handler) NewSession(ctx context.Context, req sdk.NewSessionRequest) (none sdk.NewSessionResponse, _ error) {
	s, err := h.sessionIn(req.Cwd)
	if err != nil {
		return none, err
	}
	c, err := h.start(ctx, s, sdk.SessionId(journal.NewID()), "", req.McpServers)
	if err != nil {
		return none, err
	}
	return sdk.NewSessionResponse{SessionId: c.id, Modes: c.modes(), ConfigOptions: c.options(ctx)}, nil
}

func (h *handler) LoadSession(ctx context.Context, req sdk.LoadSessionRequest) (none sdk.LoadSessionResponse, _ error) {
	c, err := h.reopen(ctx, req.SessionId, req.Cwd, req.McpServers)
	if err != nil {
		return none, err
	}
	c.replay(ctx)
	return sdk.LoadSessionResponse{Modes: c.modes(), ConfigOptions: c.options(ctx)}, nil
}

func (h *handler) ResumeSession(ctx context.Context, req sdk.ResumeSessionRequest) (none sdk.ResumeSessionResponse, _ error) {
	c, err := h.reopen(ctx, req.SessionId, req.Cwd, req.McpServers)
	if err != nil {
		return none, err
	}
	return sdk.ResumeSessionResponse{Modes: c.modes(), ConfigOptions: c.options(ctx)}, nil
}

func (h *handler) CloseSession(_ context.Context, req sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	h.drop(req.SessionId)
	return sdk.CloseSessionResponse{}, nil
}

func (h *handler) ListSessions(ctx context.Context, req sdk.ListSessionsRequest) (list sdk.ListSessionsResponse, err error) {
	s := h.Session
	if req.Cwd != nil {
		if s, err = h.sessionIn(*req.Cwd); err != nil {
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

func (h *handler) SetSessionMode(ctx context.Context, req sdk.SetSessionModeRequest) (done sdk.SetSessionModeResponse, _ error) {
	c, err := h.find(req.SessionId)
	if err != nil {
		return done, err
	}
	if err := c.setMode(req.ModeId); err != nil {
		return done, failed(err)
	}
	c.showOptions(ctx)
	return done, nil
}

func (h *handler) Prompt(ctx context.Context, req sdk.PromptRequest) (response sdk.PromptResponse, _ error) {
	c, err := h.find(req.SessionId)
	if err != nil {
		return response, err
	}
	m, err := messageOf(req.Prompt)
	if err != nil {
		return response, err
	}
	response.StopReason, err = c.answer(ctx, m)
	return response, err
}

// Cancel has nothing to do, since the SDK cancels the context of the prompt.
func (h *handler) Cancel(context.Context, sdk.CancelNotification) error { return nil }

// DeleteSession is not offered, but the SDK requires it.
func (*handler) DeleteSession(context.Context, sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	return sdk.DeleteSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}
