package coder

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
	"github.com/astralis-go/astralis/tool/mcp"
)

// This file offers the MCP servers' tools to the model. They are all in a catalog, which
// follows the servers. If they are few, and there in time, each request defines them too.

// serverToolPrefix begins the name of each tool of a server.
const serverToolPrefix = "mcp__"

// How long after the servers' start a first request waits for them.
const (
	taskPatience = 2 * time.Second
	chatPatience = 500 * time.Millisecond
)

// Requests define the servers' tools only if those are within all of these limits.
const (
	maxDefinedTools = 40
	maxDefinedBytes = 24 << 10
	// tokensPerDefinedByte is the window's tokens for each byte. That gives them about 6% of it.
	tokensPerDefinedByte = 5
	// usualWindow is assumed of a model whose window is not known.
	usualWindow = 65536
)

func isServerTool(name string) bool { return strings.HasPrefix(name, serverToolPrefix) }

// addServers gives a brief the servers' tools. The conversation is that of a chat, or nil.
// One that is under way keeps the definitions that it has, since a change to them would
// void the provider's cache, and the model's earlier reasoning with it.
func (c *Coder) addServers(ctx context.Context, brief *Brief, opts astralis.Options, conversation *astralis.Conversation) {
	mayCall := c.extraPermission() != mode.Deny || slices.ContainsFunc(c.opts.Settings.AllowTools, isServerTool)
	if len(c.servers.entries) == 0 || !mayCall {
		return
	}
	var defined []model.Tool
	switch {
	case conversation == nil:
		defined = c.readyServerTools(ctx, taskPatience)
	case slices.ContainsFunc(conversation.Tools(), func(t model.Tool) bool { return t.Name == tool.LoadTools }):
		defined = conversation.Tools()
	default:
		defined = c.readyServerTools(ctx, chatPatience)
	}
	defined = slices.DeleteFunc(defined, func(t model.Tool) bool { return !isServerTool(t.Name) || !c.offers(t.Name) })
	brief.OnDemand = true
	if fitWindow(defined, c.window(ctx, opts)) {
		brief.ServerTools = defined
	}
}

// readyServerTools returns the definitions of the servers that are ready within the given time of their start.
func (c *Coder) readyServerTools(ctx context.Context, patience time.Duration) (definitions []model.Tool) {
	ctx, cancel := context.WithDeadline(ctx, c.servers.started.Add(patience))
	defer cancel()
	c.AwaitServers(ctx)
	for _, t := range c.serverTools() {
		definitions = append(definitions, definitionOf(t))
	}
	return definitions
}

func (c *Coder) serverTools() (tools []tool.Tool) {
	for _, state := range c.Servers() {
		tools = append(tools, state.Tools...)
	}
	return tools
}

// fitWindow reports whether definitions are few enough for each request to a model with a window of so many tokens.
func fitWindow(definitions []model.Tool, tokens int) bool {
	size := 0
	for _, d := range definitions {
		size += len(d.Name) + len(d.Description) + len(d.Parameters)
	}
	return len(definitions) <= maxDefinedTools && size <= min(maxDefinedBytes, tokens/tokensPerDefinedByte)
}

// withServers adds the servers' tools to a set, if the brief has them. Groups is nil for a replay.
func (b Brief) withServers(set *tool.Set, groups func() []tool.Group) (*tool.Set, error) {
	if !b.OnDemand {
		return set, nil
	}
	return tool.Join(set, tool.OnDemand(tool.Catalog{Groups: groups, Defined: b.ServerTools}))
}

// serverGroups returns a function that gives each server's tools as they are by then,
// wrapped by equip and behind the agent's policy.
func (c *Coder) serverGroups(equip func(tool.Tool) tool.Tool) func() []tool.Group {
	var mu sync.Mutex
	var groups []tool.Group
	var madeUntil <-chan struct{}
	var madeFor mode.Permission // which changes when a plan is accepted
	return func() []tool.Group {
		mu.Lock()
		defer mu.Unlock()
		permission := c.extraPermission()
		if states, changed := c.servers.current(); changed != madeUntil || permission != madeFor {
			madeUntil = changed
			madeFor = permission
			groups = nil
			for _, state := range states {
				groups = append(groups, c.groupOf(state, equip))
			}
		}
		return groups
	}
}

func (c *Coder) groupOf(state mcp.Status, equip func(tool.Tool) tool.Tool) tool.Group {
	group := tool.Group{Name: state.Name, Prefix: mcp.ToolPrefix(state.Name)}
	policy := tool.Policy{}
	var tools []tool.Tool
	for _, t := range state.Tools {
		if c.offers(t.Name) {
			policy[t.Name] = tool.RuleFunc(c.extraRule)
			tools = append(tools, equip(c.followingChanges(t)))
		}
	}
	var err error
	group.Tools, err = tool.NewSet(policy, tools...)
	switch {
	case err != nil:
		group.Problem = err.Error()
	case len(tools) > 0: // a server that is coming back keeps its tools, and their calls wait for it
		group.Instructions = c.Redact(state.Instructions) // before a listing cuts a secret in two
	case state.State == mcp.Starting:
		group.Wait = func(ctx context.Context) { c.AwaitServers(ctx, state.Name) }
	case state.State == mcp.NeedsLogin:
		group.Problem = fmt.Sprintf("the user has to run `astralis mcp login %s`", state.Name)
	case state.State == mcp.Failed:
		group.Problem = c.Redact(fmt.Sprint(state.Err))
	}
	return group
}

// followingChanges returns a server's tool, after whose call the next request has any tools that it added.
func (c *Coder) followingChanges(t tool.Tool) tool.Tool {
	wrapped := t
	wrapped.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		defer c.refreshServers()
		return t.Run(ctx, call)
	}
	return wrapped
}
