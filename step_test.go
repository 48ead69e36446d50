package astralis_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// counting returns a Do step that counts how often its body runs.
func counting(n *int) func(context.Context, string) (string, error) {
	return func(ctx context.Context, name string) (string, error) {
		return astralis.Do(ctx, name, func(context.Context) (string, error) { *n++; return fmt.Sprint(name, *n), nil })
	}
}

func TestFanoutKeepsOrderAndLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := define(func(ctx context.Context) (string, error) {
			ids, err := astralis.Fanout(ctx, "each", []time.Duration{3, 1, 1, 2}, 2, func(ctx context.Context, d time.Duration, _ int) (string, error) {
				time.Sleep(d * time.Second)
				return astralis.CurrentStep(ctx).ID + astralis.CurrentStep(ctx).Name, nil
			})
			return strings.Join(ids, " "), err
		})
		began := time.Now()
		got, err := new(disk).run(t, w, astralis.Options{})
		must(t, err)
		equal(t, got, "1.1each[0] 1.2each[1] 1.3each[2] 1.4each[3]")
		equal(t, time.Since(began), 4*time.Second)
	})
}

func TestFanoutFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ran [6]atomic.Int32
		broken := true
		w := define(func(ctx context.Context) (string, error) {
			all, err := astralis.Fanout(ctx, "each", []time.Duration{2, 3, 1, 1, 1, 1}, 3, func(ctx context.Context, d time.Duration, i int) (int, error) {
				return astralis.Do(ctx, "work", func(context.Context) (int, error) {
					ran[i].Add(1)
					if time.Sleep(d * time.Second); broken && i != 1 {
						return 0, &declinedError{Code: i}
					}
					return i, nil
				})
			})
			return fmt.Sprint(all), err
		})
		counts := func() (all []int32) {
			for i := range ran {
				all = append(all, ran[i].Load())
			}
			return all
		}
		var d disk
		_, err := d.run(t, w, astralis.Options{})
		equal(t, as[*astralis.FanoutError](t, err).Indexes, []int{0, 2})
		equal(t, as[*declinedError](t, err).Code, 0)
		equal(t, counts(), []int32{1, 1, 1, 0, 0, 0})
		equal(t, payloads[journal.RunError](t, &d)[0].FailedStepID, "1.1.1")
		equal(t, errOf(d.replay(t, w)).Error(), err.Error())

		broken = false
		d.succeeds(t, w, astralis.Options{}, "[0 1 2 3 4 5]")
		equal(t, counts(), []int32{2, 1, 2, 1, 1, 1})
	})
}

func TestFanoutOfNothing(t *testing.T) {
	new(disk).succeeds(t, define(func(ctx context.Context) (string, error) {
		all, err := astralis.Fanout(ctx, "each", nil, 4, func(ctx context.Context, name string, _ int) (string, error) { return say(ctx, name) })
		return fmt.Sprint(all), err
	}), astralis.Options{}, "[]")
}

func TestTaskThatNobodyWaitsForFailsItsParent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := new(disk).run(t, define(func(ctx context.Context) (string, error) {
			astralis.Go(ctx, "late", func(context.Context) (int, error) { time.Sleep(time.Hour); return 0, io.EOF })
			return "done", nil
		}), astralis.Options{})
		equal(t, as[*astralis.StepError](t, err, "EOF").Name, "late")
	})
}

func TestTaskThatWaitsForItsContextCanBeReplayed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		new(disk).succeeds(t, define(func(ctx context.Context) (string, error) {
			beating, stop := context.WithCancel(ctx)
			defer stop()
			astralis.Go(beating, "heartbeat", func(ctx context.Context) (none, error) { <-ctx.Done(); return none{}, nil })
			return say(ctx, "hello")
		}), scripted(script{"hello": {text("hi")}}), "hi")
	})
}

func TestTaskThatWaitsForAParkedOneHasNoOutcome(t *testing.T) {
	w := define(func(ctx context.Context) (string, error) {
		asking := astralis.Go(ctx, "asking", func(ctx context.Context) (astralis.Decision, error) { return astralis.Approve(ctx, "ok", "OK?", "") })
		return astralis.Go(ctx, "acting", func(context.Context) (string, error) {
			decision, err := asking.Wait()
			return decision.Note, err
		}).Wait()
	})
	var d disk
	stopped(t, errOf(d.run(t, w, astralis.Options{Park: true})), journal.Waiting)
	d.succeeds(t, w, answering("1.1", true, "go"), "go")
}

func TestOverlappingStepsAreRefused(t *testing.T) {
	_, err := new(disk).run(t, define(func(outer context.Context) (string, error) {
		return astralis.Do(outer, "first", func(context.Context) (string, error) { return say(outer, "second") })
	}), astralis.Options{})
	expect[*astralis.ConfigError](t, err, `"second"`, "astralis.Fanout or astralis.Go")
}

type noted struct{ Note any }

func (noted) EventType() journal.Type { return "noted" }

func TestContextOfNoLiveStep(t *testing.T) {
	expect[*astralis.NoActiveStepError](t, errOf(say(t.Context(), "hello")), "not that of a running workflow")
	equal(t, astralis.CurrentStep(t.Context()), astralis.StepInfo{})

	var root, kept context.Context
	var d disk
	_, err := d.run(t, define(func(ctx context.Context) (string, error) {
		root = ctx
		_, _ = astralis.Do(ctx, "keep", func(ctx context.Context) (none, error) { kept = ctx; return none{}, nil })
		return say(kept, "late")
	}), astralis.Options{})
	equal(t, as[*astralis.NoActiveStepError](t, err).Ended, "1")
	expect[*astralis.NoActiveStepError](t, astralis.Record(kept, noted{}))
	expect[*astralis.NoActiveStepError](t, astralis.Record(root, noted{}))
	equal(t, d.outline(t), "run_start step_start:1 step_end:1 run_error")
}

type untyped struct{}

func (untyped) EventType() journal.Type { return "" }

func TestRecord(t *testing.T) {
	var d disk
	d.succeeds(t, define(func(ctx context.Context) (string, error) {
		return astralis.Do(ctx, "note", func(ctx context.Context) (string, error) {
			expect[*astralis.ConfigError](t, astralis.Record(ctx, noted{func() {}}), "JSON")
			expect[*astralis.ConfigError](t, astralis.Record(ctx, journal.RunEnd{}), `the type "run_end"`)
			expect[*astralis.ConfigError](t, astralis.Record(ctx, untyped{}), `the type ""`)
			return "ok", astralis.Record(ctx, noted{"this"})
		})
	}), astralis.Options{}, "ok")
	equal(t, payloads[noted](t, &d), []noted{{"this"}})
}

func TestPanicFailsItsStep(t *testing.T) {
	boom := func(context.Context) (string, error) { panic("boom") }
	tools := allowAll(t, tool.Func("boom", "", func(ctx context.Context, _ none) (string, error) { return boom(ctx) }))
	for name, fn := range map[string]func(context.Context) (string, error){
		"workflow": boom,
		"do":       func(ctx context.Context) (string, error) { return astralis.Do(ctx, "d", boom) },
		"go":       func(ctx context.Context) (string, error) { return astralis.Go(ctx, "g", boom).Wait() },
		"tool":     func(ctx context.Context) (string, error) { return "", errOf(astralis.Tool(ctx, tools, "boom", none{})) },
		"worker": func(ctx context.Context) (string, error) {
			return "", errOf(astralis.Fanout(ctx, "f", []int{1}, 1, func(ctx context.Context, _, _ int) (string, error) { return boom(ctx) }))
		},
		"lenient agent": func(ctx context.Context) (string, error) {
			return astralis.Agent[string](ctx, "a", astralis.Ask{Prompt: "p"}, astralis.Loop{Tools: tools, MaxTurns: 2, OnToolError: astralis.ReportRefusals})
		},
	} {
		t.Run(name, func(t *testing.T) {
			var d disk
			_, err := d.run(t, define(fn), scripted(script{"a": {calls("boom", none{}), text("never mind")}}))
			if stack := as[*astralis.PanicError](t, err, "boom").Stack; !strings.Contains(stack[0], "step_test.go") {
				t.Errorf("the stack is %q", stack)
			}
			run := d.read(t)
			equal(t, run.Status, journal.StatusFailed)
			for step := range run.Root.Descendants() {
				equal(t, step.Status(), journal.StatusFailed)
			}
		})
	}
}

func TestNilPointerAsAnErrorFailsItsStep(t *testing.T) {
	_, err := new(disk).run(t, define(func(ctx context.Context) (string, error) {
		return astralis.Go(ctx, "g", func(context.Context) (string, error) { return "", (*declinedError)(nil) }).Wait()
	}), astralis.Options{})
	expect[*astralis.PanicError](t, err, `step 1 (go "g")`, "nil pointer")
}

func TestRunawayRecursionIsStopped(t *testing.T) {
	depth := 0
	var deeper func(context.Context) (string, error)
	deeper = func(ctx context.Context) (string, error) {
		depth++
		_, err := astralis.Do(ctx, "deeper", deeper)
		if tooDeep, ok := errors.AsType[*astralis.ConfigError](err); ok {
			return "", tooDeep
		}
		return "", err
	}
	expect[*astralis.ConfigError](t, errOf(new(disk).run(t, define(deeper), astralis.Options{})), "more than 128 deep")
	equal(t, depth, 129)
}

func TestCancelReachesEveryStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		patient := true
		wait := func(ctx context.Context) (string, error) {
			if patient {
				<-ctx.Done()
			}
			return ".", ctx.Err()
		}
		tools := allowAll(t, repeatable(tool.Func("wait", "", func(ctx context.Context, _ none) (string, error) { return wait(ctx) })))
		steps := []func(context.Context) error{
			func(ctx context.Context) error { return errOf(say(ctx, "hello")) },
			func(ctx context.Context) error { return errOf(astralis.DoIdempotent(ctx, "d", wait)) },
			func(ctx context.Context) error { return errOf(astralis.Tool(ctx, tools, "wait", none{})) },
			func(ctx context.Context) error { return errOf(astralis.Approve(ctx, "ok", "OK?", "")) },
			func(ctx context.Context) error {
				return errOf(astralis.Agent[string](ctx, "agent", astralis.Ask{Prompt: "p"}, astralis.Loop{Tools: tools, MaxTurns: 2}))
			},
		}
		w := define(func(ctx context.Context) (string, error) {
			all, _ := astralis.Fanout(ctx, "all", steps, len(steps), func(ctx context.Context, step func(context.Context) error, _ int) (bool, error) {
				return step(ctx) == nil, nil
			})
			return fmt.Sprint(all), nil
		})
		opts := scripted(script{"hello": {slowly(time.Hour, text(".")), text(".")}, "agent": {calls("wait", none{}), text(".")}})
		opts.Approver = func(ctx context.Context, _ astralis.Question) (astralis.Decision, error) {
			return astralis.Decision{Approved: true}, errOf(wait(ctx))
		}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		var d disk
		_, err := d.runIn(ctx, t, w, opts)
		stopped(t, err, journal.Canceled)
		equal(t, errors.Is(err, context.Canceled), true)
		for step := range d.read(t).Root.Descendants() {
			equal(t, step.Status(), journal.StatusRunning)
		}
		patient = false
		d.succeeds(t, w, opts, "[true true true true true]")
	})
}

func TestTimeoutOfOneStepIsItsOutcome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		new(disk).succeeds(t, define(func(ctx context.Context) (string, error) {
			hurried, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			if _, err := say(hurried, "slow"); !errors.Is(err, context.DeadlineExceeded) {
				return "", fmt.Errorf("got %w", err)
			}
			return say(ctx, "quick")
		}), scripted(script{"slow": {slowly(time.Hour, text("slow"))}, "quick": {text("quick")}}), "quick")
	})
}

func TestHooks(t *testing.T) {
	var seen []string
	hook := func(name string) astralis.Hook {
		return astralis.Hook{
			BeforeStep: func(_ context.Context, s astralis.StepInfo) error {
				if seen = append(seen, name+" before "+s.Name); s.Name == "forbidden" {
					return fs.ErrPermission
				}
				return nil
			},
			AfterStep: func(ctx context.Context, s astralis.StepInfo, output json.RawMessage) error {
				seen = append(seen, name+" after "+string(output))
				if clear(output); s.Name == "regretted" {
					panic("regret")
				}
				return astralis.Record(ctx, noted{name})
			},
			OnStepError: func(_ context.Context, s astralis.StepInfo, _ error) error {
				seen = append(seen, name+" error "+s.Name)
				return errors.New(name + " too")
			},
		}
	}
	ran := 0
	w := define(func(ctx context.Context) (string, error) {
		got, err := counting(&ran)(ctx, "fine")
		expect[*astralis.StepError](t, errOf(counting(&ran)(ctx, "forbidden")), "permission denied", "a too", "b too")
		expect[*astralis.PanicError](t, errOf(counting(&ran)(ctx, "regretted")), "regret")
		return got, err
	})
	var d disk
	opts := astralis.Options{Hooks: []astralis.Hook{hook("a"), {}, hook("b")}}
	d.succeeds(t, w, opts, "fine1")
	equal(t, seen, []string{
		"a before fine", "b before fine", `a after "fine1"`, `b after "fine1"`,
		"a before forbidden", "a error forbidden", "b error forbidden",
		"a before regretted", "b before regretted", `a after "regretted2"`, "a error regretted", "b error regretted",
	})
	equal(t, payloads[noted](t, &d), []noted{{"a"}, {"b"}})

	seen = nil
	d.crashAfter(t, journal.TypeStepError, "3")
	d.succeeds(t, w, opts, "fine1")
	equal(t, seen, nil)
}

func TestFullDiskStopsTheRunBeforeItsNextEffect(t *testing.T) {
	// The disk fills at each write and each sync in turn.
	for room := 0; ; room++ {
		full, effects := false, 0
		act := func(context.Context) (string, error) {
			if effects++; full {
				t.Errorf("with room for %d, an effect followed the failure", room)
			}
			return "", nil
		}
		tools := allowAll(t, tool.Func("act", "", func(ctx context.Context, _ none) (string, error) { return act(ctx) }))
		w := define(func(ctx context.Context) (string, error) {
			_, _ = astralis.Do(ctx, "one", act)
			_, _ = astralis.Tool(ctx, tools, "act", none{})
			_, _ = astralis.Agent[string](ctx, "agent", astralis.Ask{Prompt: "p"}, astralis.Loop{Tools: tools, MaxTurns: 2})
			return "done", nil
		})
		left := room
		d := &disk{fault: func([]byte) error {
			if left--; left == -1 {
				full = true
				return syscall.ENOSPC
			}
			return nil
		}}
		_, err := d.run(t, w, scripted(script{"agent": {calls("act", none{}), text(".")}}))
		if !full {
			must(t, err)
			equal(t, effects, 3)
			return
		}
		stopped(t, err, journal.Unwritable, "no space left")
	}
}

func TestOnEventSeesTheJournal(t *testing.T) {
	var d disk
	var lines []byte
	opts := scripted(script{"hello": {text(".")}})
	opts.OnEvent = func(e journal.Event) { lines = e.AppendLine(lines) }
	must(t, errOf(d.run(t, sayTwenty, opts)))
	equal(t, string(lines), string(d.data))
}

func TestTaskThatFailedByAnotherIsTriedAgainWithIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := define(func(ctx context.Context) (string, error) {
			first := astralis.Go(ctx, "first", func(ctx context.Context) (string, error) { return say(ctx, "hello") })
			return astralis.Go(ctx, "second", func(context.Context) (string, error) { return first.Wait() }).Wait()
		})
		var d disk
		expect[*astralis.GatewayError](t, errOf(d.run(t, w, scripted(script{"hello": {slowly(time.Second, astralistest.Fail(io.EOF))}}))))
		d.succeeds(t, w, scripted(script{"hello": {text("hi")}}), "hi")
	})
}

func TestGoexitIsNotAResult(t *testing.T) {
	exit := func(ctx context.Context) (string, error) {
		astralis.Go(ctx, "left behind", func(ctx context.Context) (string, error) { <-ctx.Done(); return "", ctx.Err() })
		runtime.Goexit()
		return "", nil
	}
	for name, fn := range map[string]func(context.Context) error{
		`step 1 (go "g")`: func(ctx context.Context) error { return errOf(astralis.Go(ctx, "g", exit).Wait()) },
		`step 1.1.1 (do "d")`: func(ctx context.Context) error {
			return errOf(astralis.Fanout(ctx, "f", []int{1, 2}, 1, func(ctx context.Context, _, _ int) (string, error) { return astralis.Do(ctx, "d", exit) }))
		},
	} {
		_, err := new(disk).run(t, define(func(ctx context.Context) (string, error) {
			stopped(t, fn(ctx), journal.Crashed, name, "Goexit")
			return "ignored", nil
		}), astralis.Options{})
		stopped(t, err, journal.Crashed, name)
	}
}

func TestPanicInAnObserverInterruptsTheRun(t *testing.T) {
	w := define(func(ctx context.Context) (string, error) { return say(ctx, "hello") })
	for at := 1; at <= 6; at++ {
		var d disk
		opts := scripted(script{"hello": {text("hi")}})
		opts.OnEvent = func(e journal.Event) {
			if e.Seq >= at {
				panic("boom")
			}
		}
		_, err := d.run(t, w, opts)
		stopped(t, err, journal.Crashed, "OnEvent")
		expect[*astralis.PanicError](t, err, "boom")
		d.succeeds(t, w, scripted(script{"hello": {text("hi")}}), "hi")
		equal(t, len(payloads[journal.InferenceResponse](t, &d)), 1)
	}
	opts := scripted(script{"hello": {text("hi")}})
	opts.OnDelta = func(astralis.Delta) { panic("boom") }
	stopped(t, errOf(new(disk).run(t, w, opts)), journal.Crashed, "OnDelta", "boom")
}
