// Package cluster shares a run between machines. One worker leads it, by running
// its workflow, and any may work on a batch of a fan-out. What they tell each
// other goes in a [shared.Bucket], and a [Scheduler] passes on only where to look.
package cluster

import (
	"context"
	"fmt"
	"path"
	"time"

	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/store/shared"
)

// A Driver reaches the services that are too heavy to link into every program.
type Driver struct {
	// Dial connects to a scheduler, for the work of one queue.
	Dial func(ctx context.Context, address, queue string) (Scheduler, error)
	// OpenBucket opens the store at a URL.
	OpenBucket func(ctx context.Context, url string) (shared.Bucket, error)
}

// DefaultQueue returns the queue of a workflow's runs, unless the user names another.
func DefaultQueue(workflow string) string { return "astralis/" + workflow }

// A Scheduler sees that work is done by some worker, and by another if that one dies.
type Scheduler interface {
	// Start has an order carried out, after any earlier one for the same run or batch.
	Start(context.Context, Ref) error
	// SetTimer has a run's order started at a time. It replaces a timer of the run for the
	// same time, and StopTimer ends that. Neither a timer nor its end is work on the run.
	SetTimer(context.Context, Ref, time.Time) error
	StopTimer(context.Context, Ref, time.Time) error
	// Cancel asks for the work on a run or a batch to stop.
	Cancel(context.Context, Ref) error
	// Wait returns when no work on it is left, with a [*Failure] if it was given up.
	Wait(context.Context, Ref) error
	// Status says how the work on it stands.
	Status(context.Context, Ref) (Status, error)
	// Drop ends the work on it and forgets its orders, with no need of a worker.
	Drop(context.Context, Ref) error
	// Workers returns those that have lately served a queue.
	Workers(ctx context.Context, queue string) ([]WorkerInfo, error)
	// Serve gives a worker work, of at most so many batches at a time, until ctx ends.
	Serve(ctx context.Context, w *Worker, slots int) error
	Close()
}

// A Status is how the work on a run or a batch stands.
type Status struct {
	// Busy is true if [Scheduler.Wait] would wait.
	Busy bool
	// Waiting is true if the work is ready for a worker on Queue, and none has
	// taken it. That one must have Code, unless it is empty.
	Waiting     bool
	Queue, Code string
	// Misrouted is true if it is waiting for another queue than the scheduler's, or for
	// other code than the one that was asked about.
	Misrouted bool
}

// A WorkerInfo describes a worker that a scheduler has heard from.
type WorkerInfo struct{ Name, Code string }

// A Failure is work that is not worth another try.
type Failure struct{ Message string }

func (f *Failure) Error() string { return f.Message }

// damaged returns the failure for something in the store that can't be read.
func damaged(what string, why any) error {
	return &Failure{fmt.Sprintf("%s is damaged: %v", what, why)}
}

// A Ref is all that a scheduler is told.
type Ref struct {
	Run string `json:"run"`
	// Batch is the key of one, or empty for the run itself.
	Batch string `json:"batch,omitempty"`
	Order string `json:"order,omitempty"`
	// Code is what a worker must have to carry out the order. With Keep, it is only
	// what the run had, and gives way to that of an order ahead of this one. An
	// order with none goes to any worker's [Worker.Route].
	Code string `json:"code,omitempty"`
	Keep bool   `json:"keep,omitempty"`
	// Timeout is how long a worker may be silent before it is taken for dead.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// ID names the run or the batch.
func (r Ref) ID() string {
	if r.Batch == "" {
		return r.Run
	}
	return r.Run + "/" + r.Batch
}

// key returns where in the bucket a part of the run is kept.
func (r Ref) key(parts ...string) string { return r.Run + "/" + path.Join(parts...) }

// journalKey names the log of the run or the batch.
func (r Ref) journalKey() string {
	if r.Batch == "" {
		return r.key(shared.Segments)
	}
	return r.key(shared.Batches, r.Batch)
}

// check keeps a reference from leading out of its place in the store.
func (r Ref) check() error {
	optional := func(name string) bool { return name == "" || runfile.IsName(name) }
	if !runfile.IsName(r.Run) || !optional(r.Batch) || !optional(r.Order) {
		return &Failure{fmt.Sprintf("%q is not the name of a run or a batch", r.ID())}
	}
	return nil
}

// batch returns the reference to a batch of the same run. It checks the key, which may come from a journal.
func (r Ref) batch(key string) (Ref, error) {
	if key == "" {
		return Ref{}, damaged("the journal of "+r.Run, "a batch has no key")
	}
	batch := Ref{Run: r.Run, Batch: key, Code: r.Code, Timeout: r.Timeout}
	return batch, batch.check()
}
