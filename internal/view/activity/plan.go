package activity

import (
	"github.com/astralis-go/astralis/internal/agent/plan"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/tool"
)

var todoMarks = map[tool.TodoStatus]string{tool.TodoPending: "[ ]", tool.TodoInProgress: "[>]", tool.TodoCompleted: "[x]"}

// planned shows a call that set the todo list or proposed a plan, and reports whether it was one.
func (l *Log) planned(call feed.ToolEnded) bool {
	if proposal, found := plan.ProposalIn(call.Event); found {
		l.printf("  %s", proposal.Outcome())
		return true
	}
	list, _ := call.Todos()
	for _, item := range list {
		l.printf("  %s %s", todoMarks[item.Status], item.Content)
	}
	return len(list) > 0
}
