package trace

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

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

	// When each step that is under way last did something, and the call that it awaits.
	latest map[string]time.Time
	awaits map[string]*Call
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
	return &Summary{
		Source: source, Complete: true, Status: journal.StatusRunning,
		Tools: map[string]*ToolUse{}, latest: map[string]time.Time{}, awaits: map[string]*Call{},
	}
}

func (s *Summary) lacks(why string) { s.Complete, s.Problem = false, cmp.Or(s.Problem, why) }

func (s *Summary) add(r record) {
	switch {
	case r.Seq <= s.Events:
		s.lacks(fmt.Sprintf("event %d is repeated or out of order", r.Seq))
		return
	case r.Forked: // the trace of a fork starts after what it copied
	case r.Seq > s.Events+1:
		s.lacks(fmt.Sprintf("events %d to %d were not recorded", s.Events+1, r.Seq-1))
		clear(s.latest)
		clear(s.awaits)
	case !s.Updated.IsZero() && r.Type != journal.TypeRunResumed:
		s.RunningMs += milliseconds(max(0, r.Time.Sub(s.Updated)))
	}
	s.Events, s.Status, s.Began, s.Updated = r.Seq, r.Type.RunStatus(), cmp.Or(s.Began, r.Time), r.Time

	since := milliseconds(max(0, r.Time.Sub(cmp.Or(s.latest[r.StepID], r.Time))))
	switch r.Type {
	case journal.TypeStepStart:
		if r.Attempt <= 1 {
			s.Steps++
		}
	case journal.TypeStepError:
		s.StepFailures++
		fallthrough
	case journal.TypeStepEnd:
		delete(s.latest, r.StepID)
		return
	case journal.TypeInferenceRequest:
		call := &Call{StepID: r.StepID, Model: r.Model, Began: r.Time, Outcome: unknown, Context: r.Size}
		s.Calls, s.awaits[r.StepID] = append(s.Calls, call), call
		s.Totals.Calls++
	case journal.TypeInferenceResponse, journal.TypeInferenceError:
		s.answer(r, since)
	case journal.TypeToolCall:
		entry(s.Tools, r.Tool).Calls++
	case journal.TypeToolResult:
		use := entry(s.Tools, r.Tool)
		if use.Ms += since; r.IsError {
			use.Errors++
		}
	case journal.TypeToolBlocked:
		s.Refusals++
	case journal.TypeApproval:
		s.Approvals, s.ApprovalWaitMs = s.Approvals+1, s.ApprovalWaitMs+since
	case journal.TypeContextCut:
		s.ContextCuts++
	default: // such as one that a tool records while it runs
		return
	}
	s.latest[r.StepID] = r.Time
}

func (s *Summary) answer(r record, took milliseconds) {
	call := s.awaits[r.StepID]
	if call == nil {
		return
	}
	delete(s.awaits, r.StepID)
	call.Outcome, call.ErrorKind, call.Ms, call.Usage = cmp.Or(r.Stop, outcomeError), r.Kind, &took, r.Usage
	if r.FirstDeltaMs > 0 {
		call.FirstDeltaMs = new(r.FirstDeltaMs)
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
