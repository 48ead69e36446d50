package astralis_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

type errand struct {
	Name  string `json:"name"`
	Alone bool   `json:"alone,omitzero"`
}

// errandTool runs in parallel, except for the calls that say otherwise.
func errandTool(run func(context.Context, errand) (string, error)) tool.Tool {
	t := repeatable(tool.Func("errand", "", run))
	t.Parallel = func(args json.RawMessage) bool { return !bytes.Contains(args, []byte("alone")) }
	return t
}

// errands returns a reply with a call for each name. One in capitals runs alone.
func errands(names ...string) astralistest.Reply {
	var replies []astralistest.Reply
	for _, name := range names {
		replies = append(replies, astralistest.Call("errand", errand{Name: name, Alone: name == strings.ToUpper(name)}))
	}
	return astralistest.Together(replies...)
}

// allResults replies with the results that the request holds.
func allResults(ctx context.Context, req *model.Request) (*model.Reply, error) {
	var results []string
	for _, m := range req.Messages {
		if m.Role == model.RoleTool {
			results = append(results, m.Content.Text())
		}
	}
	return astralistest.Text(strings.Join(results, "|"))(ctx, req)
}

// sendingErrands returns a workflow of one agent, whose policy asks about the errand
// "asked", and refuses the errand "refused".
func sendingErrands(t testing.TB, onError astralis.OnToolError, run func(context.Context, errand) (string, error)) *flow {
	rule := tool.RuleFunc(func(r tool.Request) tool.Decision {
		switch {
		case bytes.Contains(r.Args, []byte("asked")):
			return tool.Ask("Allow it?")
		case bytes.Contains(r.Args, []byte("refused")):
			return tool.Refuse("no")
		}
		return tool.Allow()
	})
	tools, err := tool.NewSet(tool.Policy{"errand": rule}, errandTool(run))
	must(t, err)
	return define(func(ctx context.Context) (string, error) {
		return astralis.Agent[string](ctx, "main", astralis.Ask{Prompt: "Go."}, astralis.Loop{Tools: tools, MaxTurns: 3, OnToolError: onError})
	})
}

func TestParallelCallsOverlapUpToALimitAndKeepTheirOrder(t *testing.T) {
	for names, want := range map[string]time.Duration{"a b c": time.Second, "a b C d e": 3 * time.Second, "a b c d e f g h i": 2 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			w := sendingErrands(t, "", func(ctx context.Context, e errand) (string, error) {
				time.Sleep(time.Second)
				return e.Name + astralis.CurrentStep(ctx).ID, nil
			})
			var results []string
			for i, name := range strings.Fields(names) {
				results = append(results, fmt.Sprint(name, "1.", i+1))
			}
			began := time.Now()
			new(disk).succeeds(t, w, scripted(script{"main": {errands(strings.Fields(names)...), allResults}}), strings.Join(results, "|"))
			equal(t, time.Since(began), want)
		})
	}
}

func TestParallelSubAgentsAreResumedFromEveryLine(t *testing.T) {
	look := allowAll(t, repeatable(tool.Func("look", "", func(ctx context.Context, _ none) (string, error) {
		return astralis.CurrentStep(ctx).ID, nil
	})))
	w := sendingErrands(t, astralis.ReportRefusals, func(ctx context.Context, e errand) (string, error) {
		if e.Name == "broken" {
			return "", errors.New("it broke")
		}
		return astralis.Agent[string](ctx, "sub-"+e.Name, astralis.Ask{Prompt: e.Name}, astralis.Loop{Tools: look, MaxTurns: 2})
	})
	replies := script{
		"main":  {errands("a", "refused", "broken", "asked", "b", "refused"), errands("C", "d"), allResults},
		"sub-*": {calls("look", none{}), allResults},
	}
	byRound := func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		round := len(slices.DeleteFunc(slices.Clone(req.Messages), func(m model.Message) bool { return m.Role != model.RoleAssistant }))
		if req.Origin.StepName == "main" {
			return replies["main"][round](ctx, req)
		}
		return replies["sub-*"][round](ctx, req)
	}
	options := func() astralis.Options {
		opts := scripted(script{"*": {byRound, byRound, byRound}})
		opts.Approver = func(context.Context, astralis.Question) (astralis.Decision, error) {
			return astralis.Decision{Approved: true}, nil
		}
		return opts
	}
	const want = "1.1.1|Not run: no|it broke|1.4.1|1.5.1|Not run: no|1.6.1|1.7.1"
	var whole disk
	whole.succeeds(t, w, options(), want)
	var kept []byte
	for line := range bytes.Lines(whole.data) {
		kept = append(kept, line...)
		d := disk{data: slices.Clone(kept)}
		d.succeeds(t, w, options(), want)
		equal(t, len(payloads[journal.InferenceResponse](t, &d)), 13) // none is paid for twice
	}
}

func TestParallelCallsParkTogetherAndAreAnsweredInAnyOrder(t *testing.T) {
	var d disk
	w := sendingErrands(t, "", func(ctx context.Context, _ errand) (string, error) { return confirm(ctx) })
	m := &astralistest.Model{Script: script{"main": {errands("a", "b"), allResults}}}
	stopped(t, errOf(d.run(t, w, on(m, parking))), journal.Waiting)
	d.waitsAt(t, "1.1.1", "1.2.1")
	stopped(t, errOf(d.run(t, w, on(m, answering("1.2.1", true, "second")))), journal.Waiting)
	d.waitsAt(t, "1.1.1")
	d.succeeds(t, w, on(m, answering("1.1.1", true, "first")), "first|second")
}

func TestAParallelCallThatFailsTheAgentIsMadeAgainByAResume(t *testing.T) {
	var d disk
	broken := true
	w := sendingErrands(t, astralis.FailOnError, func(_ context.Context, e errand) (string, error) {
		if e.Name == "a" && broken {
			return "", errors.New("it broke")
		}
		return e.Name, nil
	})
	m := &astralistest.Model{Script: script{"main": {errands("a", "b", "C"), allResults}}}
	equal(t, as[*astralis.ToolError](t, errOf(d.run(t, w, on(m, astralis.Options{})))).Message, "it broke")
	equal(t, len(payloads[journal.ToolResult](t, &d)), 2) // the one that ran beside it has its result
	broken = false
	d.succeeds(t, w, on(m, astralis.Options{}), "a|b|C")
}

func TestAParallelToolMustBeRepeatable(t *testing.T) {
	once := errandTool(func(context.Context, errand) (string, error) { return "", nil })
	once.Repeatable = false
	_, err := tool.NewSet(tool.Policy{"errand": tool.Unrestricted{}}, once)
	expect[error](t, err, "must be Repeatable")
}
