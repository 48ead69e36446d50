// Package transcript turns the events of a run into rows for a terminal: those
// that are finished, and the few that are still changing.
package transcript

import (
	"fmt"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/hook"
	"github.com/astralis-go/astralis/internal/agent/news"
	"github.com/astralis-go/astralis/internal/agent/plan"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// Margin is the indent of all that has no mark before it.
const Margin = "  "

// A Transcript renders one series of runs. It is not safe for concurrent use.
type Transcript struct {
	*theme.Page
	// Expanded shows the start of each tool's result, and Thinking the model's reasoning.
	Expanded, Thinking bool
	// ExpandKey is named wherever a result is cut short.
	ExpandKey string

	print func(rows ...string)
	// listing says that the last block was one row of a list, which another may follow closely.
	listing bool

	feed     feed.Feed
	subs     feed.SubAgents
	news     news.Queue
	reply    *reply
	draft    draft
	activity string
	// previewed has, by step id, the id of the call whose diff a question has shown.
	previewed map[string]string

	// These are of the latest turn, to be shown again in full.
	calls    []call
	thoughts string
	moves    changes.GitMoves // to show with the summary
	// byUser says that the turn is a command of the user's own, whose output they asked for.
	byUser bool
}

// New returns a transcript that gives its finished rows to out.
func New(page *theme.Page, out func(rows ...string)) *Transcript {
	return &Transcript{Page: page, print: out, previewed: map[string]string{}}
}

// Replay prints a turn that is over, from its prompt and its agent step.
func (t *Transcript) Replay(prompt string, step *journal.Step) {
	t.Prompt(prompt)
	for _, e := range coder.ShownEvents(step) {
		t.Event(e)
	}
	t.Finish()
	if step.Outcome == nil {
		t.Interrupted()
	} else if failure, err := step.Failure(); err == nil {
		t.Error(failure.Cause.Err().Error())
	}
}

// Delta takes a part of a reply, or of a command's output.
func (t *Transcript) Delta(d model.Delta) {
	if t.subs.Of(d.StepID) != nil {
		return
	}
	switch item := t.feed.Delta(d).(type) {
	case feed.Text:
		t.say(item)
	case feed.Withdrawn:
		t.endReply()
		if item.Note != "" {
			t.Note(item.Note)
		}
	}
}

// Event takes the next event.
func (t *Transcript) Event(e *journal.Event) {
	if t.checked(e) {
		return
	}
	t.show(e)
	isCallPrinted := e.Type == journal.TypeToolResult && (t.Expanded || t.subs.Of(e.StepID) == nil)
	for _, text := range t.news.Next(e) {
		if isCallPrinted { // the news are of its hooks
			t.footnote(text)
		} else {
			t.Note(text)
		}
	}
}

func (t *Transcript) show(e *journal.Event) {
	item := t.feed.Conversation(e)
	if t.delegated(e, item) {
		return
	}
	switch item := item.(type) {
	case feed.StepStarted:
		if kind := item.Step.Start().Kind; feed.ParentID(e.StepID) == "" && (kind == journal.KindAgent || kind == journal.KindTool) {
			t.beginTurn(kind == journal.KindTool)
		}
	case feed.Summarizing:
		t.activity = "Summarizing"
	case feed.Requested:
		t.activity = "Waiting for the model"
		t.draft = draft{}
	case feed.Replied:
		t.replied(item)
	case feed.ModelFailed:
		t.endReply()
		if failure := item.Decode(); failure.RetryInMs > 0 {
			wait := time.Duration(failure.RetryInMs) * time.Millisecond
			t.Warning(fmt.Sprintf("%s\nTrying again in %s.", failure.Error, roughly(wait)))
		}
	case feed.Caveat:
		t.Warning(item.Decode().Message)
	case feed.ContextCut:
		t.Note(activity.Cut(item.Decode(), false))
	case feed.Notice:
		t.notice(item.Decode())
	case feed.ToolStarted:
		t.activity = ""
	case feed.ToolEnded:
		if !t.planned(item) {
			t.endCall(item.Call)
		}
	case feed.ToolRefused:
		t.refused(item)
	case feed.Other:
		switch e.Type {
		case hook.TypeStart:
			t.activity = "Running a hook"
		case check.TypeStart:
			t.activity = "Running the check"
		case hook.Type, check.TypeOutcome:
			t.activity = ""
		case journal.TypeStepWaiting:
			if text := activity.Wait(e); text != "" {
				t.Note(text)
			}
		}
		if summary, err := journal.Decode[changes.Summary](e); err == nil {
			t.Finish()
			t.Changes(summary, false)
			t.gitMoves()
		}
		if moves, err := journal.Decode[changes.GitMoves](e); err == nil {
			t.moves = t.moves.Then(moves)
		}
	}
}

// beginTurn forgets the turn before.
func (t *Transcript) beginTurn(byUser bool) {
	t.calls = nil
	t.thoughts = ""
	t.byUser = byUser
}

// gitMoves prints what the turn did to HEAD and the refs.
func (t *Transcript) gitMoves() {
	if !t.moves.IsZero() {
		t.Note(strings.Join(t.moves.Lines(), "\n"))
	}
	t.moves = changes.GitMoves{}
}

// Finish prints whatever was left unfinished by a run that has stopped.
func (t *Transcript) Finish() {
	t.endReply()
	for _, call := range t.ownCalls() {
		t.endCall(call)
	}
	t.finishSubAgents()
	t.feed = feed.Feed{}
	clear(t.previewed)
	t.activity = ""
}

// Live returns the rows that are not finished: those of each running call, and of the reply that is arriving.
func (t *Transcript) Live() (rows []string) {
	rows = t.subAgentRows()
	for _, call := range t.ownCalls() {
		if call.Tool().Name != plan.Tool { // the question about it shows the plan
			rows = append(rows, t.running(call)...)
		}
	}
	if t.reply == nil {
		return rows
	}
	if !t.reply.begun {
		rows = append(rows, "")
	}
	return append(rows, t.reply.style.Each(t.reply.Pending())...)
}

// Activity says what the run is doing, if that is known.
func (t *Transcript) Activity() string {
	if t.activity == "" && len(t.feed.ToolCalls()) > 0 {
		return "Running"
	}
	return t.activity
}
