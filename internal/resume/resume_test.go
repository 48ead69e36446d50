package resume_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/journal"
)

// read returns the state of a run whose events follow its start, each as "type step data".
func read(t *testing.T, events ...string) *resume.State {
	t.Helper()
	run := new(journal.Run)
	for i, line := range append([]string{`run_start - {}`}, events...) {
		parts := strings.SplitN(line, " ", 3)
		e := &journal.Event{Seq: i + 1, Type: journal.Type(parts[0]), StepID: strings.Trim(parts[1], "-"), Data: []byte(parts[2])}
		if err := run.Add(e); err != nil {
			t.Fatal(err)
		}
	}
	return resume.Read(run)
}

func TestAParkedCallFromItsQuestionToItsResult(t *testing.T) {
	var events []string
	for _, tc := range []struct{ event, want string }{
		{`step_start 1 {"kind":"agent"}`, ""},
		{`approval 1 {"tool":"deploy","approved":true}`, "answer(1)"},
		{`tool_call 1 {"tool":"deploy"}`, "approved"},
		{`step_start 1.1 {"kind":"approve"}`, "approved"},
		{`step_parked 1.1 {"deadline":"2001-01-01T00:00:00Z"}`, "approved parked lapsed"},
		{`run_resumed - {"answers":[{"stepId":"1.1"}]}`, "approved parked answer(1.1)"},
		{`run_parked - {"waiting":[{"stepId":"1.1"}],"stopped":{"reason":"budget"}}`, "approved parked answer(1.1)"},
		{`run_parked - {"waiting":[{"stepId":"1.1"}],"stopped":{"reason":"diverged"}}`, "approved parked lapsed"},
		{`run_resumed - {"redo":["1.1"]}`, "approved parked"},
		{`approval 1.1 {"approved":true}`, "approved parked"},
		{`step_end 1.1 {}`, "approved"},
		{`tool_result 1 {}`, ""},
	} {
		events = append(events, tc.event)
		state := read(t, events...)
		var got []string
		note := func(holds bool, word string) {
			if holds {
				got = append(got, word)
			}
		}
		note(state.Step("1").Call.Approval != nil, "approved")
		note(state.Step("1").Call.Parked, "parked")
		note(state.Step("1.1").Lapsed(), "lapsed")
		for _, id := range []string{"1", "1.1"} {
			note(state.Step(id).Answer != nil, fmt.Sprintf("answer(%s)", id))
		}
		if strings.Join(got, " ") != tc.want {
			t.Errorf("after %s: got %q, want %q", tc.event, got, tc.want)
		}
	}
}

func TestAnswersHoldUntilAskedAgainAndCountOnlyInTheirTurn(t *testing.T) {
	answered := []string{`step_start 1 {}`, `run_resumed - {"answers":[{"stepId":"1"}]}`}
	for _, tc := range []struct {
		resumed        string
		held, answered bool
	}{
		{`{}`, true, true},
		{`{"askAgain":true}`, false, true},
		{`{"forked":true}`, false, true},
		{`{"extend":true,"input":{}}`, true, false},
	} {
		state := read(t, append(answered, "run_resumed - "+tc.resumed)...)
		if held := state.Step("1").Answer != nil; held != tc.held || state.Answered != tc.answered {
			t.Errorf("after %s: the answer holds: %v; the turn was answered: %v", tc.resumed, held, state.Answered)
		}
	}
}
