package news

import (
	"github.com/astralis-go/astralis/internal/agent/hook"
	"github.com/astralis-go/astralis/journal"
)

// A Queue orders the news for a view that shows an edit once it has its result. The hooks
// after an edit are journaled before that, and read better below it.
type Queue struct {
	held map[string][]string // by step
}

// Next takes an event that the view has dealt with, and returns the news that are now due.
func (q *Queue) Next(e *journal.Event) []string {
	if e.Type == journal.TypeToolResult {
		due := q.held[e.StepID]
		delete(q.held, e.StepID)
		return due
	}
	text := Of(e)
	if text == "" {
		return nil
	}
	if run, _ := hook.In(e); run.Point != hook.AfterEdit {
		return []string{text}
	}
	if q.held == nil {
		q.held = map[string][]string{}
	}
	q.held[e.StepID] = append(q.held[e.StepID], text)
	return nil
}
