package coder

import (
	"context"
	"errors"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// builtins returns the agent's own tools, with those given in place of their namesakes.
// Unless it is replaced, bash is there for its definition alone.
func builtins(given ...tool.Tool) []tool.Tool {
	bash := tool.AgentBash("", nil, tool.AgentBashOptions{})
	tools := []tool.Tool{tool.Read(), tool.Ls(), tool.Find(), tool.Grep(), tool.Edit(), tool.Write(), bash, astralis.RecallTool()}
	for _, t := range given {
		tools[indexOf(tools, t.Name)] = t
	}
	return tools
}

func indexOf(tools []tool.Tool, name string) int {
	return slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })
}

// offeredBuiltins returns those of the agent's own tools that the brief offers.
func (b Brief) offeredBuiltins(given ...tool.Tool) []tool.Tool {
	return slices.DeleteFunc(builtins(given...), func(t tool.Tool) bool { return !b.offers(t.Name) })
}

// ToolNames lists the built-in tools.
func ToolNames() (names []string) {
	for _, t := range builtins() {
		names = append(names, t.Name)
	}
	return names
}

// Equip replaces the options Extra, Only and Reasoning, between two turns.
func (c *Coder) Equip(extra []tool.Tool, only []string, reasoning model.Reasoning) {
	c.opts.Extra = extra
	c.opts.Only = only
	c.opts.Reasoning = reasoning
}

// extras returns the tools that are not built in.
func (c *Coder) extras() []tool.Tool { return slices.Concat(c.servers.Tools(), c.opts.Extra) }

// offers reports whether the model is to be told of the named tool.
func (c *Coder) offers(name string) bool {
	return (c.opts.Only == nil || slices.Contains(c.opts.Only, name)) && !c.forbids(name)
}

// asDefined returns a tool for each definition, which runs the one of that name
// if there still is one. A run then makes the same requests whatever servers are up.
func asDefined(definitions []model.Tool, available []tool.Tool) (tools []tool.Tool) {
	for _, d := range definitions {
		t := tool.Tool{Name: d.Name, Run: func(context.Context, tool.Call) (tool.Result, error) {
			return tool.Result{}, errors.New("this tool is no longer available")
		}}
		if i := indexOf(available, d.Name); i >= 0 {
			t = available[i]
		}
		t.Description = d.Description
		t.Parameters = d.Parameters
		tools = append(tools, t)
	}
	return tools
}

// toolSet returns the tools of a brief, behind the agent's policy.
func (c *Coder) toolSet(brief Brief, recorder *changeRecorder, shown *shown) (*tool.Set, error) {
	extras := asDefined(brief.Tools, c.extras())
	policy, edit, write := c.policy(extras, &shown.files)
	bash := tool.AgentBash(c.workspace, c.box, tool.AgentBashOptions{
		BashOptions: tool.BashOptions{Timeout: c.opts.ShellTimeout},
		Outside:     c.hasNoSandbox,
		Locks:       recorder.locks,
	})
	tools := append(brief.offeredBuiltins(edit, write, bash), extras...)
	for i, t := range tools {
		if c.mayWrite(t) {
			t = recorder.recording(t)
		}
		tools[i] = c.hidingSecrets(c.withInstructions(t, shown))
	}
	return tool.NewSet(policy, tools...)
}

// mayWrite reports whether undo must know what the tool's calls change. An MCP
// server's own claim that its tool is read-only is not relied on. Recall changes no
// file, but is not ReadOnly since it can't run beside other calls.
func (c *Coder) mayWrite(t tool.Tool) bool {
	if indexOf(c.servers.Tools(), t.Name) >= 0 {
		return true
	}
	return !t.ReadOnly && tool.KindOf(t.Name) != tool.KindRecall
}
