package astralis

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/astralis-go/astralis/internal/host/batch"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

const (
	// A fan-out's concurrency is divided between this many lanes, or between more
	// if that would give one over maxLaneConcurrency.
	usualLanes         = 16
	maxLaneConcurrency = 32
	// A batch is sized to take batchTime, within these limits. Its size grows by
	// at most maxGrowth at a time, since the first items may not be like the rest.
	batchTime     = 4 * time.Second
	maxBatchItems = 1000
	maxBatchBytes = 16 << 20
	maxGrowth     = 8
)

// A spread sends the items of a fan-out to other machines, in batches. With no
// cluster or no sub-workflow it takes none.
type spread struct {
	*workerPool
	sub    *definition                               // the worker as a workflow, or nil
	item   func(i int) (json.RawMessage, error)      // encodes the item at an index
	result func(i int, output json.RawMessage) error // takes the output for it
	lanes  int                                       // how many batches are out at a time

	queueMu sync.Mutex
	queue   []int // the indexes of the items that are still to be sent
}

// take queues those of n items that can be sent, and returns the indexes of the rest.
func (p *spread) take(n int) (rest []int, _ error) {
	spreads := p.sub != nil && p.fanout.run.opts.cluster != nil
	if spreads && defined.find(p.sub.name) != p.sub {
		return nil, misconfigured("other machines can't find the workflow %q by its name: define it at package level, with a name of its own", p.sub.name)
	}
	for i := range n {
		if spreads && p.canSend(i) {
			p.queue = append(p.queue, i)
		} else {
			rest = append(rest, i)
		}
	}
	return rest, nil
}

// canSend is false for an item that this journal already has steps of, or that holds a secret.
func (p *spread) canSend(i int) bool {
	if p.fanout.worker(i).past != nil {
		return false
	}
	text, err := p.item(i)
	_, secret := p.fanout.run.redactor().JSON(text)
	return err == nil && !secret
}

// send has the queued items done. It returns when the queue is empty or the fan-out
// has to stop, and no batch is out. Failures are left in the pool.
func (p *spread) send(ctx context.Context, concurrency int) {
	s := p.fanout
	if len(p.queue) == 0 || s.startsNoWorkers() || p.skips(ctx) {
		return
	}
	if err := s.goLive(s.worker(p.queue[0]).label()); err != nil {
		p.fail(p.queue[0], err)
		p.skipped.Store(true)
		return
	}
	concurrency = min(concurrency, len(p.queue))
	fewestLanes := (concurrency + maxLaneConcurrency - 1) / maxLaneConcurrency
	p.lanes = max(min(concurrency, usualLanes), fewestLanes)
	var wg sync.WaitGroup
	for n := range p.lanes {
		wg.Go(func() { p.runLane(ctx, (concurrency+n)/p.lanes) })
	}
	wg.Wait()
}

// runLane keeps one batch out at a time, with the given share of the concurrency.
// A batch that can't be finished interrupts the run.
func (p *spread) runLane(ctx context.Context, concurrency int) {
	s := p.fanout
	size := concurrency
	for !s.startsNoWorkers() {
		b := p.nextBatch(size, concurrency)
		if len(b.Items) == 0 || p.skips(ctx) {
			return
		}
		b.Deadline, _ = ctx.Deadline()
		part, err := p.run(b)
		if err != nil {
			stop := &InterruptedError{Reason: journal.Crashed, StepID: s.id, Message: fmt.Sprintf("a batch of %s could not be finished: %v", s.label(), err)}
			_ = s.interrupt(cmp.Or(s.run.interruption(), stop)) // the pool's outcome reports it
			return
		}
		if len(part.Events) == 0 {
			return
		}
		p.inheritStop(part)
		p.collect(b, part)
		took := max(time.Millisecond, part.Last().Time.Sub(part.Events[0].Time))
		growth := min(maxGrowth, float64(batchTime)/float64(took))
		size = min(maxBatchItems, int(float64(len(b.Items))*growth))
	}
}

// nextBatch takes about size items from the queue. Toward the end it takes fewer,
// so that the lanes finish together.
func (p *spread) nextBatch(size, concurrency int) *batch.Batch {
	b := &batch.Batch{Key: rand.Text()[:12], Workflow: p.sub.name, Items: map[int]json.RawMessage{}, Concurrency: concurrency, KeepGoing: p.keepGoing}
	for s := p.fanout; s.parent != nil; s = s.parent {
		b.Path = slices.Insert(b.Path, 0, batch.Ancestor{Ordinal: ordinal(s.id), Kind: s.kind, Name: s.name})
	}
	p.queueMu.Lock()
	defer p.queueMu.Unlock()
	size = min(size, max(size/4, len(p.queue)/p.lanes))
	size = max(1, size/concurrency) * concurrency
	bytes := 0
	for len(b.Items) < size && bytes < maxBatchBytes && len(p.queue) > 0 {
		i := p.queue[0]
		p.queue = p.queue[1:]
		b.Items[i], _ = p.item(i) // canSend has tried it
		bytes += len(b.Items[i])
	}
	return b
}

// run has a batch done, merges its journal into the run's, and returns that part.
// If its grant runs out, the batch is resumed with a larger share of the budget.
func (p *spread) run(b *batch.Batch) (*journal.Run, error) {
	s, r := p.fanout, p.fanout.run
	// Whoever resumes the run has to know of the batch before it can act.
	if _, err := s.write(journal.BatchStart{Key: b.Key, Items: len(b.Items)}); err != nil {
		return nil, err
	}
	if err := r.sync(); err != nil {
		return nil, err
	}
	// A batch gets only the options that hold on any machine.
	opts := Options{Model: r.opts.Model, Retries: r.opts.Retries, StallTimeout: r.opts.StallTimeout, MaxAgentDepth: r.opts.MaxAgentDepth, Park: r.opts.Park, Cache: r.opts.Cache}
	part := new(journal.Run)
	var result batch.Result
	for parts := p.lanes; ; parts = max(1, parts/4) {
		grant, err := r.budget.grant(r.ctx, parts)
		if err != nil {
			return nil, err
		}
		if s.startsNoWorkers() {
			r.budget.chargeGrant(grant, nil)
			break
		}
		b.Grant = grant.Grant
		b.Grant.Counted = len(part.Events)
		result, err = r.opts.cluster(r.ctx, b, opts)
		if err == nil {
			part, err = store.ReadLines([]byte(result.Journal))
		}
		if err != nil {
			// The batch may still be spending, so the run stops before another can have its grant.
			_ = r.interrupt(&InterruptedError{Reason: journal.Crashed, Message: err.Error()})
			r.budget.chargeGrant(grant, nil)
			return nil, err
		}
		r.budget.chargeGrant(grant, part.Events[b.Grant.Counted:])
		if result.Failure != "" || !grant.Partial || !outOfBudget(part) {
			break
		}
	}
	if err := r.journal.Merge(s.id, b.Key, part); err != nil {
		return nil, r.unwritable(err)
	}
	if result.Failure != "" {
		return part, errors.New(result.Failure)
	}
	return part, nil
}

// outOfBudget reports whether a batch stopped for want of what a larger grant would give.
func outOfBudget(part *journal.Run) bool {
	stop, err := journal.Decode[journal.RunInterrupted](part.Last())
	return err == nil && stop.Reason == journal.OverBudget && stop.Limit != journal.LimitAgentDepth
}

// inheritStop parks, halts or interrupts the fan-out if a batch ended in that way.
// The pool's outcome reports it.
func (p *spread) inheritStop(part *journal.Run) {
	s := p.fanout
	if waits, _ := journal.Decode[journal.RunParked](part.Last()); len(waits.Waiting)+len(waits.Sleeping) > 0 {
		_ = s.parkAt(waits)
	}
	was, err := journal.Decode[journal.RunInterrupted](part.Last())
	if err != nil {
		return
	}
	stop := &InterruptedError{Reason: was.Reason, Message: was.Message, StepID: was.Step, Limit: was.Limit}
	if stop.Reason == journal.UnknownOutcome {
		s.run.noteHalt(stop)
		_ = s.halt(stop)
	} else {
		_ = s.interrupt(stop)
	}
}

// collect takes the result or the failure of each item from a batch's journal, as
// if its worker had run here.
func (p *spread) collect(b *batch.Batch, part *journal.Run) {
	for _, i := range slices.Sorted(maps.Keys(b.Items)) {
		w := p.fanout.worker(i)
		w.past = part.Step(w.id)
		switch {
		case w.past == nil:
			p.skipped.Store(true)
		case w.past.Outcome != nil:
			output, err := recordedResult[json.RawMessage](w)
			if err == nil {
				err = p.result(i, output)
			}
			if err != nil {
				err = w.wrap(err)
			}
			w.unanswered = w.past.ItemFailure() != nil
			p.noteEnd(w, i, err)
		}
	}
}
