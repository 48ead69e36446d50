package coder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// builtins returns the agent's own tools, given those that depend on the workspace.
func builtins(edit, write, bash, job, fetch tool.Tool) []tool.Tool {
	return []tool.Tool{tool.Read(), tool.Ls(), tool.Find(), tool.Grep(), edit, write, bash, job, astralis.RecallTool(), fetch, tool.Todo()}
}

// idleBuiltins returns the agent's own tools, for their definitions alone.
func idleBuiltins() []tool.Tool {
	return builtins(tool.Edit(), tool.Write(), tool.AgentBash("", nil, tool.AgentBashOptions{}), tool.NewJobs(nil).Tool(), tool.Fetch(nil))
}

func indexOf(tools []tool.Tool, name string) int {
	return slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })
}

// ToolNames lists the built-in tools.
func ToolNames() (names []string) {
	for _, t := range idleBuiltins() {
		names = append(names, t.Name)
	}
	return append(names, agentTool)
}

// warnOfUnknownTools tells the user of each name that is no tool's. Where says what has
// them. Those of MCP servers pass, since a server's tools can come at any time.
func (c *Coder) warnOfUnknownTools(where string, names []string) {
	known := ToolNames()
	for _, t := range c.opts.Extra {
		known = append(known, strings.ToLower(t.Name))
	}
	for _, name := range names {
		if !slices.Contains(known, name) && !isServerTool(name) {
			c.warnOnce(fmt.Sprintf("%s names the tool %q, and there is none; the tools are %s", where, name, strings.Join(known, ", ")))
		}
	}
}

// Equip replaces the options Extra, Only and Reasoning, between two turns.
func (c *Coder) Equip(extra []tool.Tool, only []string, reasoning model.Reasoning) {
	c.opts.Extra = extra
	c.opts.Only = only
	c.opts.Reasoning = reasoning
}

func definitionOf(t tool.Tool) model.Tool {
	return model.Tool{Name: t.Name, Description: t.Description, Parameters: t.Parameters}
}

// extras returns the tools that a brief's Tools define. Before servers' tools could be
// loaded on demand those were among them, and such a task waits for its servers.
func (c *Coder) extras(ctx context.Context, brief Brief) []tool.Tool {
	available := c.opts.Extra
	if slices.ContainsFunc(brief.Tools, func(t model.Tool) bool { return isServerTool(t.Name) }) {
		c.AwaitServers(ctx)
		available = slices.Concat(c.serverTools(), available)
	}
	return asDefined(brief.Tools, available)
}

// offers reports whether the model is to be told of the named tool.
func (c *Coder) offers(name string) bool {
	if name == jobTool {
		return c.offers("bash")
	}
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
func (c *Coder) toolSet(ctx context.Context, brief Brief, recorder *changeRecorder, shown *shown) (*tool.Set, error) {
	extras := c.extras(ctx, brief)
	policy, edit, write := c.policy(extras, &shown.files)
	job := c.jobs.Tool()
	var jobs *tool.Jobs // a task that began with no tool for them can have none
	if !brief.omits(job) {
		jobs = c.jobs.Jobs
		policy[jobTool] = tool.Unrestricted{}
	}
	tools := append(slices.DeleteFunc(builtins(edit, write, c.bash(recorder, jobs), job, c.network.fetch()), brief.omits), extras...)
	equip := func(t tool.Tool) tool.Tool {
		if isServerTool(t.Name) {
			t = notingQuestions(t)
		}
		if t.Name == "bash" || t.Name == jobTool {
			t = c.network.serving(t)
		}
		if c.mayWrite(t) {
			t = c.unlessInspecting(recorder.amongJobs(t), t)
		}
		return recorder.hooked(recorder.goingFirst(c.hidingSecrets(c.withInstructions(t, shown))))
	}
	for i, t := range tools {
		tools[i] = equip(t)
	}
	tools = append(tools, planningTools(brief, policy)...)
	brief.reader.confine(policy, tools)
	set, err := tool.NewSet(policy, tools...)
	if err != nil {
		return nil, err
	}
	return brief.withServers(set, c.serverGroups(equip))
}

// mayWrite reports whether undo must know what the tool's calls change. An MCP
// server's own claim that its tool is read-only is not relied on. Recall, job and fetch
// change no file, but are not ReadOnly since they can't run beside other calls.
func (c *Coder) mayWrite(t tool.Tool) bool {
	harmless := t.ReadOnly || tool.KindOf(t.Name) == tool.KindRecall || t.BuiltIn() && (t.Name == jobTool || t.Name == fetchTool)
	return isServerTool(t.Name) || !harmless
}
