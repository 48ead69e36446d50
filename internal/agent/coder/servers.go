package coder

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/astralis-go/astralis/tool"
	"github.com/astralis-go/astralis/tool/mcp"
)

// This file starts the MCP servers, follows their states, and tells the user of their failures.

// servers are the agent's MCP servers.
type servers struct {
	entries map[string]mcp.Server
	leftOut []mcp.Status
	conn    *mcp.Connection
	started time.Time
	// stop ends the goroutine that follows the connection, and waits for it.
	stop func()

	// stale is set from a change of a server until the states are next read.
	stale atomic.Bool
	// refreshing is held while the states are read and told, and guards warned.
	refreshing sync.Mutex
	// warned has each problem that the user has been told of, by server.
	warned map[string][]string

	mu     sync.Mutex
	states []mcp.Status
	// changed is closed, and replaced, when states is.
	changed chan struct{}
	show    func()
	ask     ServerAsker
}

// StartServers starts the MCP servers, and returns at once. Call it at most once, before any run.
func (c *Coder) StartServers() {
	s := &c.servers
	s.entries, s.leftOut = c.serverEntries()
	for _, state := range s.leftOut {
		if state.Err != nil {
			c.warn(state.Err)
		}
	}
	if len(s.entries) == 0 {
		return
	}
	s.started = time.Now()
	s.warned = map[string][]string{}
	s.changed = make(chan struct{})
	news := make(chan struct{}, 1)
	s.conn = mcp.Start(s.entries, mcp.Options{Elicit: c.answerServer, Changed: func(mcp.Status) {
		s.stale.Store(true)
		select {
		case news <- struct{}{}:
		default: // the refresh that is due will see this too
		}
	}})
	s.stale.Store(true)
	c.refreshServers()

	ctx, cancel := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() {
		for {
			select {
			case <-news:
				c.refreshServers()
			case <-ctx.Done():
				return
			}
		}
	})
	s.stop = func() {
		cancel()
		following.Wait()
	}
}

// refreshServers takes up the servers' states if they have changed, and warns once of each problem.
func (c *Coder) refreshServers() {
	s := &c.servers
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	if !s.stale.Swap(false) {
		return
	}
	states := s.conn.Servers()
	c.noteTokens()
	for i, state := range states {
		states[i].Tools = compiled(state.Tools)
		if state.Err == nil || state.State == mcp.Starting || slices.Contains(s.warned[state.Name], state.Err.Error()) {
			continue
		}
		s.warned[state.Name] = append(s.warned[state.Name], state.Err.Error())
		c.warn(errors.New(c.Redact(state.Err.Error())))
	}
	s.mu.Lock()
	s.states = states
	close(s.changed)
	s.changed = make(chan struct{})
	show := s.show
	s.mu.Unlock()
	if show != nil {
		show()
	}
}

// compiled returns tools that hold their schemas compiled, so that no turn has to do that again.
func compiled(tools []tool.Tool) []tool.Tool {
	policy := tool.Policy{}
	for _, t := range tools {
		policy[t.Name] = tool.Unrestricted{} // each turn puts them behind its own rule
	}
	set, err := tool.NewSet(policy, tools...)
	if err != nil {
		return tools // their group will say why
	}
	return set.Tools()
}

// noteTokens adds the servers' OAuth tokens to the secrets. Any call may have refreshed one.
func (c *Coder) noteTokens() { c.secrets.Add(c.servers.conn.Secrets()...) }

// Redact takes the secrets that are known by now out of text.
func (c *Coder) Redact(text string) string { return c.secrets.Set().Text(text) }

// current returns the states, and a channel that is closed when they are out of date.
func (s *servers) current() ([]mcp.Status, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.states, s.changed
}

// Servers returns the state of each MCP server. Those that were never started come last.
func (c *Coder) Servers() []mcp.Status {
	states, _ := c.servers.current()
	return slices.Concat(states, c.servers.leftOut)
}

// Server returns how the named MCP server is reached, unless it is left out.
func (c *Coder) Server(name string) (_ mcp.Server, started bool) {
	server, started := c.servers.entries[name]
	return server, started
}

// ShowServers has show called, from any goroutine, whenever the servers' states change.
func (c *Coder) ShowServers(show func()) {
	c.servers.mu.Lock()
	defer c.servers.mu.Unlock()
	c.servers.show = show
}

// AwaitServers waits until none of the named servers is starting, or ctx ends. No name stands for them all.
func (c *Coder) AwaitServers(ctx context.Context, names ...string) {
	isAwaited := func(state mcp.Status) bool {
		return state.State == mcp.Starting && (len(names) == 0 || slices.Contains(names, state.Name))
	}
	for {
		states, changed := c.servers.current()
		if !slices.ContainsFunc(states, isAwaited) {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// RestartServer connects to a server afresh, and returns at once. If it fails, the user is told so again.
func (c *Coder) RestartServer(name string) {
	s := &c.servers
	s.refreshing.Lock()
	delete(s.warned, name)
	s.conn.Restart(name)
	s.stale.Store(true)
	s.refreshing.Unlock()
	c.refreshServers()
}

// ServerPrompt returns the text and the images of one of a server's prompts.
func (c *Coder) ServerPrompt(ctx context.Context, server, name string, args map[string]string) (tool.Result, error) {
	defer c.noteTokens()
	return c.servers.conn.Prompt(ctx, server, name, args)
}

func (s *servers) close() {
	if s.stop != nil {
		s.stop()
	}
	s.conn.Close()
}
