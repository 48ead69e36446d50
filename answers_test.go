package astralis_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// sending returns a workflow that calls the tool "send" of a set.
func sending(tools *tool.Set) *flow {
	return define(func(ctx context.Context) (string, error) {
		result, err := astralis.Tool(ctx, tools, "send", none{})
		return result.Text, err
	})
}

func sayYes(context.Context, astralis.Question) (astralis.Decision, error) {
	return astralis.Decision{Approved: true}, nil
}

// stoppedAt runs the workflow, and signals it at the first event of that type and step.
func (d *disk) stoppedAt(t testing.TB, w *flow, opts astralis.Options, kind journal.Type, stepID string) {
	t.Helper()
	ctx, signal := context.WithCancel(t.Context())
	defer signal()
	opts.OnEvent = func(e journal.Event) {
		if e.Type == kind && e.StepID == stepID {
			signal()
		}
	}
	stopped(t, errOf(d.runIn(ctx, t, w, opts)), journal.Canceled)
}

func TestAYesOutlivesACrashJustAfterIt(t *testing.T) {
	for kind, stepID := range map[journal.Type]string{journal.TypeRunResumed: "", journal.TypeApproval: "1", journal.TypeToolCall: "1"} {
		var d disk
		w := sending(askFirst(t, repeatable(sendTool(new(int)))))
		stopped(t, errOf(d.run(t, w, parking)), journal.Waiting)
		d.succeeds(t, w, answering("1", true, ""), "sent")
		d.crashAfter(t, kind, stepID)

		distrusted := disk{data: []byte(string(d.data))}
		askAgain := astralis.Options{Park: true, Choices: astralis.Choices{AskAgain: true}}
		stopped(t, errOf(distrusted.run(t, w, askAgain)), journal.Waiting)

		d.succeeds(t, w, astralis.Options{}, "sent")
	}
}

func TestAYesOutlivesASignalJustAfterIt(t *testing.T) {
	var d disk
	sent := 0
	w := sending(askFirst(t, sendTool(&sent)))
	d.stoppedAt(t, w, astralis.Options{Approver: sayYes}, journal.TypeApproval, "1")
	equal(t, sent, 0)
	d.succeeds(t, w, astralis.Options{}, "sent")
	equal(t, sent, 1)
}

func TestAYesOnRecordIsOnlyForItsOwnCall(t *testing.T) {
	var d disk
	sent := 0
	loop := astralis.Loop{Tools: askFirst(t, sendTool(&sent)), MaxTurns: 3}
	w := define(func(ctx context.Context) (string, error) {
		return astralis.Agent[string](ctx, "work", astralis.Ask{Prompt: "Send twice."}, loop)
	})
	m := &astralistest.Model{Script: script{"work": {calls("send", none{}), calls("send", none{})}}}
	d.stoppedAt(t, w, on(m, astralis.Options{Approver: sayYes}), journal.TypeApproval, "1")
	stopped(t, errOf(d.run(t, w, on(m, parking))), journal.Waiting)
	equal(t, sent, 1)
}

func TestAYesIsNotForARedoOrAFork(t *testing.T) {
	var d, fork disk
	w := sending(askFirst(t, sendTool(new(int))))
	d.stoppedAt(t, w, astralis.Options{Approver: sayYes}, journal.TypeApproval, "1")
	must(t, d.read(t).ForkTo(store.NewWriter(&fork, &fork, "memory", "fork", 0), "2"))
	stopped(t, errOf(fork.run(t, w, parking)), journal.Waiting)
	stopped(t, errOf(d.run(t, w, redoing(parking, "1"))), journal.Waiting)
}

func TestAnAnswerInTimeStaysSoAfterASignal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := define(func(ctx context.Context) (string, error) {
			ctx, cancel := context.WithTimeout(ctx, time.Hour)
			defer cancel()
			notes, err := astralis.Fanout(ctx, "each", make([]int, 2), 2, func(ctx context.Context, _, _ int) (string, error) { return confirm(ctx) })
			return strings.Join(notes, ""), err
		})
		var d disk
		stopped(t, errOf(d.run(t, w, parking)), journal.Waiting)
		d.stoppedAt(t, w, answering("1.1.1", true, "a"), journal.TypeRunResumed, "")
		stopped(t, errOf(d.run(t, w, astralis.Options{})), journal.Waiting)
		d.waitsAt(t, "1.2.1")
		d.stoppedAt(t, w, answering("1.2.1", true, "b"), journal.TypeRunResumed, "")
		time.Sleep(2 * time.Hour)
		d.succeeds(t, w, astralis.Options{}, "ab")
	})
}

func TestAnAnswerCountsAlthoughThePolicyNoLongerAsks(t *testing.T) {
	sent := 0
	strict := sending(askFirst(t, sendTool(&sent)))
	lax := sending(allowAll(t, sendTool(&sent)))
	var no, yes disk
	stopped(t, errOf(no.run(t, strict, parking)), journal.Waiting)
	expect[*astralis.ApprovalRejectedError](t, errOf(no.run(t, lax, answering("1", false, ""))))
	equal(t, sent, 0)
	stopped(t, errOf(yes.run(t, strict, parking)), journal.Waiting)
	yes.succeeds(t, lax, answering("1", true, ""), "sent")
}

func TestAYesToACallThatIsNowRefusedLeavesTheRunParked(t *testing.T) {
	sent := 0
	refuse := tool.RuleFunc(func(tool.Request) tool.Decision { return tool.Refuse("not today") })
	refusing, err := tool.NewSet(tool.Policy{"send": refuse}, sendTool(&sent))
	must(t, err)
	asking := sending(askFirst(t, sendTool(&sent)))
	var no, yes disk
	stopped(t, errOf(no.run(t, asking, parking)), journal.Waiting)
	expect[*tool.PolicyError](t, errOf(no.run(t, sending(refusing), answering("1", false, ""))))
	stopped(t, errOf(yes.run(t, asking, parking)), journal.Waiting)
	stopped(t, errOf(yes.run(t, sending(refusing), answering("1", true, ""))), journal.Diverged, "now refused: not today")
	yes.succeeds(t, asking, answering("1", true, ""), "sent")
	equal(t, sent, 1)
}

func TestASubAgentThatParkedOutlivesAStopAfterItsYes(t *testing.T) {
	for name, stop := range map[string]func(*disk, *flow, astralis.Options){
		"signal": func(d *disk, w *flow, yes astralis.Options) { d.stoppedAt(t, w, yes, journal.TypeToolResult, "1.1") },
		"signal on entering": func(d *disk, w *flow, yes astralis.Options) {
			d.stoppedAt(t, w, yes, journal.TypeToolCall, "1")
		},
		"budget": func(d *disk, w *flow, yes astralis.Options) {
			yes.Budget.ModelCalls = 2
			stopped(t, errOf(d.run(t, w, yes)), journal.OverBudget)
		},
	} {
		var d disk
		sent, m := 0, delegatingModel()
		w := delegating(t, func(each tool.Tool) *tool.Set { return allowAll(t, each) }, "Send.", &sent)
		stopped(t, errOf(d.run(t, w, on(m, parking))), journal.Waiting)
		stop(&d, w, on(m, answering("1.1", true, "")))
		d.succeeds(t, w, on(m, astralis.Options{Budget: astralis.Budget{ModelCalls: 10}}), "sent")
		if sent != 1 {
			t.Errorf("%s: it was sent %d times", name, sent)
		}
	}
}

func TestARepeatableSubAgentOutlivesABudgetStop(t *testing.T) {
	var d disk
	sent, m := 0, delegatingModel()
	w := delegating(t, func(each tool.Tool) *tool.Set { return allowAll(t, repeatable(each)) }, "Send.", &sent)
	opts := on(m, astralis.Options{Approver: sayYes, Budget: astralis.Budget{ModelCalls: 2}})
	stopped(t, errOf(d.run(t, w, opts)), journal.OverBudget)
	opts.Budget.ModelCalls = 10
	d.succeeds(t, w, opts, "sent")
	equal(t, sent, 1)
}

func TestAToolThatGotPastItsQuestionIsNotEnteredAgain(t *testing.T) {
	sent := 0
	w := sending(allowAll(t, tool.Func("send", "", func(ctx context.Context, _ none) (string, error) {
		if _, err := confirm(ctx); err != nil {
			return "", err
		}
		sent++
		return "", errors.Join(ctx.Err(), errOf(say(ctx, "report")))
	})))
	var d disk
	stopped(t, errOf(d.run(t, w, parking)), journal.Waiting)
	d.stoppedAt(t, w, answering("1.1", true, ""), journal.TypeStepEnd, "1.1")
	stopped(t, errOf(d.run(t, w, parking)), journal.UnknownOutcome)
	equal(t, sent, 1)
}
