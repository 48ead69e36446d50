// Package feedtest makes events for the tests of views.
package feedtest

import (
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// Event returns an event of a step, with no seq and no time.
func Event(stepID string, p journal.Payload) *journal.Event {
	data, _ := jsonx.Marshal(p) // plain data
	return &journal.Event{Type: p.EventType(), StepID: stepID, Data: data}
}

// TwoCommands plays a fan-out in which steps 1.1 and 1.2 run "make a" and "make b" at
// once, under the same call id. Their output alternates, and only the second fails.
func TwoCommands(onEvent func(journal.Event), onDelta func(model.Delta)) {
	seq := 0
	event := func(stepID string, p journal.Payload) {
		seq++
		e := Event(stepID, p)
		e.Seq = seq
		onEvent(*e)
	}
	event("1", journal.StepStart{Kind: journal.KindFanout, Items: 2})
	event("1.1", journal.StepStart{Kind: journal.KindAgent})
	event("1.2", journal.StepStart{Kind: journal.KindAgent})
	event("1.1", journal.ToolCall{Tool: "bash", CallID: "c", Args: []byte(`{"command":"make a"}`)})
	event("1.2", journal.ToolCall{Tool: "bash", CallID: "c", Args: []byte(`{"command":"make b"}`)})
	onDelta(model.Delta{StepID: "1.1", Kind: model.DeltaStdout, Text: "a1\n"})
	onDelta(model.Delta{StepID: "1.2", Kind: model.DeltaStdout, Text: "b1\n"})
	onDelta(model.Delta{StepID: "1.1", Kind: model.DeltaStdout, Text: "a2\n"})
	event("1.1", journal.ToolResult{Tool: "bash", CallID: "c", Content: model.TextContent("result a")})
	event("1.2", journal.ToolResult{Tool: "bash", CallID: "c", Content: model.TextContent("result b"), Details: []byte(`{"exitCode":2}`)})
	event("1.1", journal.StepEnd{})
	event("1.2", journal.StepEnd{})
}
