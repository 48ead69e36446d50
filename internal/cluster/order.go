package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/model"
)

// An Order is a job for a worker.
type Order struct {
	// After is how many events the run's journal held when it was given, or [IfDue].
	After int `json:"after,omitempty"`
	// Budget is that of the submitter's config, for the caps that neither the job nor the run has.
	Budget astralis.Budget `json:"budget,omitzero"`
	// Retries is nil to leave them to the leader's config.
	Retries *int `json:"retries,omitempty"`
	// Observability is "on" or "off", or empty to leave that to the leader's setting.
	Observability string       `json:"observability,omitempty"`
	Job           launcher.Job `json:"job"`
}

// IfDue is the After of an order that resumes no run which has stopped, unless that is due.
const IfDue = -1

// Submit stores an order for a run or a batch, and has it carried out. It refuses
// one that holds a key of its provider.
func Submit(ctx context.Context, s Scheduler, b shared.Bucket, ref Ref, order Order) error {
	ref.Order = rand.Text()[:12]
	if err := writeOrder(ctx, b, ref, order); err != nil {
		return err
	}
	return s.Start(ctx, ref)
}

// ErrOtherInput means that a run has been ordered already, with another input.
var ErrOtherInput = errors.New("the run has another input")

// Begin is Submit for the order that starts a run. It can be repeated: the first such
// order stands, and one with another input fails with [ErrOtherInput].
func Begin(ctx context.Context, s Scheduler, b shared.Bucket, ref Ref, order Order) error {
	ref.Order = shared.FirstOrder
	if err := writeOrder(ctx, b, ref, order); err != nil {
		return err
	}
	first, err := readOrder(ctx, b, ref)
	if err != nil {
		return err
	}
	if first.Job.Input != order.Job.Input {
		return ErrOtherInput
	}
	return s.Start(ctx, ref)
}

// writeOrder stores an order, unless there is one of its name.
func writeOrder(ctx context.Context, b shared.Bucket, ref Ref, order Order) error {
	if err := ref.check(); err != nil {
		return err
	}
	order.Job.Options.Secrets = nil
	text, err := encodeWithoutKeys(order, order.Job.Options.Provider)
	if err != nil {
		return err
	}
	return put(ctx, b, ref.key(shared.Orders, ref.Order), text)
}

// readOrder returns the order that a reference names.
func readOrder(ctx context.Context, b shared.Bucket, ref Ref) (order Order, _ error) {
	if err := ref.check(); err != nil {
		return order, err
	}
	text, err := b.Read(ctx, ref.key(shared.Orders, ref.Order))
	if errors.Is(err, fs.ErrNotExist) {
		return order, &Failure{fmt.Sprintf("run %s is not in the worker's store: give the run and every worker the same shared --runs-dir", ref.Run)}
	}
	if err == nil {
		err = jsonx.Unmarshal(text, &order)
	}
	return order, err
}

// takeOrder returns the order that a reference names, for this worker to carry out.
func (w *Worker) takeOrder(ctx context.Context, ref Ref) (Order, error) {
	order, err := readOrder(ctx, w.Bucket, ref)
	order.Job.Options.RunID, order.Job.Code = ref.Run, w.Code
	return order, err
}

// withdrawnName is that of the mark, among a run's orders, of a cancel that came before it began.
const withdrawnName = "withdrawn"

// Withdrawn reports whether a run was canceled before it began. It then never will.
func Withdrawn(ctx context.Context, b shared.Bucket, runID string) (bool, error) {
	_, err := b.Read(ctx, Ref{Run: runID}.key(shared.Orders, withdrawnName))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// encodeWithoutKeys returns v as JSON, or fails if it holds a key of the provider, which may be nil.
func encodeWithoutKeys(v any, provider model.Provider) ([]byte, error) {
	text, err := jsonx.Marshal(v)
	if err != nil || provider == nil {
		return text, err
	}
	if _, found := redact.New(provider.Secrets()...).JSON(text); found {
		return nil, errors.New("what you gave the run holds one of your keys, which would be stored where others can read it: have the workflow read the key from the worker's environment")
	}
	return text, nil
}

// put stores a file, unless its key is taken.
func put(ctx context.Context, b shared.Bucket, key string, data []byte) error {
	if err := b.Create(ctx, key, data); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("the store for runs can't be written: %w", err)
	}
	return nil
}

// SetQueue records the queue that the user has named for a new run, if any.
func SetQueue(ctx context.Context, b shared.Bucket, runID, queue string) error {
	ref := Ref{Run: runID}
	if err := ref.check(); err != nil || queue == "" {
		return err
	}
	return put(ctx, b, ref.key(shared.Queue), []byte(queue))
}

// Queue returns what [SetQueue] recorded, if anything.
func Queue(ctx context.Context, b shared.Bucket, runID string) (string, error) {
	ref := Ref{Run: runID}
	if err := ref.check(); err != nil {
		return "", err
	}
	name, err := b.Read(ctx, ref.key(shared.Queue))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(name), err
}
