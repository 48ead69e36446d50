//go:build unix

package astralis_test

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// instant is a provider that takes no time, so that all the time is the library's.
type instant struct {
	astralistest.Model
	reply func(*model.Request) *model.Reply
}

func (p *instant) Generate(_ context.Context, req *model.Request, _ func(model.Delta)) (*model.Reply, error) {
	return p.reply(req), nil
}

func callReply(name, args string) *model.Reply {
	return &model.Reply{Content: model.Content{{Type: model.ToolCall, ID: "call_1", Name: name, Arguments: args}}, Stop: model.StopToolUse, Usage: &model.Usage{Input: 60, Output: 12}}
}

func judging(b *testing.B) astralis.Options {
	reply := callReply("submit_result", `{"symptom":"blurry logo","affects":"one-user"}`)
	return astralis.Options{Provider: &instant{reply: func(*model.Request) *model.Reply { return reply }}, RunsDir: b.TempDir(), Secrets: []string{secret}}
}

func classify(ctx context.Context) (Impact, error) {
	return astralis.Infer[Impact](ctx, "classify", astralis.Ask{Prompt: "What is wrong, and for whom?\n\nThe logo is blurry."})
}

var inSequence = astralis.Define("sequence", func(ctx context.Context, n int) (last Impact, err error) {
	for i := 0; i < n && err == nil; i++ {
		last, err = classify(ctx)
	}
	return last, err
})

var inParallel = astralis.Define("parallel", func(ctx context.Context, n int) (int, error) {
	all, err := astralis.Fanout(ctx, "each", make([]none, n), 64, func(ctx context.Context, _ none, _ int) (Impact, error) { return classify(ctx) })
	return len(all), err
})

// measure reports the processor time of each of n units of work, which other
// load on the machine disturbs less than it does the clock.
func measure(b *testing.B, n int, unit string) (stop func()) {
	used := func() time.Duration {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	b.ReportAllocs()
	b.ResetTimer()
	before := used()
	return func() { b.ReportMetric(float64(used()-before)/float64(b.N*n), "cpu-ns/"+unit) }
}

// BenchmarkInfer is what the library adds to a typed call, with its four lines in a journal file.
func BenchmarkInfer(b *testing.B) {
	opts := judging(b)
	defer measure(b, 1, "call")()
	must(b, errOf(inSequence.Run(b.Context(), b.N, opts)))
}

func BenchmarkReplay(b *testing.B) {
	const steps = 10_000
	first, err := inSequence.Run(b.Context(), steps, judging(b))
	must(b, err)
	defer measure(b, steps, "step")()
	for b.Loop() {
		must(b, errOf(inSequence.Replay(b.Context(), first.Journal)))
	}
	b.ReportMetric(float64(b.N*steps)/b.Elapsed().Seconds(), "steps/s")
}

func BenchmarkFanout(b *testing.B) {
	for _, items := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("run/", items), func(b *testing.B) {
			opts := judging(b)
			defer measure(b, items, "item")()
			for b.Loop() {
				must(b, errOf(inParallel.Run(b.Context(), items, opts)))
			}
		})
		b.Run(fmt.Sprint("resume/", items), func(b *testing.B) {
			opts := judging(b)
			opts.Budget.ModelCalls = items - 100
			first, err := inParallel.Run(b.Context(), items, opts)
			stopped(b, err, journal.OverBudget)
			info, err := os.Stat(first.Journal)
			must(b, err)
			opts.Budget.ModelCalls = items
			defer measure(b, items, "item")()
			for b.Loop() {
				must(b, os.Truncate(first.Journal, info.Size()))
				must(b, errOf(inParallel.Resume(b.Context(), first.Journal, opts)))
			}
		})
	}
}

func BenchmarkAgent(b *testing.B) {
	for _, c := range []struct{ turns, window int }{{200, 1e9}, {2000, 1e9}, {2000, 32_000}} {
		b.Run(fmt.Sprint(c.turns, "-turns-in-", c.window), func(b *testing.B) {
			turn := 0
			p := &instant{reply: func(*model.Request) *model.Reply {
				if turn++; turn%c.turns == 0 {
					return callReply("submit_result", `{"text":"done"}`)
				}
				reply := callReply("read", `{"id":"file`+strconv.Itoa(turn)+`.go"}`)
				reply.Usage = nil
				return reply
			}}
			p.Info.ContextWindow = c.window
			w := agentWith(astralis.Loop{Tools: reader(b, 1000), MaxTurns: c.turns})
			opts := astralis.Options{Provider: p, RunsDir: b.TempDir()}
			defer measure(b, c.turns, "turn")()
			for b.Loop() {
				must(b, errOf(w.Run(b.Context(), none{}, opts)))
			}
		})
	}
}
