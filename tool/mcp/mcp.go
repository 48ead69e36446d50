// Package mcp turns the tools of Model Context Protocol servers into
// [tool.Tool] values. Servers run outside the sandbox, with the user's rights.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/astralis-go/astralis/tool"
)

const maxTools = 10_000 // of one server; it ends a list whose pages never do

// A Server says how to reach one server: set either Command or URL.
type Server struct {
	// Command is a program that speaks MCP on its stdin and stdout.
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	// Env holds its variables. Of ours it gets only PATH, HOME, USER, LANG and TMPDIR.
	Env map[string]string `json:"env,omitempty"`
	// Dir is where it starts, if not in our working folder.
	Dir string `json:"-"`

	// URL is a streamable HTTP endpoint.
	URL string `json:"url,omitempty"`
	// Headers go with each request, and never to another host, port or scheme.
	Headers map[string]string `json:"headers,omitempty"`

	// StartTimeout bounds connecting and listing the tools. The default is 30 seconds.
	StartTimeout time.Duration `json:"-"`
	// CallTimeout bounds each call. The default is 10 minutes.
	CallTimeout time.Duration `json:"-"`
}

// A Connection holds sessions with some servers. It is safe for concurrent use.
type Connection struct {
	sessions []*session
}

// Connect reaches all the servers at once and lists their tools. The context
// covers only that; the servers run until [Connection.Close], or our own death.
//
// The connection is never nil, and must be closed. It has whatever worked, while
// the error names each server or tool that did not.
func Connect(ctx context.Context, servers map[string]Server) (*Connection, error) {
	c := &Connection{}
	errs := make([]error, len(servers))
	var connecting sync.WaitGroup
	for i, name := range slices.Sorted(maps.Keys(servers)) {
		s := &session{name: name, server: servers[name]}
		c.sessions = append(c.sessions, s)
		connecting.Go(func() { errs[i] = s.open(ctx) })
	}
	connecting.Wait()
	return c, errors.Join(errs...)
}

// Select returns the named tools, for a set that should have only those. It
// fails, listing what there is, if one is not offered.
func (c *Connection) Select(names ...string) ([]tool.Tool, error) {
	byName := map[string]tool.Tool{}
	for _, t := range c.Tools() {
		byName[t.Name] = t
	}
	var tools []tool.Tool
	for _, name := range names {
		t, ok := byName[name]
		if !ok {
			return nil, fmt.Errorf("no MCP server offers %q; the tools are %q", name, slices.Sorted(maps.Keys(byName)))
		}
		tools = append(tools, t)
	}
	return tools, nil
}

// Tools returns the tools in a fixed order, each named mcp__SERVER__TOOL. A name
// that a model would refuse is made legal, and ends in a hash of the original.
func (c *Connection) Tools() []tool.Tool {
	var tools []tool.Tool
	for _, s := range c.sessions {
		tools = append(tools, s.tools...)
	}
	return tools
}

// Close ends the sessions, and returns once no process of any server is left.
func (c *Connection) Close() {
	var closing sync.WaitGroup
	for _, s := range c.sessions {
		closing.Go(s.close)
	}
	closing.Wait()
}

// A session is our side of the talk with one server.
type session struct {
	name   string
	server Server
	link   link
	client *sdk.ClientSession
	tools  []tool.Tool
}

// A link is the way to one server.
type link interface {
	transport() sdk.Transport
	// explain adds what the link knows about a failure.
	explain(error) error
	close()
}

// open connects and gathers the tools. If it can't list them, it closes the session. A tool
// that can't be used is left out, and named in the error.
func (s *session) open(ctx context.Context) error {
	limit := cmp.Or(s.server.StartTimeout, 30*time.Second)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it was not ready after %v", limit))
	defer cancel()
	offered, err := s.list(ctx)
	if err != nil {
		err = s.failure(ctx, err)
		s.close()
		return err
	}
	slices.SortStableFunc(offered, func(a, b *sdk.Tool) int { return cmp.Compare(a.Name, b.Name) })
	for _, remote := range slices.CompactFunc(offered, func(a, b *sdk.Tool) bool { return a.Name == b.Name }) {
		if t, toolErr := s.newTool(remote); toolErr != nil {
			err = errors.Join(err, fmt.Errorf("MCP server %q: its tool %q is left out: %w", s.name, remote.Name, toolErr))
		} else {
			s.tools = append(s.tools, t)
		}
	}
	return err
}

// list starts or reaches the server, and returns all that it offers.
func (s *session) list(ctx context.Context) (offered []*sdk.Tool, err error) {
	switch {
	case (s.server.Command == "") == (s.server.URL == ""):
		err = errors.New("it needs either a command or a url")
	case s.server.Command != "":
		s.link, err = startProgram(s.server)
	default:
		s.link, err = newEndpoint(s.server)
	}
	if err != nil {
		return nil, err
	}
	// With no capabilities, a server can ask nothing of us: no model calls, input or roots.
	client := sdk.NewClient(&sdk.Implementation{Name: "astralis", Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	if s.client, err = client.Connect(ctx, s.link.transport(), nil); err != nil {
		return nil, err
	}
	if offers := s.client.InitializeResult().Capabilities; offers != nil && offers.Tools == nil {
		return nil, nil
	}
	for remote, err := range s.client.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		offered = append(offered, remote)
		if len(offered) > maxTools {
			return nil, fmt.Errorf("it offers more than %d tools", maxTools)
		}
	}
	return offered, nil
}

// failure names the server, and prefers the context's cause to its symptoms.
func (s *session) failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if s.link != nil {
		err = s.link.explain(err)
	}
	return fmt.Errorf("MCP server %q: %w", s.name, err)
}

func (s *session) close() {
	if s.link != nil {
		s.link.close() // first, since the session waits for calls in flight
	}
	if s.client != nil {
		_ = s.client.Close() // a server that misses our goodbye loses nothing
	}
}
