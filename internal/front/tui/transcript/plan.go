package transcript

import (
	"github.com/astralis-go/astralis/internal/agent/plan"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// This file shows what keeps an agent on course: the user's steering, a plan and the todo list.

// notice prints what the model was sent between two replies.
func (t *Transcript) notice(n journal.AgentNotice) {
	switch n.Reason {
	case journal.NoticeSteering:
		t.Prompt(n.Text)
	case journal.NoticeInbox, journal.NoticeTools, journal.NoticePins:
		t.Note(activity.Notice(n))
	default:
		t.Warning(activity.Notice(n))
	}
}

// planned prints a call that set the todo list or proposed a plan, and reports whether it was one.
func (t *Transcript) planned(call feed.ToolEnded) bool {
	if list, set := call.Todos(); set {
		t.Todos(list)
		return true
	}
	proposal, found := plan.ProposalIn(call.Event)
	if !found {
		return false
	}
	if t.previewed[call.StepID] != proposal.Plan {
		t.Plan(proposal.Plan)
	}
	delete(t.previewed, call.StepID)
	if proposal.Verdict == plan.Refused {
		t.Note(proposal.Outcome())
	} else {
		t.Done(proposal.Outcome())
	}
	return true
}

// Propose prints the plan that a question is about, which the end of its call then leaves out.
func (t *Transcript) Propose(q journal.Question) {
	t.previewed[feed.ParentID(q.StepID)] = q.Details
	t.Plan(q.Details)
}

// Plan prints a plan.
func (t *Transcript) Plan(text string) {
	t.Block(t.Accent.Render("◆ ") + t.Bold.Render("Plan"))
	t.Markdown(text)
}

// Todos prints a todo list.
func (t *Transcript) Todos(list tool.TodoList) {
	if len(list) == 0 {
		t.Note("The todo list is empty.")
		return
	}
	rows := []string{t.Accent.Render("◆ ") + t.Bold.Render("Todo") + "  " + t.Muted.Render(list.Progress())}
	for _, item := range list {
		mark, style := t.Muted.Render("○ "), theme.Style("")
		switch item.Status {
		case tool.TodoInProgress:
			mark, style = t.Accent.Render("▸ "), t.Bold
		case tool.TodoCompleted:
			mark, style = t.Good.Render("✓ "), t.Muted
		}
		rows = append(rows, t.Paragraphs(Margin+mark, style, item.Content)...)
	}
	t.Block(rows...)
}

// TodoStatus returns a row that says where the work on a list stands, or none if that is over.
func TodoStatus(p *theme.Page, list tool.TodoList) []string {
	item, unfinished := list.Current()
	if !unfinished {
		return nil
	}
	return []string{p.Cut(Margin + p.Accent.Render("◆") + p.Muted.Render(" "+list.Progress()+" · "+theme.OneLine(item.Content)))}
}
