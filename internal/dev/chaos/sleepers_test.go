//go:build unix

package chaos_test

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/dev/pgtest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/postgres"
	"github.com/astralis-go/astralis/service"
)

var sleepers = flag.Int("sleepers", 0, "how many runs TestSleepers puts to sleep")

// TestSleepers has a replica take real runs as far as a sleep, and counts its goroutines.
func TestSleepers(t *testing.T) {
	if *sleepers == 0 {
		t.Skip("it needs -sleepers N; the package service has a small one")
	}
	tr := &trial{T: t}
	store, err := postgres.Open(t.Context(), pgtest.URL(t))
	tr.must(err)
	defer store.Close()
	var parked atomic.Int64
	opts := astralis.Options{OnEvent: func(e journal.Event) {
		if e.Type == journal.TypeRunParked {
			parked.Add(1)
		}
	}}
	nap := astralis.Define("nap", func(ctx context.Context, _ Order) (bool, error) {
		return true, astralis.Sleep(ctx, "a day", 24*time.Hour)
	})
	s := service.New(store, nap, service.Options{Run: opts})
	var serving sync.WaitGroup
	defer serving.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	serving.Go(func() { _ = s.Serve(ctx) }) // the options are valid

	// putToSleep starts runs until there are n, and waits for them all to park.
	started := 0
	putToSleep := func(n int) {
		var starts errgroup.Group
		starts.SetLimit(16)
		for ; started < n; started++ {
			id := fmt.Sprint(started)
			starts.Go(func() error {
				_, err := s.Start(ctx, id, Order{})
				return err
			})
		}
		tr.must(starts.Wait())
		tr.await("the runs to park", func() bool { return parked.Load() >= int64(n) })
	}
	putToSleep(1)
	withOne := runtime.NumGoroutine()
	for started < *sleepers {
		putToSleep(min(started+5000, *sleepers))
	}
	tr.await("the goroutines to end", func() bool { return runtime.NumGoroutine() <= withOne })
	t.Logf("%d goroutines with one sleeping run, and %d with %d", withOne, runtime.NumGoroutine(), parked.Load())
}
