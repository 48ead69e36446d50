package browser_test

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/view/report"
	"github.com/astralis-go/astralis/journal"
)

// largeRun has 100,001 steps.
func largeRun(b *testing.B) *journal.Run {
	result, err := astralis.Define("large", func(ctx context.Context, n int) ([]verdict, error) {
		return astralis.Fanout(ctx, "tickets", make([]int, n), 8, func(ctx context.Context, _, i int) (verdict, error) {
			return astralis.Infer[verdict](ctx, "classify", astralis.Ask{Prompt: fmt.Sprintf("How urgent is ticket %d?", i)})
		})
	}).Run(b.Context(), 50000, at.Options(b, at.Script{"classify": {at.Answer(verdict{"low", "It can wait."}).WithUsage(100, 20)}}))
	if err != nil {
		b.Fatal(err)
	}
	return load(b, result.Journal)
}

func BenchmarkWrite(b *testing.B) {
	run := largeRun(b)
	for b.Loop() {
		if err := report.Write(io.Discard, run, 0); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkPage times opening and filtering, and the longest that filtering keeps the page from answering.
func BenchmarkPage(b *testing.B) {
	browser, page := startBrowser(b), written(b, largeRun(b))
	for b.Loop() {
		p := browser.open(b, page)
		p.shows("#count", "100,001 steps")
		metric := func(unit, expression string) {
			n, _ := strconv.ParseFloat(p.eval(expression), 64)
			b.ReportMetric(n, unit)
		}
		metric("open-ms", `performance.getEntriesByType("navigation")[0].loadEventEnd`)
		p.eval(`(window.stall = 0, new PerformanceObserver((l) => l.getEntries().forEach((e) => (stall = Math.max(stall, e.duration)))).observe({ type: "longtask" }))`)
		began := time.Now()
		p.filter("ticket 43210?")
		p.shows(selected, "1.43211.1")
		b.ReportMetric(float64(time.Since(began).Milliseconds()), "filter-ms")
		metric("stall-ms", "stall")
	}
}
