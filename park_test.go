package astralis_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

var parking = astralis.Options{Park: true}

// askFirst returns a set whose every call needs a yes.
func askFirst(t testing.TB, each tool.Tool) *tool.Set {
	t.Helper()
	ask := tool.RuleFunc(func(tool.Request) tool.Decision { return tool.Ask("Allow " + each.Name + "?") })
	set, err := tool.NewSet(tool.Policy{each.Name: ask}, each)
	must(t, err)
	return set
}

// sendTool counts its calls in n.
func sendTool(n *int) tool.Tool {
	return tool.Func("send", "", func(context.Context, none) (string, error) { *n++; return "sent", nil })
}

func confirm(ctx context.Context) (string, error) {
	decision, err := astralis.Approve(ctx, "confirm", "Go on?", "")
	return decision.Note, err
}

// waitsAt requires that the run is parked at just these steps.
func (d *disk) waitsAt(t testing.TB, stepIDs ...string) {
	t.Helper()
	var waiting []string
	for _, q := range d.read(t).Waiting() {
		waiting = append(waiting, q.StepID)
	}
	equal(t, waiting, stepIDs)
}

// delegating returns a workflow whose agent has a tool, in the given kind of set, that starts a sub-agent.
func delegating(t testing.TB, setOf func(tool.Tool) *tool.Set, subPrompt string, sent *int) *flow {
	tools := setOf(tool.Func("delegate", "", func(ctx context.Context, _ none) (string, error) {
		return astralis.Agent[string](ctx, "sub", astralis.Ask{Prompt: subPrompt}, astralis.Loop{Tools: askFirst(t, sendTool(sent)), MaxTurns: 2})
	}))
	return define(func(ctx context.Context) (string, error) {
		return astralis.Agent[string](ctx, "main", astralis.Ask{Prompt: "Delegate."}, astralis.Loop{Tools: tools, MaxTurns: 2})
	})
}

func delegatingModel() *astralistest.Model {
	return &astralistest.Model{Script: script{"main": {calls("delegate", none{}), echo}, "sub": {calls("send", none{}), echo}}}
}

func on(m *astralistest.Model, opts astralis.Options) astralis.Options {
	opts.Provider = m
	return opts
}

func TestAToolThatParkedIsEnteredAgain(t *testing.T) {
	var d disk
	sent, m := 0, delegatingModel()
	w := delegating(t, func(each tool.Tool) *tool.Set { return askFirst(t, each) }, "Send.", &sent)
	stopped(t, errOf(d.run(t, w, on(m, parking))), journal.Waiting, "Allow delegate?")
	stopped(t, errOf(d.run(t, w, on(m, answering("1", true, "")))), journal.Waiting, "Allow send?")
	d.succeeds(t, w, on(m, answering("1.1", true, "")), "sent")
	equal(t, sent, 1)
	equal(t, len(payloads[journal.Approval](t, &d)), 2)
}

func TestAToolThatParkedBeforeACrashIsEnteredAgain(t *testing.T) {
	var d disk
	sent, m := 0, delegatingModel()
	w := delegating(t, func(each tool.Tool) *tool.Set { return allowAll(t, each) }, "Send.", &sent)
	stopped(t, errOf(d.run(t, w, on(m, parking))), journal.Waiting)
	d.crashAfter(t, "step_parked", "1.1")
	stopped(t, errOf(d.run(t, w, on(m, parking))), journal.Waiting)
	d.succeeds(t, w, on(m, answering("1.1", true, "")), "sent")
}

func TestACallThatParkedUnaskedNeedsAYesIfThePolicyNowAsks(t *testing.T) {
	var d disk
	sent, m := 0, delegatingModel()
	lax := delegating(t, func(each tool.Tool) *tool.Set { return allowAll(t, each) }, "Send.", &sent)
	strict := delegating(t, func(each tool.Tool) *tool.Set { return askFirst(t, each) }, "Send.", &sent)
	stopped(t, errOf(d.run(t, lax, on(m, parking))), journal.Waiting)
	stopped(t, errOf(d.run(t, strict, on(m, answering("1.1", true, "")))), journal.Waiting, "Allow delegate?")
	d.waitsAt(t, "1", "1.1")
	equal(t, sent, 0)
}

func TestAResumeThatDivergesLeavesTheRunParked(t *testing.T) {
	var d disk
	sent, m := 0, delegatingModel()
	lax := func(each tool.Tool) *tool.Set { return allowAll(t, each) }
	w := delegating(t, lax, "Send.", &sent)
	stopped(t, errOf(d.run(t, w, on(m, parking))), journal.Waiting)
	for says, changed := range map[string]*flow{
		"+Send. Be kind.":                 delegating(t, lax, "Send. Be kind.", &sent),
		"fails before step 1.1 asks":      delegating(t, lax, "", &sent),
		"ends before step 1.1 asks":       define(func(context.Context) (string, error) { return "done", nil }),
		"was answered: panic: unfinished": define(func(context.Context) (string, error) { panic("unfinished") }),
	} {
		stopped(t, errOf(d.run(t, changed, on(m, answering("1.1", true, "")))), journal.Diverged, says)
		d.waitsAt(t, "1.1")
	}
	d.succeeds(t, w, on(m, answering("1.1", true, "")), "sent")
	equal(t, sent, 1)
}

func TestOneAnswerIsNoAnswerToTheOtherQuestions(t *testing.T) {
	w := define(func(ctx context.Context) (string, error) {
		notes, err := astralis.Fanout(ctx, "each", make([]int, 2), 2, func(ctx context.Context, _, _ int) (string, error) { return confirm(ctx) })
		return strings.Join(notes, ""), err
	})
	var d disk
	stopped(t, errOf(d.run(t, w, parking)), journal.Waiting)
	first := answering("1.1.1", true, "a")
	first.Park = false
	stopped(t, errOf(d.run(t, w, first)), journal.Waiting)
	d.succeeds(t, w, answering("1.2.1", true, "b"), "ab")
}

func TestADoThatParkedIsNotEnteredAgain(t *testing.T) {
	entered := 0
	body := func(ctx context.Context) (string, error) { entered++; return confirm(ctx) }
	w := define(func(ctx context.Context) (string, error) { return astralis.Do(ctx, "both", body) })
	var d disk
	stopped(t, errOf(d.run(t, w, parking)), journal.Waiting)
	stopped(t, errOf(d.run(t, w, answering("1.1", true, "yes"))), journal.UnknownOutcome, "make it a DoIdempotent")
	equal(t, entered, 1)
	mended := define(func(ctx context.Context) (string, error) { return astralis.DoIdempotent(ctx, "both", body) })
	d.succeeds(t, mended, answering("1.1", true, "yes"), "yes")
}

func TestAQuestionInALaterTurn(t *testing.T) {
	sent := 0
	chat := func() *astralis.Workflow[string, string] {
		loop := astralis.Loop{Tools: askFirst(t, sendTool(&sent)), MaxTurns: 2, Conversation: new(astralis.Conversation)}
		return astralis.Define("chat", func(ctx context.Context, prompt string) (string, error) {
			return astralis.Agent[string](ctx, prompt, astralis.Ask{Prompt: prompt}, loop)
		})
	}
	m := &astralistest.Model{Script: script{"greet": {text("hello")}, "send": {calls("send", none{}), echo}}}
	var d disk
	w, ctx := chat(), t.Context()
	must(t, errOf(w.Run(ctx, "greet", d.open(t, on(m, parking)))))
	stopped(t, errOf(w.Run(ctx, "send", d.open(t, on(m, parking)))), journal.Waiting)

	yes := on(m, answering("2", true, ""))
	expect[*astralis.ConfigError](t, errOf(w.Run(ctx, "send", d.open(t, yes))), "give them to Resume")
	expect[*astralis.ConfigError](t, errOf(w.Resume(ctx, "memory", d.open(t, redoing(yes, "1")))), "an earlier turn")
	for _, opts := range []astralis.Options{yes, {}} { // the second finds it done
		result, err := w.Resume(ctx, "memory", d.open(t, opts))
		must(t, err)
		equal(t, result.Output, "sent")
	}
	equal(t, astralistest.Replay(t, chat(), d.save(t)), "sent")
	equal(t, sent, 1)
}

func TestALaterTurnKeepsAnEmptyInput(t *testing.T) {
	w := astralis.Define("turns", func(ctx context.Context, input *string) (string, error) {
		if input != nil {
			return *input, nil
		}
		return confirm(ctx)
	})
	var d disk
	must(t, errOf(w.Run(t.Context(), new("first"), d.open(t, parking))))
	stopped(t, errOf(w.Run(t.Context(), nil, d.open(t, parking))), journal.Waiting)
	result, err := w.Resume(t.Context(), "memory", d.open(t, answering("1", true, "yes")))
	must(t, err)
	equal(t, result.Output, "yes")
}

func TestADeferredCancelDoesNotFailATask(t *testing.T) {
	slowDo := func(ctx context.Context) (string, error) {
		return astralis.Do(ctx, "slow", func(ctx context.Context) (string, error) {
			select {
			case <-time.After(10 * time.Second):
				return "task", nil
			case <-ctx.Done():
				return "", ctx.Err()
			}
		})
	}
	for name, work := range map[string]func(context.Context) (string, error){
		"do":              slowDo,
		"long model call": func(ctx context.Context) (string, error) { return say(ctx, "long") },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := define(func(ctx context.Context) (string, error) {
					ctx, cancel := context.WithCancel(ctx)
					defer cancel()
					task := astralis.Go(ctx, "task", work)
					time.Sleep(time.Second)
					if _, err := confirm(ctx); err != nil {
						return "", err
					}
					return task.Wait()
				})
				long := slowly(4*time.Minute, text("task"))
				m := &astralistest.Model{Script: script{"long": {long, long}}}
				var d disk
				began := time.Now()
				stopped(t, errOf(d.run(t, w, on(m, parking))), journal.Waiting)
				equal(t, time.Since(began) <= 121*time.Second, true) // a minute for the question, and one for the cancel
				d.succeeds(t, w, on(m, answering("2", true, "")), "task")
			})
		})
	}
}

func TestACancelThatOnlyAParkCausedFailsNoWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := define(func(ctx context.Context) (string, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			steps := []func(context.Context) (string, error){
				func(ctx context.Context) (string, error) { time.Sleep(time.Second); return confirm(ctx) },
				func(ctx context.Context) (string, error) { return say(ctx, "slow") },
			}
			all, err := astralis.Fanout(ctx, "all", steps, 2, func(ctx context.Context, step func(context.Context) (string, error), _ int) (string, error) {
				result, err := step(ctx)
				if err != nil {
					cancel()
				}
				return result, err
			})
			return strings.Join(all, " "), err
		})
		slow := slowly(time.Minute, text("slow"))
		m := &astralistest.Model{Script: script{"slow": {slow, slow}}}
		var d disk
		stopped(t, errOf(d.run(t, w, on(m, parking))), journal.Waiting)
		d.succeeds(t, w, on(m, answering("1.1.1", true, "yes")), "yes slow")
	})
}

func TestACancelBeforeAParkStands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := define(func(ctx context.Context) (string, error) {
			unwanted, cancel := context.WithCancel(ctx)
			task := astralis.Go(unwanted, "task", func(ctx context.Context) (string, error) { return say(ctx, "slow") })
			time.Sleep(time.Second)
			cancel()
			if _, err := confirm(ctx); err != nil {
				return "", err
			}
			return fmt.Sprint(errors.Is(errOf(task.Wait()), context.Canceled)), nil
		})
		m := &astralistest.Model{Script: script{"slow": {slowly(2*time.Second, text("too late"))}}}
		var d disk
		stopped(t, errOf(d.run(t, w, on(m, parking))), journal.Waiting)
		equal(t, d.read(t).Step("1").Status(), journal.StatusFailed)
		d.succeeds(t, w, answering("2", true, ""), "true")
	})
}

func TestADeadlineSurvivesParking(t *testing.T) {
	w := define(func(ctx context.Context) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, time.Hour)
		defer cancel()
		note, err := confirm(ctx)
		if errors.Is(err, context.DeadlineExceeded) {
			return "lapsed", nil
		}
		return note, err
	})
	for wait, want := range map[time.Duration]string{20 * time.Minute: "in time", 40 * time.Minute: "lapsed"} {
		synctest.Test(t, func(t *testing.T) {
			var d disk
			for range 2 { // to park again does not put the deadline off
				// Nor is the deadline of a process that of its question.
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				stopped(t, errOf(d.runIn(ctx, t, w, parking)), journal.Waiting)
				cancel()
				time.Sleep(wait)
			}
			d.succeeds(t, w, answering("1", true, "in time"), want)
		})
	}
}
