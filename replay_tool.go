package astralis

import (
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/textdiff"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// This file checks a tool call against the record, and replays its outcome.

// replayOutcome returns the outcome on record, if there is one. If the record has another
// call, the step goes live or halts, as redoOrDiverge decides.
func (c *toolCall) replayOutcome() (_ callOutcome, found bool, err error) {
	s := c.step
	action := s.nextRecorded()
	if action == nil {
		return callOutcome{}, false, nil
	}
	var was journal.ToolCall // a refusal starts with the same fields
	_ = jsonx.Unmarshal(action.Begin.Data, &was)
	now := c.event()
	if c.forModel() && was.Tool != "" {
		// The reply on record fixes the call, however this release would read it.
		now.Tool = was.Tool
		now.Args = was.Args
	}
	if !asRecorded(was, now) {
		return callOutcome{}, false, s.redoOrDiverge("its call of %s has changed\n%s", c.name, textdiff.JSON(was.Args, now.Args))
	}
	switch {
	case action.End == nil:
		return callOutcome{}, false, nil
	case action.End.Type == journal.TypeToolBlocked:
		s.next++
		blocked, err := journal.Decode[journal.ToolBlocked](action.End)
		return c.blocked(blocked, action.End.Seq), true, err
	}
	result, err := takeRecorded[journal.ToolResult](s)
	s.children = max(s.children, result.Steps)
	return c.ended(result, action.End.Seq), true, err
}

// endUnknown deals with a call that began on record, may have acted, and is not safe to
// repeat. A model is told so, and goes on. A tool step halts for a person to choose.
func (c *toolCall) endUnknown() (callOutcome, error) {
	s := c.step
	if !c.forModel() {
		return callOutcome{}, s.haltForUnknownOutcome()
	}
	if n := len(s.past.Children); n > 0 {
		s.children = ordinal(s.past.Children[n-1].ID)
	}
	return c.end(journal.ToolResult{IsError: true, Unknown: true, Content: model.TextContent(outcomeUnknown)})
}
