package feed

import (
	"bytes"

	"github.com/astralis-go/astralis/tool"
)

// Todos returns the agent's todo list, which may be empty, if the call has set it.
func (t ToolEnded) Todos() (list tool.TodoList, set bool) {
	text, set := t.pinned(tool.TodoPin)
	return tool.ParseTodos(text), set
}

func (t ToolEnded) pinned(name string) (text string, set bool) {
	if !bytes.Contains(t.Data, []byte(`"pins"`)) { // most results need not be decoded
		return "", false
	}
	text, set = t.Decode().Pins[name]
	return text, set
}
