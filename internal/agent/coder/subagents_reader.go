package coder

import (
	"context"
	"sync"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/tool"
)

// A reader is a sub-agent that only reads. It has no tool that edits, and its commands run
// in the sandbox with the user's folders read-only, whatever the mode.
type reader struct {
	coder *Coder
	// commands lets those of all readers run one at a time, since the sandbox's proxy
	// could not tell which of two wants a host.
	commands *sync.Mutex
}

// readerTools returns the agent's own tools that a reader can have.
func (c *Coder) readerTools() []string {
	tools := []string{"read", "ls", "find", "grep", "fetch", "recall"}
	if !c.hasNoSandbox() {
		tools = append(tools, "bash")
	}
	return tools
}

// confine changes the tools and the policy of a reader's parent into its own. The
// parent's rules still hold. A nil reader changes nothing.
func (r *reader) confine(policy tool.Policy, tools []tool.Tool) {
	i := indexOf(tools, "bash")
	if r == nil || i < 0 {
		return
	}
	policy["bash"] = tool.All(tool.RuleFunc(r.commandRule), policy["bash"])
	run := tools[i].Run
	tools[i].Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		r.commands.Lock()
		defer r.commands.Unlock()
		return run(context.WithValue(ctx, inspecting{}, true), call)
	}
}

// commandRule refuses a command that wants more than to read, before anyone is asked about it.
func (r *reader) commandRule(request tool.Request) tool.Decision {
	c := r.coder
	var args tool.BashArgs
	_ = jsonx.Unmarshal(request.Args, &args) // shellRule refuses what can't be read
	switch {
	case c.hasNoSandbox():
		return tool.Refuse("you only read, and with no sandbox a command could write; use the file tools")
	case args.LeaveSandbox != "", len(args.Unlock) > 0, plainlyWritesGit(args.Command, c.workspace):
		return tool.Refuse("you only read, so you can't leave the sandbox, unlock anything or write to git; say what is left to do")
	}
	return tool.Allow()
}
