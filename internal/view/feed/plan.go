package feed

import (
	"bytes"

	"github.com/astralis-go/astralis/internal/agent/plan"
	"github.com/astralis-go/astralis/tool"
)

// Todos returns the agent's todo list, which may be empty, if the call has set it.
func (t ToolEnded) Todos() (list tool.TodoList, set bool) {
	text, set := t.pinned(tool.TodoPin)
	return tool.ParseTodos(text), set
}

// Proposal returns the plan that the call put to the user, and what became of it, if the call did that.
func (t ToolEnded) Proposal() (plan.Proposal, bool) {
	if t.Call.Tool().Name != plan.Tool {
		return plan.Proposal{}, false
	}
	return plan.ProposalIn(t.Decode())
}

func (t ToolEnded) pinned(name string) (text string, set bool) {
	if !bytes.Contains(t.Data, []byte(`"pins"`)) { // most results need not be decoded
		return "", false
	}
	text, set = t.Decode().Pins[name]
	return text, set
}
