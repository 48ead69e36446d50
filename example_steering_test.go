package astralis_test

import (
	"context"
	"fmt"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// The user writes while the model is answering, so the call in that reply is never made.
func ExampleSteering() {
	steering := new(astralis.Steering)
	script := astralistest.Script{"support": {
		func(ctx context.Context, req *model.Request) (*model.Reply, error) {
			steering.Send("Sorry, I meant order 8.") // from any goroutine
			return astralistest.Call("cancel", Order{"7"})(ctx, req)
		},
		astralistest.Call("cancel", Order{"8"}),
		astralistest.Answer("It is canceled."),
	}}
	cancel := tool.Func("cancel", "Cancel an order.", func(_ context.Context, order Order) (string, error) {
		fmt.Println("Canceling order", order.ID)
		return "Done.", nil
	})
	demonstrate(script, func(ctx context.Context) (string, error) {
		tools, err := tool.NewSet(tool.Policy{"cancel": tool.Unrestricted{}}, cancel)
		if err != nil {
			return "", err
		}
		loop := astralis.Loop{Tools: tools, MaxTurns: 5, Steering: steering}
		return astralis.Agent[string](ctx, "support", astralis.Ask{Prompt: "Cancel order 7."}, loop)
	})
	// Output:
	// Canceling order 8
	// It is canceled.
}

// The tool todo pins its list to the conversation.
func ExampleConversation_Pins() {
	list := tool.TodoList{{Content: "Read", Status: tool.TodoCompleted}, {Content: "Fix", Status: tool.TodoInProgress}}
	script := astralistest.Script{"work": {astralistest.Call("todo", map[string]any{"todos": list}), astralistest.Answer("Half way.")}}
	demonstrate(script, func(ctx context.Context) (string, error) {
		tools, err := tool.NewSet(tool.Policy{"todo": tool.Unrestricted{}}, tool.Todo())
		if err != nil {
			return "", err
		}
		loop := astralis.Loop{Tools: tools, MaxTurns: 5, Conversation: new(astralis.Conversation)}
		_, err = astralis.Agent[string](ctx, "work", astralis.Ask{Prompt: "Fix the bug."}, loop)
		todos := tool.ParseTodos(loop.Conversation.Pins()[tool.TodoPin])
		return todos.Progress(), err
	})
	// Output: 1 of 2 done
}
