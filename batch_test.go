package astralis_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/view/compare"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// lookUps runs an agent of several turns for each of a few items, by the given fan-out.
func lookUps(t *testing.T, named bool) *journal.Run {
	tools := allowAll(t, tool.Func("find", "Finds it.", func(ctx context.Context, _ none) (string, error) { return astralis.CurrentStep(ctx).ID, nil }))
	each := func(ctx context.Context, item string) (string, error) {
		return astralis.Agent[string](ctx, "search", astralis.Ask{System: "Be brief.", Prompt: "Find " + item}, astralis.Loop{Tools: tools, MaxTurns: 5})
	}
	w := define(func(ctx context.Context) (string, error) {
		items := []string{"a", "b", "c"}
		if named {
			found, err := astralis.FanoutWorkflow(ctx, "items", items, 2, astralis.Define("each", each))
			return fmt.Sprint(found), err
		}
		found, err := astralis.Fanout(ctx, "items", items, 2, func(ctx context.Context, item string, _ int) (string, error) { return each(ctx, item) })
		return fmt.Sprint(found), err
	})
	d, find := new(disk), astralistest.Call("find", none{})
	d.succeeds(t, w, scripted(script{"search": {find, find, astralistest.Answer("here")}}), "[here here here]")
	return d.read(t)
}

func TestFanoutWorkflowLeavesTheJournalOfAFanout(t *testing.T) {
	result, err := compare.Runs(lookUps(t, true), lookUps(t, false))
	must(t, err)
	equal(t, result.Differences, nil)
	equal(t, result.Steps, 7)
}

func TestAMergedBatchKeepsItsRequests(t *testing.T) {
	part, d := lookUps(t, true), new(disk)
	w := store.NewWriter(d, d, "memory", "whole", 0)
	_, err := w.Write("", part.Start)
	must(t, err)
	for _, p := range []journal.Payload{part.Step("1").StepStart, journal.BatchStart{Key: "out"}, journal.BatchStart{Key: "in"}} {
		_, err = w.Write("1", p)
		must(t, err)
	}
	must(t, store.NewRecorder(w, nil).Merge("1", "in", part))

	requests := func(run *journal.Run) (all []*model.Request) {
		for _, e := range run.Events {
			if e.Type == journal.TypeInferenceRequest {
				request, err := run.Request(e.Seq)
				must(t, err)
				all = append(all, request)
			}
		}
		return all
	}
	whole := d.read(t)
	equal(t, len(requests(whole)), 9)
	equal(t, requests(whole), requests(part))
	equal(t, cluster.OpenBatches(whole), map[string]string{"out": "1"})
}
