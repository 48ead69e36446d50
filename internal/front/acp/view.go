package acp

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/journal"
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

	mu        sync.Mutex
	summaries activity.Summaries
	seq       int   // of the last event
	streamed  bool  // whether the text of the coming reply has been shown
	call      *call // that has been shown, and has no outcome yet; calls come one at a time
}

// on calls f with the event's data, if that is of f's type.
func on[P journal.Payload](e *journal.Event, f func(P)) {
	if p := *new(P); e.Type == p.EventType() {
		if p, err := journal.Decode[P](e); err == nil {
			f(p)
		}
	}
}

func (v *view) event(e journal.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.seq = e.Seq
	on(&e, v.retry)
	if v.summaries.Holds(&e) {
		return
	}
	on(&e, v.request)
	on(&e, v.response)
	on(&e, func(n journal.AgentNotice) { v.note(activity.Notice(n)) })
	on(&e, func(c journal.ContextCut) { v.note(activity.Cut(c, false)) })
	on(&e, func(c journal.ToolCall) {
		call := v.begin(c.Tool, c.Args)
		v.send(sdk.UpdateToolCall(call.id, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress), sdk.WithUpdateTitle(call.title())))
	})
	on(&e, func(b journal.ToolBlocked) {
		v.begin(b.Tool, b.Args)
		v.end(sdk.ToolCallStatusFailed, plain("Not run: "+b.Reason))
	})
	on(&e, v.result)
}

func (v *view) request(r journal.InferenceRequest) {
	v.streamed = false
	if r.Size != nil {
		v.send(sdk.SessionUpdate{UsageUpdate: &sdk.SessionUsageUpdate{Used: int64(r.Size.Tokens), Size: int64(r.Size.TokenLimit)}})
	}
}

func (v *view) response(r journal.InferenceResponse) {
	if text := r.Content.Text(); text != "" && !v.streamed {
		v.send(sdk.UpdateAgentMessageText(text))
	}
}

func (v *view) retry(e journal.InferenceError) {
	if e.RetryInMs > 0 {
		v.note(e.Error + "; trying again")
	}
}

func (v *view) result(r journal.ToolResult) {
	if v.call == nil {
		return
	}
	status, content := v.call.outcome(r)
	v.end(status, content...)
}

// note shows something that the model did not say.
func (v *view) note(text string) {
	v.send(sdk.UpdateAgentMessageText("\n\n" + sanitize.Fenced("astralis: "+text) + "\n\n"))
}

func (v *view) delta(d astralis.Delta) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch d.Kind {
	case astralis.DeltaText:
		v.streamed = true
		v.send(sdk.UpdateAgentMessageText(d.Text))
	case astralis.DeltaThinking:
		v.send(sdk.UpdateAgentThoughtText(d.Text))
	case astralis.DeltaStdout, astralis.DeltaStderr:
		v.output(d.Text)
	}
}

func (v *view) output(text string) {
	c := v.call
	if c == nil {
		return
	}
	c.output = append(c.output, text...)
	if c.output = c.output[max(0, len(c.output)-outputTail):]; c.due {
		return
	}
	c.due = true
	time.AfterFunc(outputGap, func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		if c.due = false; v.call == c {
			v.send(sdk.UpdateToolCall(c.id, sdk.WithUpdateContent([]sdk.ToolCallContent{plain(strings.ToValidUTF8(string(c.output), ""))})))
		}
	})
}

// begin shows a call, unless a question about it already has.
func (v *view) begin(tool string, args json.RawMessage) *call {
	if v.call == nil {
		// A model's own ids may repeat from one reply to the next.
		c := newCall(sdk.ToolCallId(fmt.Sprint("call-", v.seq)), tool, args, v.dir)
		v.send(sdk.SessionUpdate{ToolCall: &sdk.SessionUpdateToolCall{
			ToolCallId: c.id, Title: c.title(), Kind: c.kind(), Status: sdk.ToolCallStatusPending, Locations: c.locations(), RawInput: args,
		}})
		v.call = c
	}
	return v.call
}

func (v *view) end(status sdk.ToolCallStatus, content ...sdk.ToolCallContent) {
	v.send(sdk.UpdateToolCall(v.call.id, sdk.WithUpdateStatus(status), sdk.WithUpdateContent(content)))
	v.call = nil
}

// question shows the call that a question is about, and returns what to ask.
func (v *view) question(q astralis.Question) sdk.ToolCallUpdate {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.begin(q.Tool, q.Args).question(q)
}

// close leaves no call looking as if it were still going.
func (v *view) close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.call != nil {
		v.end(sdk.ToolCallStatusFailed, plain("Interrupted."))
	}
}
