package astralis_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

func answering(stepID string, approved bool, note string) astralis.Options {
	return astralis.Options{Park: true, Choices: astralis.Choices{Answers: map[string]astralis.Decision{stepID: {Approved: approved, Note: note}}}}
}

func supplying(stepID, result string) astralis.Options {
	return astralis.Options{Choices: astralis.Choices{Supply: map[string]json.RawMessage{stepID: []byte(result)}}}
}

func redoing(opts astralis.Options, stepIDs ...string) astralis.Options {
	opts.Choices.Redo = stepIDs
	return opts
}

type privateError struct{ code int }

func (e privateError) Error() string { return fmt.Sprint("private ", e.code) }

func TestAFailedModelCallIsFoundUnderEitherStoredName(t *testing.T) {
	for _, name := range []string{"GatewayError", "model.Error"} {
		stored := journal.Failure{Type: name, Message: "HTTP 429: m", Details: []byte(`{"message":"m","status":429}`)}
		equal(t, as[*astralis.GatewayError](t, stored.Err()).Status, 429)
	}
}

func TestWhichErrorsKeepTheirIdentity(t *testing.T) {
	handedBack := func(cause error) (back error) {
		w := define(func(ctx context.Context) (string, error) {
			_, back = astralis.Do(ctx, "fail", func(context.Context) (none, error) { return none{}, fmt.Errorf("wrapped: %w", cause) })
			return back.Error(), nil
		})
		new(disk).succeeds(t, w, astralis.Options{}, `step 1 (do "fail") failed: wrapped: `+cause.Error())
		return back
	}
	for _, want := range []error{
		&astralis.GatewayError{Model: "a/b", Kind: model.RateLimit, Message: "m", Status: 429, Raw: "r"},
		&astralis.SchemaValidationError{What: "it", Violations: []string{"a", "b"}, Raw: []byte(`{"a":1}`)},
		&astralis.ToolError{Tool: "t", Args: []byte(`{}`), Message: "m"},
		&astralis.AgentError{Limit: astralis.TurnLimit, Message: "m"},
		&astralis.ConfigError{Message: "m"},
		&astralis.VerificationFailedError{Claim: "c", Findings: []string{"f"}},
		&astralis.ApprovalRejectedError{Note: "n", Approver: "a"},
		&astralis.NoActiveStepError{Ended: "2"},
		&astralis.PanicError{Value: "v", Stack: []string{"s"}},
		&tool.PolicyError{Tool: "t", Args: "{}", Reason: "r"},
		&declinedError{Code: 7},
		syscall.EPIPE,
	} {
		got := reflect.New(reflect.TypeOf(want))
		if !errors.As(handedBack(want), got.Interface()) || !reflect.DeepEqual(got.Elem().Interface(), want) {
			t.Errorf("%#v came back as %#v", want, got.Elem())
		}
	}
	for _, sentinel := range []error{io.EOF, context.DeadlineExceeded, fs.ErrNotExist, privateError{1}} {
		if back := handedBack(errors.Join(io.ErrShortWrite, sentinel)); !errors.Is(back, sentinel) || errors.Is(back, io.ErrClosedPipe) {
			t.Errorf("%v is not matched as it was", sentinel)
		}
	}
	back := handedBack(errOf(os.Open("no such file")))
	equal(t, as[*fs.PathError](t, back).Path, "no such file")
	equal(t, errors.Is(back, fs.ErrNotExist), true)
	equal(t, errors.Is(as[*astralis.ApprovalUnavailableError](t, handedBack(&astralis.ApprovalUnavailableError{Err: io.EOF})).Err, io.EOF), true)
	equal(t, errors.As(handedBack(privateError{1}), new(privateError)), false)
}

func TestUnknownOutcome(t *testing.T) {
	var keys []string
	act := func(ctx context.Context) (string, error) {
		keys = append(keys, astralis.CurrentStep(ctx).IdempotencyKey)
		return "acted", nil
	}
	risky := tool.Func("act", "", func(ctx context.Context, _ none) (string, error) { return act(ctx) })
	viaTool := func(each tool.Tool) *flow {
		return define(func(ctx context.Context) (string, error) {
			result, err := astralis.Tool(ctx, allowAll(t, each), "act", none{})
			return result.Text, err
		})
	}
	for name, c := range map[string]struct {
		risky, safe *flow
		last        journal.Type
		result      string
	}{
		"do": {
			define(func(ctx context.Context) (string, error) { return astralis.Do(ctx, "act", act) }),
			define(func(ctx context.Context) (string, error) { return astralis.DoIdempotent(ctx, "act", act) }),
			journal.TypeStepStart, `"given"`,
		},
		"tool": {viaTool(risky), viaTool(repeatable(risky)), journal.TypeToolCall, `{"text":"given"}`},
	} {
		t.Run(name, func(t *testing.T) {
			crashed := func() *disk {
				d := new(disk)
				keys = nil
				must(t, errOf(d.run(t, c.risky, astralis.Options{})))
				d.crashAfter(t, c.last, "1")
				return d
			}
			d := crashed()
			equal(t, stopped(t, errOf(d.run(t, c.risky, astralis.Options{})), journal.UnknownOutcome, "may or may not"), "1")
			expect[*astralis.ConfigError](t, errOf(d.run(t, c.risky, supplying("7", c.result))), `no step "7"`)
			// A result that does not fit leaves the choice open.
			stopped(t, errOf(d.run(t, c.risky, supplying("1", `12`))), journal.UnknownOutcome, "got number")
			stopped(t, errOf(d.run(t, c.risky, astralis.Options{})), journal.UnknownOutcome, "may or may not")
			d.succeeds(t, c.risky, supplying("1", c.result), "given")
			equal(t, len(keys), 1)
			twice := []string{keys[0], keys[0]}

			crashed().succeeds(t, c.risky, redoing(astralis.Options{}, "1"), "acted")
			equal(t, keys, twice)
			crashed().succeeds(t, c.safe, astralis.Options{}, "acted")
			equal(t, keys, twice)
		})
	}
}

func TestAStepThatTakesAnothersPlaceHasItsOwnKey(t *testing.T) {
	keys := map[string]bool{}
	send := func(ctx context.Context) (string, error) {
		keys[astralis.CurrentStep(ctx).IdempotencyKey] = true
		return "sent", nil
	}
	tools := allowAll(t, tool.Func("send", "", func(ctx context.Context, _ said) (string, error) { return send(ctx) }))
	w := define(func(ctx context.Context) (string, error) {
		news, err := say(ctx, "draft")
		if err != nil {
			news = "sorry"
		}
		_, _ = astralis.Do(ctx, news, send)
		_, _ = astralis.Tool(ctx, tools, "send", said{news})
		return news, err
	})
	var d disk
	expect[*astralis.GatewayError](t, errOf(d.run(t, w, scripted(script{"draft": {astralistest.Fail(&model.Error{Status: 503})}}))))
	d.succeeds(t, w, scripted(script{"draft": {text("ready")}}), "ready")
	equal(t, len(keys), 4)
}

// A batch's events get other numbers when they are merged into the run's journal.
func TestACallsKeyDoesNotDependOnItsPlaceInTheJournal(t *testing.T) {
	var keys []string
	tools := allowAll(t, tool.Func("send", "", func(ctx context.Context, _ said) (string, error) {
		keys = append(keys, astralis.CurrentStep(ctx).IdempotencyKey)
		return "sent", nil
	}))
	for events := range 2 {
		w := define(func(ctx context.Context) (string, error) {
			_, _ = astralis.Go(ctx, "before", func(ctx context.Context) (string, error) {
				for range events {
					_, _ = astralis.Do(ctx, "more", func(context.Context) (int, error) { return 0, nil })
				}
				return "", nil
			}).Wait()
			return astralis.Agent[string](ctx, "work", astralis.Ask{Prompt: "go"}, astralis.Loop{Tools: tools, MaxTurns: 3})
		})
		send := astralistest.Call("send", said{"hi"})
		new(disk).succeeds(t, w, scripted(script{"work": {send, send, text("done")}}), "done")
	}
	equal(t, keys[2:], keys[:2])
	equal(t, keys[0] == keys[1], false)
}

func chain(prompts ...string) *flow {
	return define(func(ctx context.Context) (last string, err error) {
		for i := 0; i < len(prompts) && err == nil; i++ {
			last, err = astralis.Infer[string](ctx, fmt.Sprint("link", i+1), astralis.Ask{Prompt: strings.ReplaceAll(prompts[i], "$", last)})
		}
		return last, err
	})
}

func echo(ctx context.Context, req *model.Request) (*model.Reply, error) {
	return text(req.Messages[len(req.Messages)-1].Content.Text())(ctx, req)
}

func TestChangedCodeStopsWithTheDifference(t *testing.T) {
	var whole disk
	whole.succeeds(t, chain("one", "two", "three"), scripted(script{"*": {echo}}), "three")
	for says, changed := range map[string]*flow{
		"-two\n+deux":                             chain("one", "deux", "three"),
		`ends without step 2 (infer "link2")`:     chain("one"),
		`has step 1 (infer "link1") in its place`: sayOnce,
		`names the model "other/model"`: define(func(ctx context.Context) (string, error) {
			return astralis.Infer[string](ctx, "link1", astralis.Ask{Prompt: "one", Model: "other/model"})
		}),
	} {
		d, m := &disk{data: slices.Clone(whole.data)}, new(astralistest.Model)
		d.crashAfter(t, journal.TypeStepEnd, "2")
		stopped(t, errOf(d.replay(t, changed)), journal.Diverged, says)
		stopped(t, errOf(d.run(t, changed, astralis.Options{Provider: m})), journal.Diverged, says)
		equal(t, len(m.Requests()), 0)
		// Nothing is lost, and what had not finished may change.
		d.succeeds(t, chain("one", "two", "trois"), scripted(script{"link3": {echo}}), "trois")
	}
	stopped(t, errOf(whole.replay(t, chain("one", "two", "three", "four"))), journal.Diverged, "the record ends before step 4")
	other := astralis.Define("other", func(context.Context, none) (string, error) { return "", nil })
	expect[*astralis.ConfigError](t, errOf(whole.replay(t, other)), `"test"`, `"other"`)
}

func TestRedoReusesWhatComesOutTheSame(t *testing.T) {
	w := chain("one", "fixed", "after $")
	var d disk
	d.succeeds(t, w, scripted(script{"*": {echo}}), "after fixed")
	d.succeeds(t, w, redoing(scripted(script{"link1": {text("other")}}), "1"), "after fixed")

	var woken []string
	opts := redoing(scripted(script{"link2": {text("other")}, "link3": {echo}}), "2")
	opts.Hooks = []astralis.Hook{{BeforeStep: func(_ context.Context, s astralis.StepInfo) error { woken = append(woken, s.ID); return nil }}}
	d.succeeds(t, w, opts, "after other")
	equal(t, woken, []string{"2", "3"})

	opts = supplying("2", `"mine"`)
	opts.Provider = scripted(script{"link3": {echo}}).Provider
	d.succeeds(t, w, opts, "after mine")
}

func keeping(stepIDs ...string) astralis.Options {
	return astralis.Options{Choices: astralis.Choices{Keep: stepIDs}}
}

func drafting(reply string) astralis.Options {
	return redoing(scripted(script{"draft": {text(reply)}}), "1")
}

func TestAnEffectOnAResultThatHasChanged(t *testing.T) {
	var acted []string
	act := func(draft string) (string, error) { acted = append(acted, draft); return draft, nil }
	after := func(effect func(ctx context.Context, draft string) (string, error)) (*flow, *disk) {
		w, d := define(func(ctx context.Context) (string, error) {
			draft, err := say(ctx, "draft")
			if err != nil {
				return "", err
			}
			return astralis.Go(ctx, "later", func(ctx context.Context) (string, error) { return effect(ctx, draft) }).Wait()
		}), new(disk)
		acted = nil
		d.succeeds(t, w, scripted(script{"draft": {text("old")}}), "old")
		d.succeeds(t, w, drafting("old"), "old")
		equal(t, acted, []string{"old"})
		return w, d
	}
	memory := astralis.Memory{Dir: t.TempDir()}
	for _, effect := range []func(context.Context, string) (string, error){
		func(ctx context.Context, draft string) (string, error) {
			return astralis.Do(ctx, "send", func(context.Context) (string, error) { return act(draft) })
		},
		func(ctx context.Context, draft string) (string, error) {
			return astralis.MemoryUpdate(ctx, "send", memory, "key", func(string) (string, error) { return act(draft) })
		},
	} {
		w, d := after(effect)
		equal(t, stopped(t, errOf(d.run(t, w, drafting("new"))), journal.Outdated, "has changed since"), "2.1")
		// The choice stays open, for a replay too.
		stopped(t, errOf(d.run(t, w, astralis.Options{})), journal.Outdated)
		stopped(t, errOf(d.replay(t, w)), journal.Outdated)
		expect[*astralis.ConfigError](t, errOf(d.run(t, w, keeping("3"))), `no step "3"`)

		kept := &disk{data: slices.Clone(d.data)}
		kept.succeeds(t, w, keeping("2"), "old")
		kept.succeeds(t, w, drafting("new"), "old")
		equal(t, acted, []string{"old"})

		d.succeeds(t, w, redoing(astralis.Options{}, "2.1"), "new")
		equal(t, acted, []string{"old", "new"})
	}

	w, d := after(func(ctx context.Context, draft string) (string, error) {
		return astralis.DoIdempotent(ctx, "save", func(context.Context) (string, error) { return act(draft) })
	})
	d.succeeds(t, w, drafting("new"), "new")
	d.succeeds(t, w, supplying("1", `"mine"`), "mine")
	equal(t, acted, []string{"old", "new", "mine"})
}

func TestAChangeOutdatesAnEffectHoweverTheValueTravels(t *testing.T) {
	send := func(ctx context.Context, draft string) (string, error) {
		return astralis.Do(ctx, "send", func(context.Context) (string, error) { return draft, nil })
	}
	byVariable := define(func(ctx context.Context) (draft string, err error) {
		_, _ = astralis.Fanout(ctx, "each", []int{1}, 1, func(ctx context.Context, _, _ int) (done none, _ error) {
			draft, err = say(ctx, "draft")
			return done, err
		})
		return send(ctx, draft)
	})
	byTask := define(func(ctx context.Context) (string, error) {
		drafted := astralis.Go(ctx, "first", func(ctx context.Context) (string, error) { return say(ctx, "draft") })
		return astralis.Go(ctx, "second", func(ctx context.Context) (string, error) {
			draft, _ := drafted.Wait()
			return send(ctx, draft)
		}).Wait()
	})
	for _, c := range []struct {
		w           *flow
		draft, send string
	}{{byVariable, "1.1.1", "2"}, {byTask, "1.1", "2.1"}} {
		synctest.Test(t, func(t *testing.T) {
			var d disk
			d.succeeds(t, c.w, scripted(script{"draft": {slowly(time.Second, text("old"))}}), "old")
			equal(t, stopped(t, errOf(d.run(t, c.w, redoing(scripted(script{"draft": {text("new")}}), c.draft))), journal.Outdated), c.send)
			stopped(t, errOf(d.run(t, c.w, astralis.Options{})), journal.Outdated)
			d.succeeds(t, c.w, redoing(astralis.Options{}, c.send), "new")
		})
	}
}

func TestAnEffectThatFollowedTheErrorThatIsTriedAgain(t *testing.T) {
	w := define(func(ctx context.Context) (string, error) {
		_, err := say(ctx, "draft")
		status, lost := astralis.Do(ctx, "tell", func(context.Context) (string, error) { return fmt.Sprint("failed: ", err != nil), nil })
		return status, errors.Join(err, lost)
	})
	var d disk
	failing := func(message string) astralis.Options {
		return scripted(script{"draft": {astralistest.Fail(&model.Error{Message: message})}})
	}
	for range 2 {
		expect[*astralis.GatewayError](t, errOf(d.run(t, w, failing("busy"))))
	}
	stopped(t, errOf(d.run(t, w, failing("refused"))), journal.Outdated)
	expect[*astralis.GatewayError](t, errOf(d.run(t, w, keeping("2"))), "refused")
	stopped(t, errOf(d.run(t, w, scripted(script{"draft": {text("ok")}}))), journal.Outdated)
	d.succeeds(t, w, redoing(astralis.Options{}, "2"), "failed: false")
}

func TestRedoBeforeAStepThatWasCutShort(t *testing.T) {
	w := chain("one", "after $")
	var d disk
	d.succeeds(t, w, scripted(script{"*": {echo}}), "after one")
	d.crashAfter(t, journal.TypeInferenceResponse, "2")
	d.succeeds(t, w, redoing(scripted(script{"link1": {text("other")}, "link2": {echo}}), "1"), "after other")
}

func TestStepThatIsTakenAgainCanBeCanceled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := chain("one", "after $")
		var d disk
		d.succeeds(t, w, scripted(script{"*": {echo}}), "after one")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		stopped(t, errOf(d.runIn(ctx, t, w, redoing(scripted(script{"link1": {text("other")}, "link2": {slowly(time.Hour, echo)}}), "1"))), journal.Canceled)
		equal(t, time.Since(began), time.Second)
	})
}

func TestRedoInsideAFinishedEffectIsRefused(t *testing.T) {
	tools := allowAll(t, tool.Func("nest", "", func(ctx context.Context, _ none) (string, error) { return say(ctx, "inner") }))
	w := define(func(ctx context.Context) (string, error) {
		_, _ = astralis.Tool(ctx, tools, "nest", none{})
		return astralis.Do(ctx, "outer", func(ctx context.Context) (string, error) { return say(ctx, "inner") })
	})
	var d disk
	d.succeeds(t, w, scripted(script{"inner": {text("old")}}), "old")
	for _, id := range []string{"1.1", "2.1"} {
		expect[*astralis.ConfigError](t, errOf(d.run(t, w, redoing(astralis.Options{}, id))), "the step that holds it")
	}
	d.succeeds(t, w, redoing(scripted(script{"inner": {text("new")}}), "2"), "new")
}

func TestOnlyTheErrorThatEndedTheRunIsTriedAgain(t *testing.T) {
	cleanups := 0
	w := define(func(ctx context.Context) (string, error) {
		_, handled := say(ctx, "optional")
		got, err := say(ctx, "needed")
		if err != nil {
			_, _ = counting(&cleanups)(ctx, "apologise")
			return "", fmt.Errorf("giving up: %w", err)
		}
		more, err := say(ctx, "more")
		return fmt.Sprint(got, more, as[*astralis.GatewayError](t, handled).Status), err
	})
	down := astralistest.Fail(&model.Error{Status: 503})
	var d disk
	for range 2 {
		expect[*astralis.GatewayError](t, errOf(d.run(t, w, scripted(script{"*": {down}}))), "giving up")
	}
	d.succeeds(t, w, scripted(script{"*": {text("ok ")}}), "ok ok 503")
	equal(t, cleanups, 1)
	equal(t, d.read(t).Spend().Calls, 5)
}

func TestModelFactsComeFromTheJournal(t *testing.T) {
	w := inferSaid(astralis.Ask{Prompt: "Greet."})
	var d disk
	d.succeeds(t, w, scripted(script{"ask": {answer(said{"hi"})}}), "hi")
	d.crashAfter(t, journal.TypeInferenceResponse, "1")
	d.succeeds(t, w, astralis.Options{Provider: &astralistest.Model{Info: model.Info{Name: "new/default", StructuredOutput: model.ViaJSONSchema}}}, "hi")
}

func TestApprove(t *testing.T) {
	w := define(func(ctx context.Context) (string, error) {
		decision, err := astralis.Approve(ctx, "send", "Send it?", "the draft")
		return decision.Approver + decision.Note, err
	})
	with := func(d astralis.Decision, err error) astralis.Options {
		return astralis.Options{Approver: func(_ context.Context, q astralis.Question) (astralis.Decision, error) {
			equal(t, q, astralis.Question{StepID: "1", Name: "send", Question: "Send it?", Details: "the draft"})
			return d, err
		}}
	}
	var d disk
	expect[*astralis.ApprovalUnavailableError](t, errOf(d.run(t, w, with(astralis.Decision{Approved: true}, io.EOF))), "EOF")
	equal(t, payloads[journal.Approval](t, &d), nil)
	equal(t, as[*astralis.ApprovalRejectedError](t, errOf(d.run(t, w, astralis.Options{}))).Approver, "deny-all")
	equal(t, as[*astralis.ApprovalRejectedError](t, errOf(d.run(t, w, with(astralis.Decision{Note: "rude"}, nil)))).Note, "rude")
	d.succeeds(t, w, with(astralis.Decision{Approved: true, Approver: "me", Note: "!"}, nil), "me!")
}

func TestOnlyTheAnsweredWorkerGoesOn(t *testing.T) {
	var drafted, sent atomic.Int32
	draft := "v1"
	w := define(func(ctx context.Context) (string, error) {
		notes, err := astralis.Fanout(ctx, "each", make([]int, 3), 1, func(ctx context.Context, _, _ int) (string, error) {
			_, _ = astralis.Do(ctx, "draft", func(context.Context) (int32, error) { return drafted.Add(1), nil })
			decision, err := astralis.Approve(ctx, "ok", "Send?", draft)
			if err != nil {
				return "no", nil
			}
			return astralis.Do(ctx, "send", func(context.Context) (string, error) { sent.Add(1); return decision.Note, nil })
		})
		return strings.Join(notes, " "), err
	})
	var d disk
	waiting := func(opts astralis.Options) (ids []string) {
		stopped(t, errOf(d.run(t, w, opts)), journal.Waiting)
		parked, err := journal.Decode[journal.RunParked](d.read(t).Last())
		must(t, err)
		for _, q := range parked.Waiting {
			ids = append(ids, q.StepID)
		}
		return ids
	}
	equal(t, waiting(astralis.Options{Park: true}), []string{"1.1.2", "1.2.2", "1.3.2"})
	draft = "v2" // a yes to the first draft is not one to this
	equal(t, waiting(answering("1.2.2", true, "b")), []string{"1.1.2", "1.2.2", "1.3.2"})
	equal(t, waiting(answering("1.2.2", true, "b")), []string{"1.1.2", "1.3.2"})
	equal(t, sent.Load(), 1)
	expect[*astralis.ConfigError](t, errOf(d.run(t, w, answering("1.2.2", true, ""))), "not waiting")
	equal(t, waiting(answering("1.1.2", false, "")), []string{"1.3.2"})
	d.succeeds(t, w, answering("1.3.2", true, "c"), "no b c")
	equal(t, []int32{drafted.Load(), sent.Load()}, []int32{3, 2})
}

func TestResumeAFileThatEndsInsideALine(t *testing.T) {
	w, opts := chain("one", "twö"), scripted(script{"*": slices.Repeat([]astralistest.Reply{echo}, 50)})
	var whole disk
	whole.succeeds(t, w, opts, "twö")
	second := bytes.IndexByte(whole.data, '\n') + 1
	for _, size := range []int{second - 1, second + 1, bytes.Index(whole.data, []byte("ö")) + 1, len(whole.data) - 2, len(whole.data) - 1} {
		path := (&disk{data: whole.data[:size]}).save(t)
		for range 2 {
			result, err := w.Resume(t.Context(), path, opts)
			must(t, err)
			equal(t, result.Output, "twö")
		}
		must(t, errOf(w.Replay(t.Context(), path)))
	}
}

func TestReplayStepAcceptsAStepThatStopsAsRecorded(t *testing.T) {
	ask := func(prompt string) *flow {
		return define(func(ctx context.Context) (string, error) {
			return astralis.Infer[string](ctx, "say", astralis.Ask{Prompt: prompt})
		})
	}
	var d disk
	if _, err := d.run(t, ask("Speak."), scripted(script{"say": {text("")}})); err == nil {
		t.Fatal("an empty reply was accepted")
	}
	// The journal is cut after the request, after the reply, and after the step's error.
	lines := bytes.SplitAfter(d.data, []byte("\n"))
	for n := 3; n <= 5; n++ {
		past, err := journal.Read(bytes.NewReader(bytes.Join(lines[:n], nil)))
		must(t, err)
		result, err := ask("Speak.").ReplayStep(t.Context(), past, "1")
		must(t, err)
		equal(t, result.Output, "")
	}
	_, err := ask("Shout.").ReplayStep(t.Context(), d.read(t), "1")
	if stop, ok := errors.AsType[*astralis.InterruptedError](err); !ok || stop.Reason != journal.Diverged {
		t.Errorf("a changed prompt gave %v", err)
	}
}
