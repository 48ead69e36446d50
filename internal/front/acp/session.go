package acp

import (
	"context"
	"errors"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool/mcp"
)

// A session is a chat with an agent of its own, and so its own mode and MCP servers.
type session struct {
	Setup
	id    sdk.SessionId
	conn  *sdk.AgentSideConnection
	agent *coder.Coder

	life context.Context
	end  context.CancelFunc

	mu   sync.Mutex // held for a whole turn
	chat *coder.Chat
}

func openSession(ctx context.Context, setup Setup, id sdk.SessionId, path string, servers []sdk.McpServer) (_ *session, err error) {
	s := &session{Setup: setup}
	s.Coder.GivenServers = s.mcpServers(servers)
	s.Coder.Warn = func(err error) {
		setup.Coder.Warn(err)
		s.Notes = append(s.Notes, err.Error())
	}
	if s.agent, err = coder.Open(ctx, s.Coder); err != nil {
		return nil, err
	}
	s.Coder.Permissions = s.agent.Permissions() // a default may have given way
	if path == "" {
		s.chat = s.agent.NewChatAs(string(id))
	} else if s.chat, err = s.agent.OpenChat(path); err != nil {
		s.agent.Close()
		return nil, err
	}
	s.id = sdk.SessionId(s.chat.ID())
	s.life, s.end = context.WithCancel(context.Background())
	return s, nil
}

func (s *session) mcpServers(given []sdk.McpServer) map[string]mcp.Server {
	servers := map[string]mcp.Server{}
	for _, server := range given {
		values := map[string]string{}
		switch {
		case server.Stdio != nil:
			for _, variable := range server.Stdio.Env {
				values[variable.Name] = variable.Value
			}
			servers[server.Stdio.Name] = mcp.Server{Command: server.Stdio.Command, Args: server.Stdio.Args, Env: values}
		case server.Http != nil:
			for _, header := range server.Http.Headers {
				values[header.Name] = header.Value
			}
			servers[server.Http.Name] = mcp.Server{URL: server.Http.Url, Headers: values}
		default:
			s.Notes = append(s.Notes, "one of the editor's MCP servers is left out, since it uses neither stdio nor streamable HTTP")
		}
	}
	return servers
}

// close interrupts any turn, and releases the journal and the MCP servers.
func (s *session) close() {
	s.end()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.chat != nil {
		_ = s.chat.Close() // each turn has synced it
		s.chat = nil
		s.agent.Close()
	}
}

func (s *session) newView(ctx context.Context) *view {
	ctx = context.WithoutCancel(ctx) // an editor is told how a canceled turn ended
	return &view{dir: s.Coder.Shelf.Dir, send: func(update sdk.SessionUpdate) {
		// If the editor has gone, the turn is being canceled.
		_ = s.conn.SessionUpdate(ctx, sdk.SessionNotification{SessionId: s.id, Update: update})
	}}
}

// replay shows the conversation so far.
func (s *session) replay(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.chat == nil {
		return
	}
	for _, turn := range s.chat.Thread() {
		v := s.newView(ctx)
		v.send(sdk.UpdateUserMessageText(turn.Prompt))
		for _, e := range turn.Step.Events {
			v.event(*e)
		}
		v.close()
	}
}

// turn answers a prompt.
func (s *session) turn(ctx context.Context, prompt string) (sdk.StopReason, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.chat == nil || ctx.Err() != nil {
		return sdk.StopReasonCancelled, nil
	}
	v := s.newView(ctx)
	defer v.close()
	s.showNotes(v)
	opts := s.Run
	opts.OnDelta = v.delta
	opts.Observe(v.event)
	opts.Approver = func(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
		return s.ask(ctx, v, q, cancel)
	}
	// With no model, there is nothing worth a journal.
	_, err := opts.Provider.Describe(ctx, opts.Model)
	if err == nil {
		_, err = s.chat.Send(ctx, prompt, opts)
	}
	s.showNotes(v)
	if ctx.Err() != nil {
		return sdk.StopReasonCancelled, nil
	}
	return stopReason(err)
}

func (s *session) showNotes(v *view) {
	for _, note := range s.Notes {
		v.note(note)
	}
	s.Notes = nil
}

func stopReason(err error) (sdk.StopReason, error) {
	if err == nil {
		return sdk.StopReasonEndTurn, nil
	}
	if stop, ok := errors.AsType[*astralis.AgentError](err); ok && stop.Limit == astralis.TurnLimit {
		return sdk.StopReasonMaxTurnRequests, nil
	}
	if call, ok := errors.AsType[*astralis.GatewayError](err); ok && call.Kind == model.CutOff {
		return sdk.StopReasonMaxTokens, nil
	}
	return "", failed(err)
}
