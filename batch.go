package astralis

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/astralis-go/astralis/internal/host/batch"
	"github.com/astralis-go/astralis/journal"
)

// defined holds the workflows that a batch can name.
var defined registry

// A registry finds a workflow by its name. A name that two have leads to neither.
type registry struct {
	named sync.Map
	// Once closed, it takes no more. Only the workflows that are defined before any
	// run begins are sure to exist on every machine.
	closed atomic.Bool
}

func (r *registry) add(d *definition) {
	if r.closed.Load() {
		return
	}
	if _, taken := r.named.LoadOrStore(d.name, d); taken {
		r.named.Store(d.name, nil)
	}
}

func (r *registry) find(name string) *definition {
	found, _ := r.named.Load(name)
	d, _ := found.(*definition)
	return d
}

// runBatch starts or resumes a run that has only the steps of a batch, and those
// that lead to them. How each item went is for the fan-out to read in the journal.
func runBatch(ctx context.Context, b *batch.Batch, opts Options) (rawResult, error) {
	sub := defined.find(b.Workflow)
	if sub == nil {
		return rawResult{}, misconfigured("this worker has no workflow %q: define it on every machine alike", b.Workflow)
	}
	whole := *sub
	whole.call = func(ctx context.Context, _ json.RawMessage) (json.RawMessage, error) {
		return json.RawMessage("null"), sub.callForEachItem(ctx, b)
	}
	opts.Budget = b.Grant.Caps
	r := newRun(ctx, &whole, opts, opts.Past)
	r.isBatch = true
	r.budget.partial = b.Grant.Partial
	r.budget.spent = b.Grant.Spent
	events := opts.Past.Events
	for _, e := range events[min(b.Grant.Counted, len(events)):] {
		r.budget.spent.Add(e)
	}
	if len(events) > 0 {
		return r.takeUp(nil, journal.RunResumed{Launch: r.launch(), Rules: currentRules})
	}
	return r.execute(nil, journal.RunStart{Workflow: sub.name, FormatVersion: journal.FormatVersion, Title: opts.Title, Launch: r.launch(), Input: json.RawMessage("null")})
}

// callForEachItem begins the steps on the batch's path, and runs a worker under the last for each item.
func (d *definition) callForEachItem(ctx context.Context, b *batch.Batch) error {
	s, err := current(ctx)
	if err != nil {
		return err
	}
	for _, ancestor := range b.Path {
		s = s.child(ancestor.Ordinal, ancestor.Kind, ancestor.Name)
		if err := s.begin(); err != nil {
			return err
		}
	}
	if !b.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, b.Deadline)
		defer cancel()
	}
	s.newWorkerPool(b.KeepGoing).work(ctx, slices.Sorted(maps.Keys(b.Items)), b.Concurrency, func(w *step, i int) error {
		_, err := perform(ctx, w, func(ctx context.Context, _ *step) (json.RawMessage, error) { return d.call(ctx, b.Items[i]) })
		return err
	})
	return nil
}
