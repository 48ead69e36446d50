package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A Summary is what is known of a run, without its content. What is not known is
// null. The times overlap, and do not add up to RunningMs.
type Summary struct {
	RunID string `json:"runId"`
	// Source is "trace" or "journal".
	Source string `json:"source"`
	// Complete says that no event is missing. If one may be, Problem says why.
	Complete bool           `json:"complete"`
	Problem  string         `json:"problem,omitempty"`
	Status   journal.Status `json:"status"`
	Began    time.Time      `json:"began"`
	Updated  time.Time      `json:"updated"`
	// Events is the seq of the last.
	Events int `json:"events"`
	// RunningMs leaves out the waits before a resume, and between the turns of a chat.
	RunningMs    milliseconds `json:"runningMs"`
	Steps        int          `json:"steps"`
	StepFailures int          `json:"stepFailures"`
	Totals       Totals       `json:"totals"`

	Tools    map[string]*ToolUse `json:"tools"`
	Refusals int                 `json:"refusals"`
	// Approvals counts the answers, and ApprovalWaitMs is the wait for those that were given without parking.
	Approvals      int          `json:"approvals"`
	ApprovalWaitMs milliseconds `json:"approvalWaitMs"`
	ContextCuts    int          `json:"contextCuts"`
	Calls          []*Call      `json:"modelCalls,omitempty"`

	feed  feed.Feed
	clock feed.Clock
	// open has the model call that each step is waiting for.
	open map[string]*Call
}

type milliseconds time.Duration

func (m milliseconds) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(time.Duration(m).Microseconds())/1000, 'f', -1, 64), nil
}

// ToolUse adds up the calls of one tool.
type ToolUse struct {
	Calls  int `json:"calls"`
	Errors int `json:"errors"`
	// Ms runs from each call to its result, and holds no wait for approval.
	Ms milliseconds `json:"ms"`
}

// A Call is one request to a model.
type Call struct {
	StepID string    `json:"stepId"`
	Model  string    `json:"model"`
	Began  time.Time `json:"began"`
	// Outcome is the reply's stop reason, "error" or "unknown".
	Outcome   string `json:"outcome"`
	ErrorKind string `json:"errorKind,omitempty"`
	// Ms runs from the request to the whole reply, and FirstDeltaMs to its first streamed part.
	Ms           *milliseconds        `json:"ms"`
	FirstDeltaMs *int                 `json:"firstDeltaMs"`
	Usage        *model.Usage         `json:"usage"`
	Context      *journal.ContextSize `json:"context,omitempty"`
}

const (
	outcomeError = "error"
	unknown      = "unknown"
)

func newSummary(source string) *Summary {
	return &Summary{Source: source, Complete: true, Status: journal.StatusRunning, Tools: map[string]*ToolUse{}, open: map[string]*Call{}}
}

// lacks marks the summary as incomplete. The first reason is kept.
func (s *Summary) lacks(why string) {
	s.Complete = false
	s.Problem = cmp.Or(s.Problem, why)
}

// add takes the next event, whose data it does not read, and its facts. No time is
// measured across events that are missing.
func (s *Summary) add(e *journal.Event, facts feed.Facts) {
	if e.Seq <= s.Events {
		s.lacks(fmt.Sprintf("event %d is repeated or out of order", e.Seq))
		return
	}
	if e.Seq > s.Events+1 && !facts.Forked { // the trace of a fork starts after what it copied
		s.lacks(fmt.Sprintf("events %d to %d were not recorded", s.Events+1, e.Seq-1))
		s.feed = feed.Feed{}
		s.clock = feed.Clock{Elapsed: s.clock.Elapsed}
		clear(s.open)
	}
	s.clock.Add(e)
	s.RunningMs = milliseconds(s.clock.Elapsed)
	s.Events = e.Seq
	s.Status = e.Type.RunStatus()
	s.Began = cmp.Or(s.Began, e.Time)
	s.Updated = e.Time
	s.count(s.feed.Add(e), facts)
}

// count adds an item to the sums. A trace has no content, so the item has only these facts.
func (s *Summary) count(item feed.Item, facts feed.Facts) {
	switch item := item.(type) {
	case feed.StepStarted:
		if facts.Attempt <= 1 {
			s.Steps++
		}
	case feed.StepEnded:
		if item.Failed {
			s.StepFailures++
		}
	case feed.Requested:
		call := &Call{StepID: item.StepID, Model: facts.Model, Began: item.Time, Outcome: unknown, Context: facts.Size}
		s.Calls = append(s.Calls, call)
		s.open[item.StepID] = call
		s.Totals.Calls++
	case feed.Replied:
		if facts.CachedFrom != "" {
			s.dropCall(item.StepID)
		}
		s.endCall(item.Source, facts)
	case feed.ModelFailed:
		s.endCall(item.Source, facts)
	case feed.ToolStarted:
		entry(s.Tools, facts.Tool).Calls++
	case feed.ToolEnded:
		use := entry(s.Tools, facts.Tool)
		use.Ms += milliseconds(item.Waited)
		if facts.IsError {
			use.Errors++
		}
	case feed.ToolRefused:
		s.Refusals++
	case feed.Answered:
		s.Approvals++
		s.ApprovalWaitMs += milliseconds(item.Waited)
	case feed.ContextCut:
		s.ContextCuts++
	}
}

// dropCall forgets a step's open call, which the cache has made needless.
func (s *Summary) dropCall(stepID string) {
	for i, call := range slices.Backward(s.Calls) { // an open call is near the end
		if call == s.open[stepID] {
			s.Calls = slices.Delete(s.Calls, i, i+1)
			s.Totals.Calls--
			break
		}
	}
	delete(s.open, stepID)
}

func (s *Summary) endCall(end feed.Source, facts feed.Facts) {
	call := s.open[end.StepID]
	if call == nil {
		return
	}
	delete(s.open, end.StepID)
	call.Outcome = cmp.Or(facts.Stop, outcomeError)
	call.ErrorKind = facts.Kind
	call.Ms = new(milliseconds(end.Waited))
	call.Usage = facts.Usage
	if facts.FirstDeltaMs > 0 {
		call.FirstDeltaMs = new(facts.FirstDeltaMs)
	}
	s.Totals.addOutcome(call)
}

// entry returns what a map has for a key, having added it if need be.
func entry[T any](m map[string]*T, key string) *T {
	if m[key] == nil {
		m[key] = new(T)
	}
	return m[key]
}
