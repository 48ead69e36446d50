// Package mcp turns the tools of Model Context Protocol servers into
// [tool.Tool] values. Servers run outside the sandbox, with the user's rights.
//
// [Connect] is all that a workflow needs. [Start] is for a program that can't
// wait, or that has a person to answer the servers' questions. [Login] signs in
// to a server that uses OAuth.
//
// Text from a server is passed on as it came, so clean it before a terminal gets it.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/astralis-go/astralis/tool"
)

// Options tune [Start].
type Options struct {
	// Changed is told when a server's state, tools or prompts may have changed. It is called
	// from other goroutines, one call at a time for each server, and must not block or close the connection.
	Changed func(Status)
	// Elicit answers a server's question. It is called by the goroutine, and with the
	// context, of the call that the question belongs to. An error ends that call, and is
	// wrapped in the call's own. Without Elicit, servers are told that we take no questions.
	Elicit func(ctx context.Context, q Question) (Answer, error)
}

// A State says whether a server can be used.
type State string

// The states.
const (
	Starting   State = "starting" // for the first time, or again
	Ready      State = "ready"
	Failed     State = "failed"
	NeedsLogin State = "needs login"
)

// A Status describes one server at one moment. Its slices must not be changed.
type Status struct {
	Name  string
	State State
	// Err says why the server is not ready or, if it is, what was left out.
	Err error
	// Instructions are the server's advice to a model on how to use it.
	Instructions string
	// Tools and Prompts are those last listed. A server that has died keeps
	// them, and a call starts it again.
	Tools   []tool.Tool
	Prompts []Prompt
}

// A Connection holds sessions with some servers, and starts again any that dies.
// It is safe for concurrent use. The zero value has no servers.
type Connection struct {
	keepers []*keeper
	stop    context.CancelFunc
	running sync.WaitGroup
	tokens  usedTokens
}

// Connect reaches all the servers at once and lists their tools. The context
// covers only the wait; the servers run until [Connection.Close], or our own death.
//
// The connection is never nil, and must be closed. It has whatever worked, while
// the error names each server or tool that did not.
func Connect(ctx context.Context, servers map[string]Server) (*Connection, error) {
	c := Start(servers, Options{})
	return c, c.Wait(ctx)
}

// Start is [Connect] without the wait. The connection must be closed.
func Start(servers map[string]Server, opts Options) *Connection {
	ctx, stop := context.WithCancel(context.Background())
	c := &Connection{stop: stop}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		k := newKeeper(ctx, name, servers[name], opts, &c.tokens)
		c.keepers = append(c.keepers, k)
		c.running.Go(k.run)
	}
	return c
}

// Wait returns once each server's first start, or its last [Connection.Restart], has worked
// or failed. The error joins those of their statuses. If ctx ends first, they go on starting.
func (c *Connection) Wait(ctx context.Context) error {
	var errs []error
	for _, k := range c.keepers {
		errs = append(errs, k.wait(ctx))
	}
	return errors.Join(errs...)
}

// Servers returns the status of each server, in order of name.
func (c *Connection) Servers() []Status {
	var all []Status
	for _, k := range c.keepers {
		all = append(all, k.currentStatus())
	}
	return all
}

// Restart ends the session with a server, if there is one, and starts another in
// the background. It does nothing if no server has that name.
func (c *Connection) Restart(name string) {
	if k := c.keeper(name); k != nil {
		k.restart()
	}
}

func (c *Connection) keeper(name string) *keeper {
	for _, k := range c.keepers {
		if k.name == name {
			return k
		}
	}
	return nil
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

// Tools returns the current tools in a fixed order, each named mcp__SERVER__TOOL. A name
// that a model would refuse is made legal, and ends in a hash of the original.
// A server that has resources also gets the tools list_resources and read_resource.
func (c *Connection) Tools() []tool.Tool {
	var tools []tool.Tool
	for _, status := range c.Servers() {
		tools = append(tools, status.Tools...)
	}
	return tools
}

// Secrets returns the OAuth tokens that are saved for any server, and those that
// this connection used before.
func (c *Connection) Secrets() []string {
	for _, saved := range savedGrants() {
		c.tokens.add(saved)
	}
	return c.tokens.all()
}

// Close ends the sessions, and returns once no process of any server is left.
func (c *Connection) Close() {
	if c.stop != nil {
		c.stop()
	}
	c.running.Wait()
}
