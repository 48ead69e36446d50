package coder

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/dirs"
	"github.com/astralis-go/astralis/internal/jsonx"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// builtins returns the seven tools. Their definitions are the same in every mode,
// so that a change of mode costs no prompt cache, and a run resumes under any.
func builtins(bash tool.Tool) []tool.Tool {
	return []tool.Tool{tool.Read(), tool.Ls(), tool.Find(), tool.Grep(), tool.Edit(), tool.Write(), bash}
}

// ToolNames lists the built-in tools.
func ToolNames() (names []string) {
	for _, t := range builtins(tool.AgentBash("", nil, tool.AgentBashOptions{})) {
		names = append(names, t.Name)
	}
	return names
}

// Equip replaces the options Extra, Only and Reasoning, between two turns.
func (c *Coder) Equip(extra []tool.Tool, only []string, reasoning model.Reasoning) {
	c.opts.Extra, c.opts.Only, c.opts.Reasoning = extra, only, reasoning
}

func (c *Coder) extras() []tool.Tool { return slices.Concat(c.servers.Tools(), c.opts.Extra) }

func (c *Coder) offers(name string) bool {
	return c.opts.Only == nil || slices.Contains(c.opts.Only, name)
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

// toolSet puts the tools behind the mode, and under watch.
func (c *Coder) toolSet(extra []model.Tool, e *evidence, notes *nestedInstructions) (*tool.Set, error) {
	own := c.globsFor(dirs.Own()...)
	reads := tool.All(tool.PathRule{Root: c.workspace, Allow: []string{"**"}, Deny: own, AskFirst: tool.IsSecret}, tool.RuleFunc(c.readRule))
	writes := tool.All(tool.PathRule{Root: c.workspace, Allow: []string{"**"}, Deny: slices.Concat(own, c.globsFor(c.journals...)), AskFirst: tool.IsSecret}, tool.RuleFunc(c.writeRule))
	policy := tool.Policy{"read": reads, "ls": reads, "find": reads, "grep": reads, "edit": writes, "write": writes, "bash": tool.RuleFunc(c.shellRule)}
	for _, t := range extra {
		if policy[t.Name] == nil {
			policy[t.Name] = tool.RuleFunc(c.extraRule)
		}
	}
	bash := tool.AgentBash(c.workspace, c.box, tool.AgentBashOptions{
		BashOptions: tool.BashOptions{Timeout: c.opts.ShellTimeout},
		Outside:     func() bool { return c.Permissions().Unbound || c.sandboxProblem() != nil },
	})
	var tools []tool.Tool
	for _, t := range slices.Concat(builtins(bash), asDefined(extra, c.extras())) {
		if c.offers(t.Name) {
			tools = append(tools, c.watched(t, e, notes))
		}
	}
	return tool.NewSet(policy, tools...)
}

// globsFor returns a glob for each of the real paths that lies in the workspace,
// as our own folders do when that is the home folder.
func (c *Coder) globsFor(paths ...string) (globs []string) {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
	for _, path := range paths {
		if path == c.workspace {
			globs = append(globs, "**")
		} else if rel, err := filepath.Rel(c.workspace, path); err == nil && filepath.IsLocal(rel) {
			globs = append(globs, literal.Replace(rel))
		}
	}
	return globs
}

// watched adds what goes with each call: a record of what it changes, the
// secrets that it may have met, and the instructions for where it has been.
func (c *Coder) watched(t tool.Tool, e *evidence, notes *nestedInstructions) tool.Tool {
	run := t.Run
	isFileTool := slices.Contains([]string{"read", "ls", "find", "grep", "edit", "write"}, t.Name)
	t.Run = func(ctx context.Context, call tool.Call) (result tool.Result, err error) {
		var files []string
		if isFileTool {
			var args struct {
				Path string `json:"path"`
			}
			_ = jsonx.Unmarshal(call.Args, &args) // they have been checked
			if !filepath.IsAbs(args.Path) {
				args.Path = filepath.Join(c.workspace, args.Path)
			}
			files = []string{args.Path}
		}
		if err := c.secrets.Wait(ctx); err != nil {
			return result, err
		}
		for _, file := range files {
			c.secrets.Read(file)
		}
		call.Secrets = c.secrets.Values()
		if t.Repeatable {
			result, err = run(ctx, call)
		} else {
			result, err = e.around(ctx, files, func() (tool.Result, error) { return run(ctx, call) })
		}
		for _, file := range files {
			if err == nil {
				result.Notice = notes.about(file)
			}
		}
		return result, err
	}
	return t
}
