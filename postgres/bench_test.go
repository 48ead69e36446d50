package postgres_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/astralis-go/astralis/internal/dev/pgtest"
	"github.com/astralis-go/astralis/internal/dev/storetest"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// BenchmarkSleepingRuns reads a store in which 100,000 runs sleep. Its statements were
// first run while the tables were empty, as those of a new service are.
func BenchmarkSleepingRuns(b *testing.B) {
	const sleepers = 100_000
	ctx := b.Context()
	s := open(b, pgtest.URL(b))
	want := store.Want{Workflows: []string{"w"}, Max: 64}
	parked := []journal.Status{journal.StatusParked}
	queries := []struct {
		name  string
		query store.Query
		want  int
	}{
		{"list parked", store.Query{Statuses: parked, Limit: 100}, 100},
		{"list parked of a workflow", store.Query{Statuses: parked, Workflow: "w", Limit: 100}, 100},
		{"list a late page", store.Query{Statuses: parked, After: "500", Limit: 100}, 100},
		{"list failed", store.Query{Statuses: []journal.Status{journal.StatusFailed}, Limit: 100}, 1},
		{"list all states", store.Query{Limit: 100}, 100},
		{"list by prefix", store.Query{Prefix: "1234", Limit: 100}, 11},
	}
	storetest.Submit(b, s, "failed", journal.RunError{})
	for _, q := range queries {
		q.query.After = ""
		_, err := s.Find(ctx, q.query)
		must(b, err)
	}
	_, err := s.Take(ctx, want)
	must(b, err)

	var submits errgroup.Group
	submits.SetLimit(4)
	for i := range sleepers {
		submits.Go(func() error {
			return s.Submit(ctx, fmt.Sprint(i), func(w *journal.Writer) error {
				_, _ = w.Write("", journal.RunStart{Workflow: "w", Input: []byte("{}")}) // the next would fail too
				_, err := w.Write("", journal.RunParked{Wake: time.Now().Add(24 * time.Hour)})
				return err
			})
		})
	}
	must(b, submits.Wait())

	for _, q := range queries {
		b.Run(q.name, func(b *testing.B) {
			for b.Loop() {
				found, err := s.Find(ctx, q.query)
				if len(found) != q.want {
					b.Fatalf("found %d runs, %v", len(found), err)
				}
			}
		})
	}
	b.Run("find none due", func(b *testing.B) {
		for b.Loop() {
			leases, err := s.Take(ctx, want)
			if len(leases) > 0 || err != nil {
				b.Fatalf("took %d runs, %v", len(leases), err)
			}
		}
		b.ReportMetric(float64(runtime.NumGoroutine()), "goroutines")
	})
	storetest.Submit(b, s, "due", journal.RunParked{Wake: time.Now()})
	b.Run("take and release one", func(b *testing.B) {
		for b.Loop() {
			leases, err := s.Take(ctx, want)
			if len(leases) != 1 {
				b.Fatalf("took %d runs, %v", len(leases), err)
			}
			must(b, leases[0].Writer.Close())
		}
	})
}
