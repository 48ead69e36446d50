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
// error is a [*FanoutError] that lists every failure. [FanoutAll] goes on instead.
//
// A worker that returns no error although its last model was unavailable, as with a
// refused key, counts among [Result.FailedItems], and a resume tries it again.
func Fanout[T, R any](ctx context.Context, name string, items []T, concurrency int, worker func(ctx context.Context, item T, index int) (R, error)) ([]R, error) {
	results, _, err := fanout[T, R]{worker: worker}.run(ctx, name, items, concurrency)
	return results, err
}

// FanoutWorkflow is [Fanout] with a workflow for its worker. That has a name, so
// "astralis run --temporal" can spread the items over other machines. For that,
// define it at package level, and have it depend on nothing but its input.
func FanoutWorkflow[T, R any](ctx context.Context, name string, items []T, concurrency int, sub *Workflow[T, R]) ([]R, error) {
	results, _, err := fanout[T, R]{worker: sub.asWorker, sub: &sub.definition}.run(ctx, name, items, concurrency)
	return results, err
}

// asWorker calls the workflow as the worker of a fan-out.
func (w *Workflow[In, Out]) asWorker(ctx context.Context, item In, _ int) (result Out, err error) {
	text, err := toJSON("the item", item)
	if err == nil {
		text, err = w.call(ctx, text)
	}
	if err == nil {
		err = jsonx.Unmarshal(text, &result)
	}
	return result, err
}

// A fanout is a way to work on items.
type fanout[T, R any] struct {
	worker func(context.Context, T, int) (R, error)
	sub    *definition // the worker as a workflow, or nil
	// keepGoing is true if a worker's failure stops no other, and does not fail the step.
	keepGoing bool
}

// run runs the workers here, but for those that it can send to other machines. It returns
// their results, and their failures by the index of the item.
func (f fanout[T, R]) run(ctx context.Context, name string, items []T, concurrency int) (_ []R, failures map[int]error, _ error) {
	s, done, err := nextChild(ctx, journal.KindFanout, name)
	if err != nil {
		return nil, nil, err
	}
	defer done()
	s.items = len(items)
	pool := new(workerPool)
	results, err := perform(ctx, s, func(ctx context.Context, s *step) ([]R, error) {
		if concurrency < 1 {
			return nil, misconfigured("the concurrency is %d, and must be at least 1", concurrency)
		}
		if _, err := schemaOf[R](); err != nil {
			return nil, err
		}
		results := make([]R, len(items))
		pool = s.newWorkerPool(f.keepGoing)
		away := &spread{workerPool: pool, sub: f.sub}
		away.item = func(i int) (json.RawMessage, error) { return toJSON("the item", items[i]) }
		away.result = func(i int, output json.RawMessage) error { return jsonx.Unmarshal(output, &results[i]) }
		here, err := away.take(len(items))
		if err != nil {
			return nil, err
		}
		pool.work(ctx, here, concurrency, func(w *step, i int) (err error) {
			results[i], err = perform(ctx, w, func(ctx context.Context, _ *step) (R, error) { return f.worker(ctx, items[i], i) })
			return err
		})
		away.send(ctx, concurrency)
		return results, pool.outcome(ctx)
	})
	if err == nil {
		s.countFailedItems(len(pool.failures) + int(pool.unanswered.Load()))
	}
	return results, pool.failures, err
}

// A workerPool is the workers of a fan-out, and how they have fared.
type workerPool struct {
	fanout    *step
	keepGoing bool        // as for a fanout
	stopping  atomic.Bool // a worker has failed, so no new one starts
	skipped   atomic.Bool // an item was left out for that, or for a cancel
	// unanswered counts the workers that have succeeded although their model was unavailable.
	unanswered atomic.Int64
	mu         sync.Mutex
	failures   map[int]error // by the index of the item
}

// newWorkerPool returns the pool of a fan-out. It starts no new worker if the record has a
// failure that is not being retried: of the fan-out or, unless it keeps going, of a worker.
func (s *step) newWorkerPool(keepGoing bool) *workerPool {
	p := &workerPool{fanout: s, keepGoing: keepGoing, failures: map[int]error{}}
	s.children = s.items
	staysFailed := func(w *journal.Step) bool { return w.Status() == journal.StatusFailed && !w.Stale }
	p.stopping.Store(s.failureStands() || !keepGoing && s.past != nil && slices.ContainsFunc(s.past.Children, staysFailed))
	return p
}

// worker returns the step for the item at index i.
func (s *step) worker(i int) *step {
	return s.child(i+1, journal.KindWorker, s.name+"["+strconv.Itoa(i)+"]")
}

// work calls run with the worker of the item at each of the indexes, at most concurrency
// at a time, and notes how each fares. It returns when none is running.
func (p *workerPool) work(ctx context.Context, indexes []int, concurrency int, run func(w *step, index int) error) {
	s := p.fanout
	var taken atomic.Int64
	var wg sync.WaitGroup
	// A place stands for a goroutine between two of its workers.
	activity := &s.run.activity
	places := make([]*step, min(concurrency, len(indexes)))
	for i := range places {
		places[i] = &step{kind: journal.KindWorker, parent: s}
		activity.enter(places[i], s)
	}
	for _, place := range places {
		wg.Go(func() {
			defer activity.leave(place)
			for {
				n := int(taken.Add(1)) - 1
				if n >= len(indexes) || s.startsNoWorkers() {
					return
				}
				i := indexes[n]
				w := s.worker(i)
				// One that had started before the failure still has to finish.
				if w.past != nil || !p.skips(ctx) {
					w.crowded = len(indexes) > concurrency
					p.runAt(place, w, i, run)
				}
			}
		})
	}
	wg.Wait()
}

// runAt calls run for the worker of item i, which holds one of the pool's places meanwhile.
func (p *workerPool) runAt(place, w *step, i int, run func(w *step, index int) error) {
	w.run.activity.enter(w, place)
	defer w.run.activity.leave(w)
	p.noteEnd(w, i, run(w, i))
}

// noteEnd takes in how the worker of item i has ended: it may have halted, or failed with err.
func (p *workerPool) noteEnd(w *step, i int, err error) {
	p.fanout.inheritHalt(w)
	switch {
	case err == nil && w.unanswered:
		p.unanswered.Add(1)
	case err != nil && w.stopReason() == nil:
		p.fail(i, err)
	}
}

// skips reports whether workers that have not started are left out, and notes it if so.
func (p *workerPool) skips(ctx context.Context) bool {
	if !p.stopping.Load() && ctx.Err() == nil {
		return false
	}
	p.skipped.Store(true)
	return true
}

func (p *workerPool) fail(i int, err error) {
	if !p.keepGoing {
		p.stopping.Store(true)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failures[i] = err
}

// outcome returns the error of the fan-out, once no worker is running.
func (p *workerPool) outcome(ctx context.Context) error {
	s := p.fanout
	switch {
	case s.startsNoWorkers():
		return s.halt(cmp.Or(s.run.interruption(), s.stopReason()))
	case len(p.failures) > 0 && !p.keepGoing:
		failed := &FanoutError{Indexes: slices.Sorted(maps.Keys(p.failures))}
		for _, i := range failed.Indexes {
			failed.Errs = append(failed.Errs, p.failures[i])
		}
		return failed
	case !p.skipped.Load():
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	if err := s.goLive("its last worker"); err != nil {
		return err
	}
	return misconfigured("the items are fewer than on record, and a worker that failed is not among them")
}

// startsNoWorkers reports whether the run is interrupted or the fan-out has diverged. After
// any other halt the workers go on, so that all their questions are asked at once.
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
