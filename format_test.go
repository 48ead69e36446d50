package astralis_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// Journals and memory outlive the program that wrote them. The files here were
// written by format 1, and are never written again: a new format gets its own.
const format1 = "testdata/format1"

var sinkMemory = astralis.Memory{Dir: filepath.Join(format1, "memory")}

// kitchenSink takes a step of each kind.
var kitchenSink = astralis.Define("kitchen-sink", func(ctx context.Context, order Order) (string, error) {
	tools, err := orderTools()
	if err != nil {
		return "", err
	}
	visits, err := astralis.MemoryUpdate(ctx, "count", sinkMemory, "visits", func(old tally) (tally, error) { return tally{old.Runs + 1}, nil })
	if err != nil {
		return "", err
	}
	if _, err = say(ctx, "optional"); typeOf[*astralis.GatewayError](err) == "" {
		return "", fmt.Errorf("the optional step gave %w", err)
	}
	status := astralis.Go(ctx, "status", func(ctx context.Context) (tool.Result, error) { return astralis.Tool(ctx, tools, "status", order) })
	if _, err := status.Wait(); err != nil {
		return "", err
	}
	reply, err := astralis.Agent[said](ctx, "support",
		astralis.Ask{Prompt: "Where is order " + order.ID + "?", Skills: []astralis.Skill{{Name: "tone", Body: "Be kind.", Hash: "abc"}}},
		astralis.Loop{Tools: tools, MaxTurns: 9, OnToolError: astralis.ReportRefusals, Context: astralis.ContextLimits{Bytes: 1400}})
	if err != nil {
		return "", err
	}
	if _, err := astralis.Fanout(ctx, "checks", []string{"It apologises."}, 2, func(ctx context.Context, claim string, _ int) ([]string, error) {
		return astralis.Verify(ctx, "check", astralis.Check{Claim: claim, Evidence: reply.Text})
	}); err != nil {
		return "", err
	}
	if _, err := astralis.Approve(ctx, "review", "Send it?", reply.Text); err != nil {
		return "", err
	}
	return astralis.Do(ctx, "send", func(context.Context) (string, error) {
		result, err := status.Wait()
		return fmt.Sprintf("%s %s Visit %d.", result.Text, reply.Text, visits.Runs), err
	})
})

func TestFormat1StillOpens(t *testing.T) {
	const want = "Order 7 has shipped. Sorry for the wait. Visit 3."
	path := filepath.Join(format1, journal.FileName)
	equal(t, astralistest.Replay(t, kitchenSink, path), want)
	new(disk).succeeds(t, readTally(sinkMemory, "visits"), astralis.Options{}, "3 true")

	data, err := os.ReadFile(path)
	must(t, err)
	parked := &disk{data: data}
	parked.crashAfter(t, journal.TypeRunParked, "")
	result, err := kitchenSink.Resume(t.Context(), parked.save(t), answering("6", true, ""))
	must(t, err)
	equal(t, result.Output, want)
}
