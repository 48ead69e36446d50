package acp

import (
	"cmp"
	"context"
	"strconv"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool/mcp"
)

// A conversation is what the protocol calls a session: a chat with an agent of its
// own, and so its own mode and MCP servers.
type conversation struct {
	id      sdk.SessionId
	dir     string
	session session.Session
	conn    *sdk.AgentSideConnection
	agent   *coder.Coder
	// permissions are those that it was opened with.
	permissions mode.Permissions
	picker      modelPicker

	// life ends when the conversation is closed.
	life context.Context
	end  context.CancelFunc

	mu     sync.Mutex // held for a whole turn
	chat   *coder.Chat
	closed bool

	// notes are shown to the user before the next reply. A job may add one at any time.
	notesMu sync.Mutex
	notes   []string

	// commands are those that the editor was last offered.
	commandsMu sync.Mutex
	commands   []sdk.AvailableCommand
}

// open starts the agent, and continues the chat at path or, if that is empty, begins one.
func (c *conversation) open(path string, servers []sdk.McpServer) error {
	s := c.session
	env, err := s.Setup()
	if err != nil {
		return err
	}
	if len(env.Config.Withheld) > 0 {
		c.note(session.Untrusted(env))
	}
	opts := s.AgentOptions(env)
	opts.Permissions = opts.Permissions.LimitedTo(mode.Mode(modeChoice.saved(c.dir, c.id)))
	opts.GivenServers = c.mcpServers(servers)
	warn := opts.Warn
	opts.Warn = func(err error) {
		warn(err)
		c.note(err.Error())
	}
	if c.agent, err = s.OpenAgent(opts); err != nil {
		return err
	}
	if path == "" {
		c.chat = s.NewChat(c.agent, string(c.id))
	} else if c.chat, err = s.OpenChat(c.agent, path); err != nil {
		c.agent.Close()
		return err
	}
	if planning, err := strconv.ParseBool(planChoice.saved(c.dir, c.id)); err == nil {
		c.chat.SetPlanning(planning)
	}
	c.permissions = c.agent.Permissions() // a default may have given way
	c.picker.env = env
	c.picker.name = cmp.Or(modelChoice.saved(c.dir, c.id), s.Engine.Model)
	c.picker.reasoning = opts.Reasoning
	c.picker.setReasoning(model.Reasoning(reasoningChoice.saved(c.dir, c.id)))
	c.life, c.end = context.WithCancel(context.Background())
	return nil
}

// mcpServers returns the editor's servers by name, and notes those that it leaves out.
func (c *conversation) mcpServers(given []sdk.McpServer) map[string]mcp.Server {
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
		case server.Sse != nil:
			for _, header := range server.Sse.Headers {
				values[header.Name] = header.Value
			}
			servers[server.Sse.Name] = mcp.Server{URL: server.Sse.Url, Headers: values, Transport: mcp.SSE}
		default:
			c.note("one of the editor's MCP servers is left out, since it uses none of stdio, HTTP and SSE")
		}
	}
	return servers
}

// close interrupts any turn, and releases the journal and the MCP servers.
func (c *conversation) close() {
	c.end()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		_ = c.chat.Close() // each turn has synced it
		c.closed = true
		c.agent.Close()
	}
}

func (c *conversation) newView(ctx context.Context) *view {
	ctx = context.WithoutCancel(ctx) // an editor is told how a canceled turn ended
	return &view{dir: c.dir, calls: map[string]*call{}, send: func(update sdk.SessionUpdate) {
		// If the editor has gone, the turn is being canceled.
		_ = c.conn.SessionUpdate(ctx, sdk.SessionNotification{SessionId: c.id, Update: update})
	}}
}

// replay shows the conversation so far.
func (c *conversation) replay(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	for _, turn := range c.chat.Thread() {
		v := c.newView(ctx)
		files, _ := c.chat.FilesOf(turn) // one that is lost is still named, by the turn's events
		v.showMessage(message{text: turn.Prompt, files: files})
		for _, e := range coder.ShownEvents(turn.Step) {
			v.event(*e)
		}
		v.close()
	}
}

func (c *conversation) note(text string) {
	c.notesMu.Lock()
	defer c.notesMu.Unlock()
	c.notes = append(c.notes, text)
}

func (c *conversation) takeNotes() (notes []string) {
	c.notesMu.Lock()
	defer c.notesMu.Unlock()
	notes, c.notes = c.notes, nil
	return notes
}
