package feed

import (
	"bytes"

	"github.com/astralis-go/astralis/tool"
)

// Todos returns the agent's todo list, which may be empty, if the call has set it.
func (t ToolEnded) Todos() (list tool.TodoList, set bool) {
	if !bytes.Contains(t.Data, []byte(`"pins"`)) { // most results need not be decoded
		return nil, false
	}
	text, set := t.Decode().Pins[tool.TodoPin]
	return tool.ParseTodos(text), set
}
