package feed

import (
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// A SubAgent is an agent step under a call of the tool "agent".
type SubAgent struct {
	// ID is that of the call's step, which holds all of the sub-agent's.
	ID    string
	Title string
	// Calls counts its tool calls, and Latest is the last of them, or nil.
	Calls  int
	Latest *ToolCall
	// Ended is true once its step has an outcome. Its parent records that only after
	// those of the calls before it.
	Ended, Failed bool
}

// Work says how much it has done, as in "2 tool calls".
func (a *SubAgent) Work() string {
	if a.Calls == 1 {
		return "1 tool call"
	}
	return fmt.Sprint(a.Calls, " tool calls")
}

// SubAgents follows those of a run, for a view that shows them apart from their parent.
// The zero value is ready.
type SubAgents struct {
	// Open are those whose result the parent has yet to record, in the order of its calls.
	Open []*SubAgent
}

// Add takes an event with its item. It returns the sub-agent that the event belongs to, or
// nil, and whether that one has just begun.
func (s *SubAgents) Add(e *journal.Event, item Item) (sub *SubAgent, begun bool) {
	sub = s.Of(e.StepID)
	if sub == nil {
		started, ok := item.(StepStarted)
		if !ok || !startsSubAgent(started) {
			return nil, false
		}
		sub = &SubAgent{ID: ParentID(e.StepID), Title: started.Step.Start().Name}
		s.Open = append(s.Open, sub)
		slices.SortFunc(s.Open, func(a, b *SubAgent) int { return journal.CompareIDs(a.ID, b.ID) })
		return sub, true
	}
	switch item := item.(type) {
	case ToolStarted:
		sub.Calls++
		sub.Latest = item.Call
	case StepEnded:
		if ParentID(e.StepID) == sub.ID {
			sub.Ended = true
			sub.Failed = item.Failed
		}
	}
	return sub, false
}

func startsSubAgent(item StepStarted) bool {
	if ParentID(item.StepID) == "" || item.Step.Start().Kind != journal.KindAgent {
		return false
	}
	call := item.feed.step(ParentID(item.StepID)).Start()
	return call.Kind == journal.KindDo && tool.KindOf(call.Name) == tool.KindAgent
}

// Of returns the open sub-agent that a step belongs to, or nil.
func (s *SubAgents) Of(stepID string) *SubAgent {
	for _, sub := range s.Open {
		if strings.HasPrefix(stepID, sub.ID+".") {
			return sub
		}
	}
	return nil
}

// Close takes a call that has ended, and returns the sub-agent that it ran. That is nil for
// another tool's call, and for a sub-agent whose own events the view was not given.
func (s *SubAgents) Close(ended ToolEnded) *SubAgent {
	if len(s.Open) == 0 || ended.Call.Tool().Kind != tool.KindAgent {
		return nil
	}
	id := fmt.Sprint(ended.StepID, ".", ended.Decode().Steps)
	i := slices.IndexFunc(s.Open, func(sub *SubAgent) bool { return sub.ID == id })
	if i < 0 {
		return nil
	}
	sub := s.Open[i]
	s.Open = slices.Delete(s.Open, i, i+1)
	return sub
}
