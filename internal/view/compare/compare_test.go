package compare_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/view/compare"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

type body = func(context.Context) error

func define(fn body) *astralis.Workflow[int, int] {
	return astralis.Define("test", func(ctx context.Context, n int) (int, error) { return n, fn(ctx) })
}

func load(t *testing.T, path string) *journal.Run {
	t.Helper()
	run, err := journal.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func record(t *testing.T, fn body, script at.Script) *journal.Run {
	t.Helper()
	result, _ := define(fn).Run(t.Context(), time.Now().Nanosecond(), at.Options(t, script))
	return load(t, result.Journal)
}

func compared(t *testing.T, a, b *journal.Run) (*compare.Result, []string) {
	t.Helper()
	result, err := compare.Runs(a, b)
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, d := range result.Differences {
		found = append(found, string(d.Kind)+" "+d.StepID)
	}
	return result, found
}

// noisy adds all that differs from one call to the next at a real provider.
func noisy(reply at.Reply) at.Reply {
	return func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		r, err := reply(ctx, req)
		if err != nil {
			return nil, err
		}
		r = &model.Reply{Content: slices.Clone(r.Content), Stop: r.Stop, Usage: &model.Usage{Output: int(rand.Text()[0])}}
		for i, b := range r.Content {
			r.Content[i].Opaque = fmt.Appendf(nil, "%q", rand.Text())
			if b.Type == model.ToolCall {
				r.Content[i].ID = rand.Text()
			}
		}
		return r, nil
	}
}

func infer(name, prompt string) body {
	return func(ctx context.Context) error {
		_, err := astralis.Infer[string](ctx, name, astralis.Ask{Prompt: prompt})
		return err
	}
}

func do(value string, err error) body {
	return func(ctx context.Context) error {
		_, err := astralis.Do(ctx, "do", func(context.Context) (string, error) { return value, err })
		return err
	}
}

func then(steps ...body) body {
	return func(ctx context.Context) error {
		for _, step := range steps {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

type query struct {
	Key string `json:"key"`
}

func agent(system, found string, limits astralis.ContextLimits) body {
	return func(ctx context.Context) error {
		look := tool.Func("look", "Looks up.", func(context.Context, query) (string, error) { return found, nil })
		tools, err := tool.NewSet(tool.Policy{"look": tool.Unrestricted{}}, look)
		if err == nil {
			_, err = astralis.Agent[string](ctx, "agent", astralis.Ask{System: system, Prompt: "Go."}, astralis.Loop{Tools: tools, MaxTurns: 50, Context: limits})
		}
		return err
	}
}

func TestKindsOfDifference(t *testing.T) {
	say := func(text string) at.Script { return at.Script{"*": {noisy(at.Text(text))}} }
	look := func(turns int, last string) at.Script {
		calls := slices.Repeat([]at.Reply{noisy(at.Call("look", query{"k"}))}, turns)
		return at.Script{"*": append(calls, noisy(at.Text(last)))}
	}
	chain := func(ctx context.Context) error {
		first, _ := astralis.Infer[string](ctx, "first", astralis.Ask{Prompt: "Begin."})
		return infer("second", "After "+first)(ctx)
	}
	plain := func(system, found string) body { return agent(system, found, astralis.ContextLimits{}) }
	cramped := agent("", strings.Repeat("x ", 400), astralis.ContextLimits{Bytes: 6000, SummaryBytes: 500})
	for name, c := range map[string]struct {
		a, b             body
		scriptA, scriptB at.Script
		want             []string
		shows            string
	}{
		"only the input":     {chain, chain, say("x"), say("x"), nil, "identical: 2 step(s)"},
		"only call ids":      {plain("s", "1"), plain("s", "1"), look(3, "x"), look(3, "x"), nil, "identical"},
		"ids across cuts":    {cramped, cramped, look(20, "x"), look(20, "x"), nil, "identical"},
		"a reply, then more": {chain, chain, say("x"), say("y"), []string{"different_response 1", "different_request 2"}, "\n-x\n+y\n"},
		"a late reply":       {plain("s", "1"), plain("s", "1"), look(3, "x"), look(3, "y"), []string{"different_response 1"}, "model call 3: same request"},
		"a prompt":           {infer("a", "old"), infer("a", "new"), say("x"), say("x"), []string{"different_request 1"}, "\n-old\n+new\n"},
		"a system prompt":    {plain("old", "1"), plain("new", "1"), look(2, "x"), look(2, "x"), []string{"different_request 1"}, "\n-old\n+new\n"},
		"a tool's result":    {plain("s", "1"), plain("s", "2"), look(2, "x"), look(2, "x"), []string{"different_outcome 1"}, "\n-1\n+2\n"},
		"a name":             {infer("a", "p"), infer("b", "p"), say("x"), say("x"), []string{"different_step 1"}, "different paths"},
		"one more step":      {do("", nil), then(do("", nil), do("", nil)), nil, nil, []string{"different_step 2"}, `only run B has do "do"`},
		"plain code":         {do("1", nil), do("2", nil), nil, nil, []string{"different_outcome 1"}, "-\"1\"\n+\"2\""},
		"one failure":        {do("", nil), do("", errors.New("boom")), nil, nil, []string{"different_outcome 1"}, "succeeded in run A and failed in run B"},
		"two failures":       {do("", errors.New("bang")), do("", errors.New("boom")), nil, nil, []string{"different_outcome 1"}, "different errors"},
		"the run's own end":  {then(), func(context.Context) error { return errors.New("boom") }, nil, nil, []string{"different_outcome "}, "+error: boom"},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := record(t, c.a, c.scriptA), record(t, c.b, c.scriptB)
			result, found := compared(t, a, b)
			if !slices.Equal(found, c.want) || !strings.Contains(result.String(), c.shows) {
				t.Errorf("want %q and %q in:\n%s", c.want, c.shows, result)
			}
			if _, reversed := compared(t, b, a); !slices.Equal(found, reversed) {
				t.Errorf("found %q one way round and %q the other", found, reversed)
			}
		})
	}
}

// The prompt of a later turn is mostly references, to messages that hold call ids.
func TestAChangeDeepInAConversation(t *testing.T) {
	chat := func(second string) body {
		return func(ctx context.Context) error {
			tools, _ := tool.NewSet(tool.Policy{"look": tool.Unrestricted{}}, tool.Func("look", "Looks up.", func(context.Context, query) (string, error) { return "found", nil }))
			loop := astralis.Loop{Tools: tools, MaxTurns: 5, Conversation: new(astralis.Conversation)}
			for _, prompt := range []string{"one", second, "three"} {
				if _, err := astralis.Agent[string](ctx, "turn", astralis.Ask{Prompt: prompt}, loop); err != nil {
					return err
				}
			}
			return nil
		}
	}
	script := at.Script{"*": {noisy(at.Call("look", query{"k"})), at.Text("ok")}}
	_, found := compared(t, record(t, chat("two"), script), record(t, chat("2"), script))
	if want := []string{"different_request 2", "different_request 3"}; !slices.Equal(found, want) {
		t.Errorf("found %q, want %q", found, want)
	}
}

func TestTheOrderOfParallelStepsIsIgnored(t *testing.T) {
	finishing := func(first int) body {
		return func(ctx context.Context) error {
			turn := make(chan struct{})
			_, err := astralis.Fanout(ctx, "each", []int{0, 1}, 2, func(ctx context.Context, n, _ int) (int, error) {
				if n == first {
					defer close(turn)
				} else {
					<-turn
				}
				return n, infer("ask", fmt.Sprint(n))(ctx)
			})
			return err
		}
	}
	script := at.Script{"*": {at.Text("x")}}
	if result, _ := compared(t, record(t, finishing(0), script), record(t, finishing(1), script)); !result.Identical || result.Steps != 5 {
		t.Error(result)
	}
}

// A failed run takes steps on its way out. The resumed one comes back to some, and not to the rest.
func TestAResumedRunEqualsAnUnbrokenOne(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		steps := rapid.IntRange(1, 4).Draw(r, "steps")
		broken := fmt.Sprint(rapid.IntRange(1, steps).Draw(r, "broken"))
		tail := func(n int) body { return then(slices.Repeat([]body{infer("tail", "p")}, n)...) }
		always, cleanup := tail(rapid.IntRange(0, 2).Draw(r, "always")), tail(rapid.IntRange(0, 2).Draw(r, "cleanup"))
		work := then(slices.Repeat([]body{agent("s", "1", astralis.ContextLimits{})}, steps)...)
		flow := func(ctx context.Context) error {
			err := work(ctx)
			if _ = always(ctx); err != nil {
				_ = cleanup(ctx)
			}
			return err
		}
		call := noisy(at.Call("look", query{"k"}))
		good := at.Script{"agent": {call, at.Text("x")}, "tail": {at.Text("y")}}
		bad := at.Script{"agent": good["agent"], "tail": good["tail"], broken: {call, at.Fail(errors.New("down"))}}
		rest := at.Script{"agent": good["agent"], "tail": good["tail"], broken: {at.Text("x")}}

		failed, err := define(flow).Run(t.Context(), 0, at.Options(t, bad))
		if err == nil {
			r.Fatal("the first run was to fail")
		}
		unbroken := record(t, flow, good)
		if result, _ := compared(t, unbroken, load(t, failed.Journal)); result.Identical {
			r.Fatal("a failed run equals one that succeeded")
		}
		if _, err := define(flow).Resume(t.Context(), failed.Journal, at.Options(t, rest)); err != nil {
			r.Fatal(err)
		}
		if result, _ := compared(t, unbroken, load(t, failed.Journal)); !result.Identical {
			r.Fatal(result)
		}
	})
}

func TestAnotherHashVersionIsRefused(t *testing.T) {
	script := at.Script{"*": {at.Text("x")}}
	a, b := record(t, infer("a", "p"), script), record(t, infer("a", "p"), script)
	request := b.Step("1").Actions[0].Begin
	request.Data = []byte(strings.Replace(string(request.Data), `"hashVersion":1`, `"hashVersion":7`, 1))
	if _, err := compare.Runs(a, b); err == nil || !strings.Contains(err.Error(), "hashVersion 7") {
		t.Errorf("got %v", err)
	}
}
