package feed_test

import (
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/dev/feedtest"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

func TestCallsOpenAtOnceStayApart(t *testing.T) {
	var f feed.Feed
	var got []string
	note := func(item feed.Item) {
		if ended, ok := item.(feed.ToolEnded); ok {
			call := ended.Call
			got = append(got, call.Tool().Subject+": "+call.Output(100)+call.Result().Content.Text())
		}
	}
	feedtest.TwoCommands(func(e journal.Event) { note(f.Add(&e)) }, func(d model.Delta) { note(f.Delta(d)) })
	want := "make a: a1\na2\nresult a|make b: b1\nresult b"
	if strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
	if open := f.Steps(); len(open) != 1 || open[0].Succeeded != 2 {
		t.Errorf("the steps still open are %+v", open)
	}
}

func TestAReplyIsStreamedOnlyInItsOwnStep(t *testing.T) {
	var f feed.Feed
	f.Add(feedtest.Event("1.1", journal.InferenceRequest{}))
	f.Add(feedtest.Event("1.2", journal.InferenceRequest{}))
	f.Delta(model.Delta{StepID: "1.1", Kind: model.DeltaText, Text: "hi"})
	for _, id := range []string{"1.2", "1.1"} {
		reply := f.Add(feedtest.Event(id, journal.InferenceResponse{})).(feed.Replied)
		if reply.Streamed.Text != (id == "1.1") {
			t.Errorf("the reply of step %s has %+v", id, reply.Streamed)
		}
	}
}

func TestSummariesAreNoPartOfAConversation(t *testing.T) {
	var f feed.Feed
	for i, c := range []struct {
		stepID string
		data   journal.Payload
		hidden bool
	}{
		{"1.1", journal.StepStart{Kind: journal.KindSummary}, true},
		{"2.1", journal.StepStart{Kind: journal.KindSummary}, true},
		{"1.1", journal.InferenceResponse{}, true},
		{"1", journal.InferenceResponse{}, false},
		{"1.1", journal.InferenceError{}, false},
		{"1.1", journal.StepEnd{}, true},
		{"2.1", journal.StepStart{Kind: journal.KindInfer}, false}, // of another run
	} {
		_, hidden := f.Conversation(feedtest.Event(c.stepID, c.data)).(feed.Summarizing)
		if hidden != c.hidden {
			t.Errorf("event %d: hidden is %t", i, hidden)
		}
	}
}

func TestALaterAttemptGivesACallItsResult(t *testing.T) {
	for attempt, want := range map[int]string{1: "", 2: "make"} {
		var f feed.Feed
		f.Add(feedtest.Event("1", journal.ToolCall{Tool: "bash", Args: []byte(`{"command":"make"}`)}))
		f.Add(feedtest.Event("1", journal.StepStart{Attempt: attempt}))
		call := f.Add(feedtest.Event("1", journal.ToolResult{Tool: "bash", IsError: true})).(feed.ToolEnded).Call
		if call.Tool().Command != want || !call.Failed() || f.Err() != nil {
			t.Errorf("attempt %d: the call is %+v, and the error %v", attempt, call.Tool(), f.Err())
		}
	}
}

func TestDamageIsReportedOnceItIsRead(t *testing.T) {
	var f feed.Feed
	item := f.Add(&journal.Event{Seq: 7, Type: journal.TypeAgentNotice, Data: []byte(`{"text":1}`)})
	if f.Err() != nil {
		t.Error("the data was decoded unasked")
	}
	item.(feed.Notice).Decode()
	if err := f.Err(); err == nil || !strings.HasPrefix(err.Error(), "event 7 (agent_notice) is damaged") {
		t.Errorf("got %v", err)
	}
}

func TestTheClockStandsStillUntilAResume(t *testing.T) {
	var clock feed.Clock
	at := time.Now()
	for _, kind := range []journal.Type{journal.TypeRunStart, journal.TypeRunParked, journal.TypeRunResumed, journal.TypeRunEnd} {
		at = at.Add(time.Second)
		clock.Add(&journal.Event{Type: kind, Time: at})
	}
	if clock.Elapsed != 2*time.Second {
		t.Errorf("got %s", clock.Elapsed)
	}
}
