// Package cluster shares a run between machines. One worker leads it, by running
// its workflow, and any may work on a batch of a fan-out. What they tell each
// other goes in a [shared.Bucket], and a [Scheduler] passes on only where to look.
package cluster

import (
	"context"
	"fmt"

	"github.com/astralis-go/astralis/internal/store/shared"
)

// A Driver reaches the services that are too heavy to link into every program.
type Driver struct {
	// Dial connects to a scheduler, for the work of one queue.
	Dial func(ctx context.Context, address, queue string) (Scheduler, error)
	// OpenBucket opens the store at a URL.
	OpenBucket func(ctx context.Context, url string) (shared.Bucket, error)
}

// A Scheduler sees that work is done by some worker, and by another if that one dies.
type Scheduler interface {
	// Start has an order carried out, after any earlier one for the same run or batch.
	Start(context.Context, Ref) error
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
