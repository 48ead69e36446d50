package transcript

import (
	"slices"

	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// This file shows each sub-agent as one row. Its calls are printed only when results are expanded.

// delegated takes an item that is about a sub-agent, and reports whether that is all there is to show of it.
func (t *Transcript) delegated(e *journal.Event, item feed.Item) bool {
	if sub, _ := t.subs.Add(e, item); sub == nil {
		ended, ok := item.(feed.ToolEnded)
		return ok && t.endSubAgent(t.subs.Close(ended), ended.Call)
	}
	switch item := item.(type) {
	case feed.ToolRefused, feed.ModelFailed, feed.Caveat, feed.Other:
		return false
	case feed.ToolEnded:
		if t.Expanded {
			return false
		}
		c := newCall(item.Call)
		c.result = item.Call.Result()
		t.calls = append(t.calls, c)
	}
	return true
}

// endSubAgent prints the call of a sub-agent with how much that did, unless it is nil.
func (t *Transcript) endSubAgent(sub *feed.SubAgent, from *feed.ToolCall) (printed bool) {
	if sub == nil || from.Failed() || t.Expanded {
		return false
	}
	c := newCall(from)
	c.result = from.Result()
	t.calls = append(t.calls, c)
	t.Item(t.subAgentRow(t.Good.Render("●"), sub, t.Muted.Render(sub.Work())))
	return true
}

func (t *Transcript) subAgentRow(mark string, sub *feed.SubAgent, state string) string {
	return t.summary(mark, call{Description: tool.Description{Verb: "Agent", Subject: sub.Title}}, state)
}

// subAgentRows returns the live row of each sub-agent.
func (t *Transcript) subAgentRows() (rows []string) {
	for _, sub := range t.subs.Open {
		mark, state := t.Accent.Render("○"), sub.Work()
		switch {
		case sub.Failed:
			mark = t.Bad.Render("✗")
		case sub.Ended:
			mark = t.Good.Render("●")
		case sub.Latest == nil:
			state = "starting"
		default:
			latest := sub.Latest.Tool()
			state += " · " + theme.OneLine(clip.Line(latest.Verb+" "+latest.Subject, t.Width/3))
		}
		rows = append(rows, t.subAgentRow(mark, sub, t.Muted.Render(state)))
	}
	if rows == nil {
		return nil
	}
	return append([]string{""}, rows...)
}

// ownCalls returns the open calls that no sub-agent's row stands for.
func (t *Transcript) ownCalls() []*feed.ToolCall {
	return slices.DeleteFunc(t.feed.ToolCalls(), func(c *feed.ToolCall) bool {
		return len(t.subs.Open) > 0 && (t.subs.Of(c.Begin.StepID) != nil || c.Tool().Kind == tool.KindAgent)
	})
}

// finishSubAgents prints those whose result the run has stopped short of.
func (t *Transcript) finishSubAgents() {
	for _, sub := range t.subs.Open {
		state := "interrupted"
		if sub.Calls > 0 {
			state += " after " + sub.Work()
		}
		t.Item(t.subAgentRow(t.Warn.Render("!"), sub, t.Warn.Render(state)))
	}
	t.subs = feed.SubAgents{}
}

// asker returns a row that names the sub-agent whose question it is, if it is one's.
func (t *Transcript) asker(q journal.Question) []string {
	if sub := t.subs.Of(q.StepID); sub != nil {
		return []string{t.subAgentRow(t.Accent.Render("○"), sub, t.Muted.Render("asks"))}
	}
	return nil
}
