package acp

import (
	"fmt"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/agent/news"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

const (
	// outputGap is the time between two updates of a running command's output. Each
	// replaces the one before, so it carries only the last outputTail bytes.
	outputGap  = 100 * time.Millisecond
	outputTail = 16 << 10
)

// A view turns the events of one turn, live or from a journal, into updates.
type view struct {
	dir  string
	send func(sdk.SessionUpdate)

	mu   sync.Mutex
	feed feed.Feed
	subs feed.SubAgents
	seq  int // of the last event
	// calls are those that have been shown and have no outcome yet, by step id.
	calls map[string]*call
}

func (v *view) event(e journal.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.seq = e.Seq
	item := v.feed.Conversation(&e)
	if v.delegated(&e, item) {
		return
	}
	switch item := item.(type) {
	case feed.Requested:
		if size := v.feed.Facts(&e).Size; size != nil {
			v.send(sdk.SessionUpdate{UsageUpdate: &sdk.SessionUsageUpdate{Used: int64(size.Tokens), Size: int64(size.TokenLimit)}})
		}
	case feed.Replied:
		if text := item.Decode().Content.Text(); text != "" && !item.Streamed.Text {
			v.send(sdk.UpdateAgentMessageText(text))
		}
	case feed.ModelFailed:
		if failure := item.Decode(); failure.RetryInMs > 0 {
			v.note(failure.Error + "; trying again")
		}
	case feed.Caveat:
		v.note(item.Decode().Message)
	case feed.Notice:
		v.note(activity.Notice(item.Decode()))
	case feed.Other:
		if text := news.Of(&e); text != "" {
			v.note(text)
		}
	case feed.ContextCut:
		v.note(activity.Cut(item.Decode(), false))
	case feed.ToolStarted:
		c := v.begin(e.StepID, item.Call.Tool())
		v.send(sdk.UpdateToolCall(c.id, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress), sdk.WithUpdateTitle(c.title())))
	case feed.ToolRefused:
		v.begin(e.StepID, item.Call.Tool())
		v.end(e.StepID, sdk.ToolCallStatusFailed, plain("Not run: "+activity.WhyRefused(item.Decode())))
	case feed.ToolEnded:
		if list, set := item.Todos(); set && feed.ParentID(e.StepID) == "" {
			v.showTodos(list)
		}
		if c := v.calls[e.StepID]; c != nil && !v.endProposal(item) {
			status, content := c.outcome(item.Call.Result())
			v.end(e.StepID, status, content...)
		}
	}
}

// note shows something that the model did not say.
func (v *view) note(text string) { v.print("astralis: " + text) }

// print shows text as it is, apart from what comes before and after.
func (v *view) print(text string) {
	v.send(sdk.UpdateAgentMessageText("\n\n" + sanitize.Fenced(sanitize.Text(text)) + "\n\n"))
}

func (v *view) delta(d model.Delta) {
	v.mu.Lock()
	defer v.mu.Unlock()
	item := v.feed.Delta(d)
	if _, isOutput := item.(feed.ToolOutput); !isOutput && v.subs.Of(d.StepID) != nil {
		return // what a sub-agent says is for its parent
	}
	switch item := item.(type) {
	case feed.Text:
		switch item.Kind {
		case model.DeltaText:
			v.send(sdk.UpdateAgentMessageText(item.Text))
		case model.DeltaThinking:
			v.send(sdk.UpdateAgentThoughtText(item.Text))
		}
	case feed.Withdrawn:
		if item.Note != "" {
			v.note(item.Note)
		}
	case feed.ToolOutput:
		v.showOutputSoon(d.StepID, item.Call)
	}
}

// showOutputSoon sends a call's output after [outputGap], unless the call has ended by then.
func (v *view) showOutputSoon(stepID string, from *feed.ToolCall) {
	c := v.calls[stepID]
	if c == nil || c.outputDue {
		return
	}
	c.outputDue = true
	time.AfterFunc(outputGap, func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		c.outputDue = false
		if v.calls[stepID] == c {
			output := plain(strings.ToValidUTF8(from.Output(outputTail), ""))
			v.send(sdk.UpdateToolCall(c.id, sdk.WithUpdateContent([]sdk.ToolCallContent{output})))
		}
	})
}

// begin shows the call of a step, unless a question about it already has.
func (v *view) begin(stepID string, t feed.Tool) *call {
	if c := v.calls[stepID]; c != nil {
		return c
	}
	id := fmt.Sprint("call-", v.seq) // a model's own ids may repeat from one reply to the next
	if feed.ParentID(stepID) != "" {
		id += "-" + stepID // steps that run at once may each ask a question before the next event
	}
	c := &call{id: sdk.ToolCallId(id), tool: t, dir: v.dir}
	v.calls[stepID] = c
	shown := &sdk.SessionUpdateToolCall{ToolCallId: c.id, Title: c.title(), Kind: c.kind(), Status: sdk.ToolCallStatusPending, RawInput: t.Args}
	if (t.Kind == tool.KindRead || t.Kind == tool.KindEdit) && t.Path != "" {
		c.locate(t.Path)
		shown.Locations = []sdk.ToolCallLocation{{Path: c.path}}
	}
	v.send(sdk.SessionUpdate{ToolCall: shown})
	return c
}

func (v *view) end(stepID string, status sdk.ToolCallStatus, content ...sdk.ToolCallContent) {
	v.send(sdk.UpdateToolCall(v.calls[stepID].id, sdk.WithUpdateStatus(status), sdk.WithUpdateContent(content)))
	delete(v.calls, stepID)
}

// question shows the call that a question is about, and returns what to ask.
func (v *view) question(q journal.Question) sdk.ToolCallUpdate {
	v.mu.Lock()
	defer v.mu.Unlock()
	if running := v.calls[feed.ParentID(q.StepID)]; running != nil && q.Tool == "" {
		q.Args = running.tool.Args // it is that call which asks
		return running.question(q)
	}
	return v.begin(q.StepID, feed.ToolOf(q.Tool, q.Args)).question(q)
}

// close leaves no call looking as if it were still going.
func (v *view) close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for stepID := range v.calls {
		v.end(stepID, sdk.ToolCallStatusFailed, plain("Interrupted."))
	}
}
