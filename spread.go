package astralis

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/journal"
)

const (
	// A fan-out's concurrency is divided between this many batches at a time, or
	// between more if that would give one over maxBatchConcurrency.
	usualShares         = 16
	maxBatchConcurrency = 32
	// A batch is sized to take batchTime, within these limits.
	batchTime     = 4 * time.Second
	maxBatchItems = 1000
	maxBatchBytes = 16 << 20
)

// A spread sends the items of a fan-out to other machines, in batches. With no
// cluster or no sub-workflow it takes none.
type spread struct {
	*workerPool
	sub    *definition
	item   func(i int) (json.RawMessage, error)
	result func(i int, output json.RawMessage) error
	shares int

	cutting sync.Mutex
	queue   []int
}

func (c *workerPool) newSpread(sub *definition, item func(int) (json.RawMessage, error), result func(int, json.RawMessage) error) (*spread, error) {
	cluster := c.fanout.run.opts.cluster
	if cluster == nil {
		sub = nil
	}
	if sub != nil && cluster.workflows[sub.name] != sub {
		return nil, misconfigured("other machines can't find the workflow %q by its name: define it at package level, with a name of its own", sub.name)
	}
	return &spread{workerPool: c, sub: sub, item: item, result: result}, nil
}

// take queues those of n items that can go, and returns the indexes of the rest.
func (p *spread) take(n int) (rest []int) {
	for i := range n {
		if p.sub != nil && p.canGo(i) {
			p.queue = append(p.queue, i)
		} else {
			rest = append(rest, i)
		}
	}
	return rest
}

// canGo keeps back an item that has a past, which is here, or that holds a secret.
func (p *spread) canGo(i int) bool {
	if p.fanout.worker(i).past != nil {
		return false
	}
	text, err := p.item(i)
	_, secret := p.fanout.run.redactor().JSON(text)
	return err == nil && !secret
}

// send returns when the queue is empty or the fan-out has to stop, and no batch is out.
func (p *spread) send(ctx context.Context, concurrency int) {
	s := p.fanout
	if len(p.queue) == 0 || s.startsNoWorkers() || p.skips(ctx) {
		return
	}
	if err := s.goLive(s.worker(p.queue[0]).label()); err != nil {
		p.fail(p.queue[0], err)
		return
	}
	concurrency = min(concurrency, len(p.queue))
	p.shares = max(min(concurrency, usualShares), (concurrency+maxBatchConcurrency-1)/maxBatchConcurrency)
	var wg sync.WaitGroup
	for n := range p.shares {
		wg.Go(func() { p.feed(ctx, (concurrency+n)/p.shares) })
	}
	wg.Wait()
}

// feed keeps one batch out at a time, with the given share of the concurrency.
func (p *spread) feed(ctx context.Context, concurrency int) {
	s := p.fanout
	for size := concurrency; !s.startsNoWorkers(); {
		batch := p.cut(size, concurrency)
		if len(batch.Items) == 0 || p.skips(ctx) {
			return
		}
		batch.Deadline, _ = ctx.Deadline()
		part, err := p.run(batch)
		if err != nil {
			stop := &InterruptedError{Reason: journal.Crashed, StepID: s.id, Message: fmt.Sprintf("a batch of %s could not be finished: %v", s.label(), err)}
			_ = s.interrupt(cmp.Or(s.run.interruption(), stop)) // seen by the crew
		}
		if err != nil || len(part.Events) == 0 {
			return
		}
		p.collect(batch, part)
		// It grows by steps, since the first items may not be like the rest.
		took := max(time.Millisecond, part.Last().Time.Sub(part.Events[0].Time))
		size = min(maxBatchItems, int(float64(len(batch.Items))*min(8, float64(batchTime)/float64(took))))
	}
}

// cut takes a batch from the queue. Toward the end they shrink, to finish together.
func (p *spread) cut(size, concurrency int) *pipe.Batch {
	batch := &pipe.Batch{Key: rand.Text()[:12], Workflow: p.sub.name, Items: map[int]json.RawMessage{}, Concurrency: concurrency}
	for s := p.fanout; s.parent != nil; s = s.parent {
		batch.Path = slices.Insert(batch.Path, 0, pipe.Ancestor{Ordinal: ordinal(s.id), Kind: s.kind, Name: s.name})
	}
	p.cutting.Lock()
	defer p.cutting.Unlock()
	size = min(size, max(size/4, len(p.queue)/p.shares))
	size = max(1, size/concurrency) * concurrency
	for bytes := 0; len(batch.Items) < size && bytes < maxBatchBytes && len(p.queue) > 0; p.queue = p.queue[1:] {
		text, _ := p.item(p.queue[0]) // canGo has tried it
		batch.Items[p.queue[0]] = text
		bytes += len(text)
	}
	return batch
}

// run has a batch done, and merges its journal into the run's. If its grant runs
// out, it is resumed with a larger part of the budget.
func (p *spread) run(batch *pipe.Batch) (*journal.Run, error) {
	s, r := p.fanout, p.fanout.run
	// Whoever resumes the run has to know of the batch before it can act.
	if _, err := s.write(journal.BatchStart{Key: batch.Key, Items: len(batch.Items)}); err != nil {
		return nil, err
	}
	if err := r.sync(); err != nil {
		return nil, err
	}
	part := new(journal.Run)
	var failure error
	for parts := p.shares; ; parts = max(1, parts/4) {
		grant, err := r.budget.grant(r.ctx, parts)
		if err != nil {
			return nil, err
		}
		if s.startsNoWorkers() {
			r.budget.settleGrant(grant, nil)
			break
		}
		batch.Grant = grant.Grant
		batch.Grant.Counted = len(part.Events)
		later, failed, err := r.opts.cluster.do(r.ctx, batch, &r.opts)
		if err != nil {
			_ = r.interrupt(&InterruptedError{Reason: journal.Crashed, Message: err.Error()}) // before its grant is given to another
			r.budget.settleGrant(grant, nil)
			return nil, err
		}
		r.budget.settleGrant(grant, later.Events[len(part.Events):])
		if part, failure = later, failed; failure != nil || !grant.Partial || !outOfBudget(part) {
			break
		}
	}
	return part, cmp.Or(r.unwritable(r.journal.Merge(s.id, batch.Key, part)), failure)
}

func outOfBudget(part *journal.Run) bool {
	stop, err := journal.Decode[journal.RunInterrupted](part.Last())
	return err == nil && stop.Reason == journal.OverBudget && stop.Limit != journal.LimitAgentDepth
}

// collect has the fan-out fare as if the batch's workers had run here.
func (p *spread) collect(batch *pipe.Batch, part *journal.Run) {
	s := p.fanout
	if waiting := part.Waiting(); len(waiting) > 0 {
		s.run.questions.park(waiting...)
		_ = s.halt(parkedAt(waiting[0])) // seen by the crew
	}
	if was, err := journal.Decode[journal.RunInterrupted](part.Last()); err == nil {
		stop := &InterruptedError{Reason: was.Reason, Message: was.Message, StepID: was.Step, Limit: was.Limit}
		if stop.Reason == journal.UnknownOutcome {
			s.run.noteHalt(stop)
		} else {
			stop = s.run.interrupt(stop)
		}
		_ = s.halt(stop) // as above
	}
	for _, i := range slices.Sorted(maps.Keys(batch.Items)) {
		w := s.worker(i)
		switch w.past = part.Step(w.id); {
		case w.past == nil:
			p.skipped.Store(true)
		case w.past.Status() == journal.StatusFailed:
			p.fail(i, w.wrap(w.recordedCause()))
		case w.past.Status() == journal.StatusDone:
			output, err := recordedResult[json.RawMessage](w)
			if err == nil {
				err = p.result(i, output)
			}
			if s.inheritHalt(w); err != nil && w.stopReason() == nil {
				p.fail(i, w.wrap(err))
			}
		}
	}
}
