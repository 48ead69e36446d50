package astralis

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// Fanout calls worker for each item, at most concurrency at a time, and returns
// the results in the order of the items. Each call is a step, whose id and name
// come from its item's index.
//
// After a worker fails no other starts. Those that are running finish, and the
// error is a [*FanoutError] that lists every failure.
func Fanout[T, R any](ctx context.Context, name string, items []T, concurrency int, worker func(ctx context.Context, item T, index int) (R, error)) ([]R, error) {
	return fanout(ctx, name, items, concurrency, worker, nil)
}

// FanoutWorkflow is [Fanout] with a workflow for its worker. That has a name, so
// "astralis run --temporal" can spread the items over other machines. For that,
// define it at package level, and have it depend on nothing but its input.
func FanoutWorkflow[T, R any](ctx context.Context, name string, items []T, concurrency int, sub *Workflow[T, R]) ([]R, error) {
	return fanout(ctx, name, items, concurrency, func(ctx context.Context, item T, _ int) (result R, err error) {
		text, err := itemJSON(item)
		if err == nil {
			text, err = sub.call(ctx, text)
		}
		if err == nil {
			err = jsonx.Unmarshal(text, &result)
		}
		return result, err
	}, &sub.definition)
}

func itemJSON[T any](item T) (json.RawMessage, error) {
	text, err := jsonx.Marshal(item)
	if err != nil {
		return nil, misconfigured("the item can't be stored as JSON: %v", err)
	}
	return text, nil
}

func fanout[T, R any](ctx context.Context, name string, items []T, concurrency int, worker func(context.Context, T, int) (R, error), sub *definition) ([]R, error) {
	s, done, err := nextChild(ctx, journal.KindFanout, name)
	if err != nil {
		return nil, err
	}
	defer done()
	s.items = len(items)
	return perform(ctx, s, func(ctx context.Context, s *step) ([]R, error) {
		if concurrency < 1 {
			return nil, misconfigured("the concurrency is %d, and must be at least 1", concurrency)
		}
		if _, err := schemaOf[R](); err != nil {
			return nil, err
		}
		results, crew := make([]R, len(items)), s.newWorkerPool()
		away, err := crew.newSpread(sub,
			func(i int) (json.RawMessage, error) { return itemJSON(items[i]) },
			func(i int, output json.RawMessage) error { return jsonx.Unmarshal(output, &results[i]) })
		if err != nil {
			return nil, err
		}
		crew.work(ctx, away.take(len(items)), concurrency, func(w *step, i int) (err error) {
			results[i], err = perform(ctx, w, func(ctx context.Context, _ *step) (R, error) { return worker(ctx, items[i], i) })
			return err
		})
		away.send(ctx, concurrency)
		return results, crew.outcome(ctx)
	})
}

// A workerPool is the workers of a fan-out, and how they have fared.
type workerPool struct {
	fanout   *step
	stopping atomic.Bool
	skipped  atomic.Bool
	mu       sync.Mutex
	failures map[int]error
}

func (s *step) newWorkerPool() *workerPool {
	c := &workerPool{fanout: s, failures: map[int]error{}}
	s.children = s.items
	c.stopping.Store(s.hasStandingFailure())
	return c
}

// worker returns the step for the item at index i.
func (s *step) worker(i int) *step {
	return s.child(i+1, journal.KindWorker, s.name+"["+strconv.Itoa(i)+"]")
}

// work has each perform the step of the item at each of the indexes.
func (c *workerPool) work(ctx context.Context, indexes []int, concurrency int, each func(*step, int) error) {
	var (
		s    = c.fanout
		next atomic.Int64
		wg   sync.WaitGroup
	)
	for range min(concurrency, len(indexes)) {
		wg.Go(func() {
			for n := int(next.Add(1)) - 1; n < len(indexes) && !s.startsNoWorkers(); n = int(next.Add(1)) - 1 {
				w := s.worker(indexes[n])
				// One that had started before the failure still has to finish.
				if w.past == nil && c.skips(ctx) {
					continue
				}
				err := each(w, indexes[n])
				if s.inheritHalt(w); err != nil && w.stopReason() == nil {
					c.fail(indexes[n], err)
				}
			}
		})
	}
	wg.Wait()
}

// skips reports whether workers that have not started are left out, and notes it if so.
func (c *workerPool) skips(ctx context.Context) bool {
	if !c.stopping.Load() && ctx.Err() == nil {
		return false
	}
	c.skipped.Store(true)
	return true
}

func (c *workerPool) fail(i int, err error) {
	c.stopping.Store(true)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failures[i] = err
}

// outcome returns the error of the fan-out, once no worker is running.
func (c *workerPool) outcome(ctx context.Context) error {
	s := c.fanout
	if s.startsNoWorkers() {
		return s.halt(cmp.Or(s.run.interruption(), s.stopReason()))
	}
	if len(c.failures) == 0 && c.skipped.Load() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.goLive("its last worker"); err != nil {
			return err
		}
		return misconfigured("the items are fewer than on record, and a worker that failed is not among them")
	}
	if len(c.failures) == 0 {
		return nil
	}
	failed := &FanoutError{Indexes: slices.Sorted(maps.Keys(c.failures))}
	for _, i := range failed.Indexes {
		failed.Errs = append(failed.Errs, c.failures[i])
	}
	return failed
}

// hasStandingFailure reports whether the record has a failure that is not being retried.
func (s *step) hasStandingFailure() bool {
	if s.past == nil {
		return false
	}
	return s.past.Status() == journal.StatusFailed && !s.mayChange() ||
		slices.ContainsFunc(s.past.Children, func(w *journal.Step) bool { return w.Status() == journal.StatusFailed && !w.Stale })
}

// startsNoWorkers reports whether starting more workers is of no use. It is of use
// when some are only waiting for a person.
func (s *step) startsNoWorkers() bool {
	stop := s.stopReason()
	return s.run.interruption() != nil || stop != nil && stop.Reason == journal.Diverged
}

// finishedWorkers counts those of a fan-out that earlier attempts saw to their end.
func (s *step) finishedWorkers() (n int) {
	if s.kind != journal.KindFanout || s.past == nil {
		return 0
	}
	for _, worker := range s.past.Children {
		if worker.Status() == journal.StatusDone && !worker.Stale {
			n++
		}
	}
	return n
}
