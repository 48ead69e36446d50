package coder

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/tool"
)

// withDryRun returns a tool that changes files, and its rule, such that nobody is
// asked about a call that can only fail. The rule lets such a call through with no
// yes, so the tool only previews it, which fails in the same words.
func (c *Coder) withDryRun(t tool.Tool, paths tool.PathRule) (tool.Tool, tool.Rule) {
	// The calls of one agent come one at a time, each judged just before it runs.
	var previewOnly atomic.Bool
	rule := func(r tool.Request) tool.Decision {
		previewOnly.Store(c.canSpareQuestion(t, paths, r))
		if previewOnly.Load() {
			return tool.Allow()
		}
		return c.writeRule(r)
	}
	wrapped := t
	wrapped.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		if !previewOnly.Load() {
			return t.Run(ctx, call)
		}
		if _, err := t.Preview(ctx, call); err != nil {
			return tool.Result{}, err
		}
		return tool.Result{}, errors.New("the file changed just now, so nothing was written; try again")
	}
	return wrapped, tool.All(paths, tool.RuleFunc(rule))
}

// canSpareQuestion reports whether a call would be asked about, and then fail. Its
// error may quote the file, so this is false unless the file can be read unasked.
func (c *Coder) canSpareQuestion(t tool.Tool, paths tool.PathRule, r tool.Request) bool {
	p := c.Permissions()
	if p.Write != mode.AskFirst || p.Read != mode.Allow {
		return false
	}
	alone, err := tool.NewSet(tool.Policy{t.Name: paths}, t)
	if err != nil {
		return false
	}
	call, err := alone.Admit(t.Name, r.Args)
	if err != nil || call.Question != "" {
		return false
	}
	_, err = call.Tool.Preview(redact.NewContext(context.Background(), c.secrets.Set), tool.Call{Args: call.Args})
	return err != nil
}
