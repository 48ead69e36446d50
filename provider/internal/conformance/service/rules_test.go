package service

import (
	"net/http"
	"testing"

	"github.com/astralis-go/astralis/model"
)

func TestEachRuleCanFire(t *testing.T) {
	for _, s := range services {
		t.Run(s.name(), func(t *testing.T) {
			var received *request
			adapter := s.serve(t, func(r *request) (reply, int) {
				received = r
				return reply{content: model.Content{
					{Type: model.Thinking, Text: "A thought."},
					{Type: model.Text, Text: "Let me look."},
					{Type: model.ToolCall, ID: "call_1", Name: "read", Arguments: "{}"},
					{Type: model.ToolCall, ID: "call_2", Name: "list", Arguments: "{}"},
				}}, http.StatusOK
			})
			image := pngBlock(blankPNG(16, 16))
			req := &model.Request{
				Messages: []model.Message{{Role: model.RoleUser, Content: append(model.TextContent("The task."), image)}},
				Tools:    []model.Tool{{Name: "read"}, {Name: "list"}},
				Options:  model.Options{Reasoning: model.ReasoningLow},
			}
			first := send(t, adapter, req)
			req.Messages = append(req.Messages, model.Message{Role: model.RoleAssistant, Model: s.name(), Content: first.Content})
			for i, call := range first.Content.Calls() {
				req.Messages = append(req.Messages, model.Message{Role: model.RoleTool, CallID: call.ID, Tool: call.Name, IsError: i > 0, Content: model.TextContent("A result.")})
			}
			for _, row := range s.rows {
				send(t, adapter, req)
				if row.example(received); !row.broken(received) {
					t.Errorf("it takes %s", row.refuses)
				}
			}
		})
	}
}

// The engine makes none of these, but a program may call an adapter itself.
func TestHistoriesOutOfOrder(t *testing.T) {
	prompt := model.Message{Role: model.RoleUser, Content: model.TextContent("The task.")}
	answer := model.Message{Role: model.RoleAssistant, Content: model.TextContent("Done.")}
	calling := model.Message{Role: model.RoleAssistant, Content: model.Content{{Type: model.ToolCall, ID: "1", Name: "read", Arguments: "{}"}}}
	returned := model.Message{Role: model.RoleTool, CallID: "1", Tool: "read", Content: model.TextContent("A result.")}
	for _, s := range services {
		adapter := s.serve(t, justSaying("Hello."))
		for _, history := range [][]model.Message{
			{answer, prompt},
			{prompt, answer, calling, returned},
			{prompt, calling, prompt},
			{prompt, calling, returned, returned},
			{returned, prompt},
			{{Role: model.RoleUser}},
		} {
			send(t, adapter, &model.Request{Messages: history, Tools: []model.Tool{{Name: "read"}}})
		}
	}
}

func justSaying(words string) answerer {
	return func(*request) (reply, int) { return reply{content: model.TextContent(words)}, http.StatusOK }
}

func send(t *testing.T, adapter model.Provider, req *model.Request) *model.Reply {
	t.Helper()
	got, err := adapter.Generate(t.Context(), req, func(model.Delta) {})
	if err != nil {
		t.Fatal(err)
	}
	return got
}
