package config

import (
	"fmt"
	"slices"
)

// Hooks are shell commands that the coding agent runs at three points of its work. Each
// is a command, or "PATTERN: COMMAND" for only some tools or files.
type Hooks struct {
	BeforeTool []string `json:"beforeTool,omitempty" jsonschema:"minLength=1" jsonschema_description:"Commands to run before a tool call. One that fails refuses the call. 'bash: COMMAND' is for that tool alone."`
	AfterEdit  []string `json:"afterEdit,omitempty" jsonschema:"minLength=1" jsonschema_description:"Commands to run after the model changes a file, which is $ASTRALIS_FILE. The model reads their output. '*.go: COMMAND' is for such files alone."`
	EndOfTurn  []string `json:"endOfTurn,omitempty" jsonschema:"minLength=1" jsonschema_description:"Commands to run after the final reply of a task, or of a turn in chat. '*.go: COMMAND' runs only if such a file has changed."`
}

// With returns these hooks, and then those of more that are not among them.
func (h Hooks) With(more Hooks) Hooks {
	return Hooks{
		BeforeTool: slices.Concat(h.BeforeTool, without(more.BeforeTool, h.BeforeTool)),
		AfterEdit:  slices.Concat(h.AfterEdit, without(more.AfterEdit, h.AfterEdit)),
		EndOfTurn:  slices.Concat(h.EndOfTurn, without(more.EndOfTurn, h.EndOfTurn)),
	}
}

func without(list, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(unwanted, item) })
}

// withholdHooks makes grants of the hooks that the project adds to the user's own. Trust pins
// their text and no script that they name: they run in the sandbox, where the model can run any.
func (p *Project) withholdHooks(own Hooks) {
	grant := func(key, when string, all, own []string) {
		if added := without(all, own); len(added) > 0 {
			p.grant("hooks."+key, fmt.Sprintf("runs %q %s, with the rights of the model's commands", added, when), added)
		}
	}
	all := p.Trusted.Hooks
	grant("beforeTool", "before a tool call", all.BeforeTool, own.BeforeTool)
	grant("afterEdit", "after an edit", all.AfterEdit, own.AfterEdit)
	grant("endOfTurn", "at the end of each turn", all.EndOfTurn, own.EndOfTurn)
}
