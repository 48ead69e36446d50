// Package cluster shares a run between machines. One worker leads it, by running
// its workflow, and any may work on a batch of a fan-out. What they tell each
// other goes in the store, and a [Scheduler] passes on only where to look.
//
//	RUN/orders/KEY       a job for a worker
//	RUN/queue            the queue that the run began on, if one was named
//	RUN/answers/N        answers to its questions
//	RUN/segments/N       the run's journal
//	RUN/batches/KEY/N    the journal of a batch, until it is merged into that
package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/model"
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
	Workers(ctx context.Context, queue string) ([]Sighting, error)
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
	// Astray is true if it is waiting for another queue than the scheduler's, or for
	// other code than the one that was asked about.
	Astray bool
}

// A Sighting is a worker that a scheduler has heard from.
type Sighting struct{ Name, Code string }

// A Ref is all that a scheduler is told.
type Ref struct {
	Run string `json:"run"`
	// Batch is the key of one, or empty for the run itself.
	Batch string `json:"batch,omitempty"`
	Order string `json:"order,omitempty"`
	// Code is what a worker must have to carry out the order. With Keep, it is only
	// what the run had, and gives way to that of an order ahead of this one.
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

func (r Ref) log() string {
	if r.Batch == "" {
		return r.Run + "/segments"
	}
	return r.Run + "/batches/" + r.Batch
}

func (r Ref) order() string { return r.Run + "/orders/" + r.Order }

func (r Ref) answers() string { return r.Run + "/answers" }

func (r Ref) queue() string { return r.Run + "/queue" }

// check keeps a reference from leading out of its place in the store.
func (r Ref) check() error {
	for _, name := range []string{r.Run, cmp.Or(r.Batch, "none"), cmp.Or(r.Order, "none")} {
		if !filepath.IsLocal(name) || filepath.Base(name) != name || name == "." {
			return &Failure{fmt.Sprintf("%q is not the name of a run or a batch", r.ID())}
		}
	}
	return nil
}

// batch returns the reference to a batch of the same run, whose key may come from a journal.
func (r Ref) batch(key string) (Ref, error) {
	if key == "" {
		return Ref{}, &Failure{fmt.Sprintf("the journal of %s is damaged: a batch has no key", r.Run)}
	}
	batch := Ref{Run: r.Run, Batch: key, Code: r.Code, Timeout: r.Timeout}
	return batch, batch.check()
}

// A Failure is work that is not worth another try.
type Failure struct{ Message string }

func (f *Failure) Error() string { return f.Message }

// An Order is a job for a worker.
type Order struct {
	// After is how many events the run's journal held when it was given.
	After int `json:"after,omitempty"`
	// Budget is that of the submitter's config, for the caps that neither the job nor the run has.
	Budget astralis.Budget `json:"budget,omitzero"`
	// Retries is nil to leave them to the leader's config.
	Retries *int `json:"retries,omitempty"`
	// Observability is "on" or "off", or empty to leave that to the leader's setting.
	Observability string       `json:"observability,omitempty"`
	Job           launcher.Job `json:"job"`
}

// Submit stores an order for a run or a batch, and has it carried out.
func Submit(ctx context.Context, s Scheduler, b shared.Bucket, ref Ref, order Order) error {
	ref.Order, order.Job.Options.Secrets = rand.Text()[:12], nil
	text, err := encode(ref, order, order.Job.Options.Provider)
	if err != nil {
		return err
	}
	if err := put(ctx, b, ref.order(), text); err != nil {
		return err
	}
	return s.Start(ctx, ref)
}

// encode returns v as it is stored for a run, unless it holds a key of the provider, which may be nil.
func encode(ref Ref, v any, provider model.Provider) ([]byte, error) {
	text, err := jsonx.Marshal(v)
	if err := cmp.Or(err, ref.check()); err != nil || provider == nil {
		return text, err
	}
	if _, found := redact.New(provider.Secrets()...).JSON(text); found {
		return nil, errors.New("what you gave the run holds one of your keys, which would be stored where others can read it: have the workflow read the key from the worker's environment")
	}
	return text, nil
}

// put stores a file under a key that nobody else uses.
func put(ctx context.Context, b shared.Bucket, key string, data []byte) error {
	if err := b.Create(ctx, key, data); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("the store for runs can't be written: %w", err)
	}
	return nil
}

// SetQueue records the queue of a new run.
func SetQueue(ctx context.Context, b shared.Bucket, runID, queue string) error {
	return put(ctx, b, Ref{Run: runID}.queue(), []byte(queue))
}

// Queue returns what [SetQueue] recorded, if anything.
func Queue(ctx context.Context, b shared.Bucket, runID string) (string, error) {
	ref := Ref{Run: runID}
	if err := ref.check(); err != nil {
		return "", err
	}
	name, err := b.Read(ctx, ref.queue())
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(name), err
}

func readOrder(ctx context.Context, b shared.Bucket, ref Ref) (order Order, err error) {
	if err := ref.check(); err != nil {
		return order, err
	}
	text, err := b.Read(ctx, ref.order())
	if errors.Is(err, fs.ErrNotExist) {
		return order, &Failure{fmt.Sprintf("run %s is not in the worker's store: give the run and every worker the same shared --runs-dir", ref.Run)}
	}
	if err == nil {
		err = jsonx.Unmarshal(text, &order)
	}
	return order, err
}

// Fetch brings the copy of a run's journal under runsDir up to date.
func Fetch(ctx context.Context, b shared.Bucket, runsDir, runID string) error {
	return shared.Store{Bucket: b, Dir: store.Dir(runsDir)}.Fetch(ctx, runID)
}

// KeepFetching fetches a run until stop is called, which does so once more.
func KeepFetching(ctx context.Context, b shared.Bucket, runsDir, runID string) (stop func() error) {
	return shared.Store{Bucket: b, Dir: store.Dir(runsDir)}.KeepFetching(ctx, runID)
}
