package tool

import (
	"context"
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// TodoPin names the pin in which [Todo] keeps its list. [ParseTodos] reads the text.
const TodoPin = "todo"

// A TodoList is the steps of a piece of work, in order.
type TodoList []TodoItem

// A TodoItem is one of those steps.
type TodoItem struct {
	Content string     `json:"content" jsonschema:"minLength=1"`
	Status  TodoStatus `json:"status" jsonschema:"enum=pending,enum=in_progress,enum=completed"`
}

// A TodoStatus says how far a step has got.
type TodoStatus string

// The statuses.
const (
	TodoPending    TodoStatus = "pending"
	TodoInProgress TodoStatus = "in_progress"
	TodoCompleted  TodoStatus = "completed"
)

// maxTodoBytes bounds the text of a list, which is sent again after each cut.
const maxTodoBytes = 8 << 10

type todoArgs struct {
	Todos TodoList `json:"todos"`
}

// Todo returns the tool "todo", with which an agent keeps a list of the steps of its work.
// The list is pinned to the conversation, so it outlasts every context cut. The tool
// touches nothing else, so its rule can be [Unrestricted].
func Todo() Tool {
	t := Func("todo", "Set your whole todo list, which the user sees. Use it for work of 3 or more steps, and update it as you go.", setTodos)
	t.kind = KindTodo
	t.ReadOnly = true
	t.Repeatable = true
	return t
}

func setTodos(_ context.Context, args todoArgs) (Result, error) {
	list := args.Todos
	if len(list) == 0 {
		return Result{Text: "The list is now empty.", Pins: map[string]string{TodoPin: ""}}, nil
	}
	for i := range list {
		list[i].Content = strings.Join(strings.Fields(list[i].Content), " ")
		if list[i].Content == "" {
			return Result{}, fmt.Errorf("item %d is blank; say what that step is, or leave it out", i+1)
		}
	}
	text, err := jsonx.Marshal(list)
	if err != nil {
		return Result{}, err
	}
	if len(text) > maxTodoBytes {
		return Result{}, fmt.Errorf("the list has %d bytes, and may have %d; use fewer or shorter items", len(text), maxTodoBytes)
	}
	return Result{Text: list.Progress() + ".", Pins: map[string]string{TodoPin: string(text)}}, nil
}

// ParseTodos returns the list that the text of [TodoPin] holds. Any other text gives an empty one.
func ParseTodos(pinned string) TodoList {
	var list TodoList
	if jsonx.Unmarshal([]byte(pinned), &list) != nil {
		return nil
	}
	return list
}

// Progress says how much of the list is done, as in "2 of 5 done".
func (l TodoList) Progress() string {
	done := 0
	for _, item := range l {
		if item.Status == TodoCompleted {
			done++
		}
	}
	return fmt.Sprintf("%d of %d done", done, len(l))
}

// Current returns the step that is in progress or else the next one, and false if all are done.
func (l TodoList) Current() (TodoItem, bool) {
	for _, status := range []TodoStatus{TodoInProgress, TodoPending} {
		for _, item := range l {
			if item.Status == status {
				return item, true
			}
		}
	}
	return TodoItem{}, false
}
