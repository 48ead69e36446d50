package coder

import (
	"context"
	"errors"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/seen"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// builtins returns the agent's own tools, with those given in place of their namesakes.
func builtins(given ...tool.Tool) []tool.Tool {
	tools := []tool.Tool{tool.Read(), tool.Ls(), tool.Find(), tool.Grep(), tool.Edit(), tool.Write(), idleBash(), astralis.RecallTool()}
	for _, t := range given {
		tools[slices.IndexFunc(tools, func(plain tool.Tool) bool { return plain.Name == t.Name })] = t
	}
	return tools
}

// offeredBuiltins returns those of the agent's own tools that the brief offers.
func (b Brief) offeredBuiltins(given ...tool.Tool) []tool.Tool {
	return slices.DeleteFunc(builtins(given...), func(t tool.Tool) bool { return !b.offers(t.Name) })
}

// idleBash returns the shell tool for its definition alone. It is never run.
func idleBash() tool.Tool { return tool.AgentBash("", nil, tool.AgentBashOptions{}) }

// ToolNames lists the built-in tools.
func ToolNames() (names []string) {
	for _, t := range builtins() {
		names = append(names, t.Name)
	}
	return names
}

// Equip replaces the options Extra, Only and Reasoning, between two turns.
func (c *Coder) Equip(extra []tool.Tool, only []string, reasoning model.Reasoning) {
	c.opts.Extra, c.opts.Only, c.opts.Reasoning = extra, only, reasoning
}

func (c *Coder) extras() []tool.Tool { return slices.Concat(c.servers.Tools(), c.opts.Extra) }

// offers reports whether the model is to be told of the named tool.
func (c *Coder) offers(name string) bool {
	return (c.opts.Only == nil || slices.Contains(c.opts.Only, name)) && !c.forbids(name)
}

// definitionsOf returns what a model is told of the tools.
func definitionsOf(tools []tool.Tool) (definitions []model.Tool) {
	for _, t := range tools {
		definitions = append(definitions, model.Tool{Name: t.Name, Description: t.Description, Parameters: t.Parameters})
	}
	return definitions
}

// asDefined returns a tool for each definition, which runs the one of that name
// if there still is one. A run then makes the same requests whatever servers are up.
func asDefined(definitions []model.Tool, available []tool.Tool) (tools []tool.Tool) {
	for _, d := range definitions {
		t := tool.Tool{Name: d.Name, Run: func(context.Context, tool.Call) (tool.Result, error) {
			return tool.Result{}, errors.New("this tool is no longer available")
		}}
		if i := slices.IndexFunc(available, func(t tool.Tool) bool { return t.Name == d.Name }); i >= 0 {
			t = available[i]
		}
		t.Description, t.Parameters = d.Description, d.Parameters
		tools = append(tools, t)
	}
	return tools
}

// toolSet puts the tools of a brief behind the mode, and under watch.
func (c *Coder) toolSet(brief Brief, e *evidence, notes *nestedInstructions, files *seen.Files) (*tool.Set, error) {
	policy, edit, write := c.fileTools(files)
	policy["bash"] = tool.RuleFunc(c.shellRule)
	policy["recall"] = tool.Unrestricted{}
	tools := brief.offeredBuiltins(edit, write, c.bash(e))
	for _, t := range asDefined(brief.Tools, c.extras()) {
		if policy[t.Name] == nil {
			policy[t.Name] = tool.RuleFunc(c.extraRule)
		}
		tools = append(tools, t)
	}
	for i, t := range tools {
		tools[i] = c.watched(t, e, notes)
	}
	return tool.NewSet(policy, tools...)
}
