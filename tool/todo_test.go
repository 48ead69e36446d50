package tool_test

import (
	"strings"
	"testing"

	"github.com/astralis-go/astralis/tool"
)

func TestTodoPinsItsList(t *testing.T) {
	item := func(content, status string) string { return `{"content":"` + content + `","status":"` + status + `"}` }
	for _, c := range []struct{ items, says, current string }{
		{item("a", "completed") + "," + item("b", "pending") + "," + item(`c\n  d`, "in_progress"), "1 of 3 done", "c d"},
		{item("a", "completed") + "," + item("b", "pending"), "1 of 2 done", "b"},
		{item("a", "completed"), "1 of 1 done", ""},
		{"", "now empty", ""},
		{item(" ", "pending"), "item 1 is blank", ""},
		{item(strings.Repeat("a", 9000), "pending"), "use fewer or shorter items", ""},
	} {
		result, err := tool.Todo().Run(t.Context(), tool.Call{Args: []byte(`{"todos":[` + c.items + `]}`)})
		pinned, set := result.Pins[tool.TodoPin]
		if err != nil {
			result.Text = err.Error()
		}
		current, _ := tool.ParseTodos(pinned).Current()
		if !strings.Contains(result.Text, c.says) || current.Content != c.current || set != (err == nil) {
			t.Errorf("%.80s: got %q and the pins %.200q; want %q, at %q", c.items, result.Text, result.Pins, c.says, c.current)
		}
	}
}
