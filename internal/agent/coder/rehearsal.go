package coder

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/tool"
)

// rehearsed returns a tool that changes files, with its rule, such that nobody is asked
// about a call that can only fail. That call has had no yes, so it is not run but
// previewed, which fails in the same words.
func (c *Coder) rehearsed(t tool.Tool, paths tool.PathRule) (tool.Tool, tool.Rule) {
	var unasked atomic.Bool // of the call in hand: they come one at a time, each judged just before it runs
	rule := func(r tool.Request) tool.Decision {
		spare := c.rehearses() && c.wouldFail(t, paths, r)
		unasked.Store(spare)
		if spare {
			return tool.Allow()
		}
		return c.writeRule(r)
	}
	wrapped := t
	wrapped.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		if !unasked.Load() {
			return t.Run(ctx, call)
		}
		_, err := t.Preview(ctx, call)
		return tool.Result{}, cmp.Or(err, errors.New("the file changed just now, so nothing was written; try again"))
	}
	return wrapped, tool.All(paths, tool.RuleFunc(rule))
}

// rehearses is false unless reads are free, since an error may quote the file.
func (c *Coder) rehearses() bool {
	p := c.Permissions()
	return p.Write == mode.AskFirst && p.Read == mode.Allow && !c.answering.Load()
}

// wouldFail is false for a file that asks first in any mode.
func (c *Coder) wouldFail(t tool.Tool, paths tool.PathRule, r tool.Request) bool {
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
