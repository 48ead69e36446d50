package coder

import (
	"path/filepath"

	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// Remedy returns the flags under which the call in question would have been made
// unasked, or nil if there are none.
func (c *Coder) Remedy(q journal.Question) []string {
	switch kind := tool.KindOf(q.Tool); {
	case q.Topic == gitTopic:
		return c.gitRemedy(q)
	case HostsAsked(q) != nil:
		return hostFlags(HostsAsked(q))
	case kind == tool.KindOther, c.SandboxedCommand(q) != "":
		return []string{"--mode", string(mode.Sandboxed)}
	case kind != tool.KindExecute:
		return c.fileRemedy(q)
	case c.Permissions().Unbound:
		return []string{"--shell-policy", string(mode.Allow)}
	}
	return []string{"--mode", string(mode.Unbound)}
}

// fileRemedy returns the flags under which the file tool in question would have
// run unasked, or nil if there are none to advise.
func (c *Coder) fileRemedy(q journal.Question) (flags []string) {
	var path string
	anywhere := c.pathRule(func(string) tool.Decision { return tool.Allow() }, nil)
	notePath := tool.RuleFunc(func(r tool.Request) tool.Decision {
		path = r.Path
		return tool.Allow()
	})
	policy := tool.Policy{q.Tool: tool.All(anywhere, notePath)}
	if policy.Check(q.Tool, q.Args) != nil {
		return nil // it may hold secrets
	}
	if tool.KindOf(q.Tool) == tool.KindEdit {
		if c.Permissions().Write == mode.AskFirst {
			flags = append(flags, "--write-policy", string(mode.Allow))
		}
		return flags
	}
	if c.Permissions().Read == mode.AskFirst {
		flags = append(flags, "--read-policy", string(mode.Allow))
	}
	if filepath.IsAbs(path) && !fileBoundsOf(c).readsUnasked(path) {
		folder, ok := folderToAdd(path)
		if !ok {
			return nil
		}
		flags = append(flags, "--add-dir", folder)
	}
	return flags
}
