package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/journal"
)

// ErrCrashed means that the workflow's process died. Its machine may be going
// down, or it may die wherever it runs.
var ErrCrashed = errors.New("the workflow's process died")

// A Worker does the work of one workflow. Each of its methods takes an epoch,
// which must be higher for each attempt at the same work.
type Worker struct {
	// Name tells it from the others.
	Name    string
	Program *launcher.Program
	// Code is the program's. It is given only work that asks for that.
	Code string
	// Options hold the provider, and the defaults of the worker's config.
	Options   astralis.Options
	Bucket    shared.Bucket
	Scheduler Scheduler
	// Observer returns what takes the events of a run that it leads, given the
	// order's Observability, or nil. Those of batches reach it as they are merged.
	Observer func(choice string) func(journal.Event)
}

// Lead takes a run as far as it will go, on the order and the answers that there are.
func (w *Worker) Lead(ctx context.Context, ref Ref, epoch int64) error {
	order, err := w.order(ctx, ref)
	if err != nil {
		return err
	}
	for tried := map[answerKey]bool{}; ; {
		t, err := w.take(ctx, ref, epoch)
		if err != nil {
			return err
		}
		err = w.lead(t, order, tried)
		if t.end(); err != nil || t.closing != journal.TypeRunParked {
			return err
		}
	}
}

// lead starts or resumes a run once, if there is cause to.
func (w *Worker) lead(t *turn, order Order, tried map[answerKey]bool) error {
	answers, err := w.answersFor(t, tried)
	if err != nil {
		return err
	}
	opts := &order.Job.Options
	if len(t.past.Events) != order.After {
		// The run has moved on from where the order's choices were made, perhaps by them.
		if t.past.Status != journal.StatusRunning && len(answers) == 0 {
			return nil
		}
		opts.Choices = astralis.Choices{Input: opts.Choices.Input}
	}
	opts.Choices.Answers = answers
	if order.Job.Input != "" {
		opts.Choices.Input = []byte(order.Job.Input) // the recorded one may be redacted
	}
	opts.OnEvent = w.Observer(order.Observability)
	t.journal = store.NewRecorder(t.journal.Writer, opts.OnEvent)
	if err := w.gather(t); err != nil {
		return err
	}
	opts.Budget = opts.Budget.Or(t.past.Launch.Budget).Or(order.Budget).Or(w.Options.Budget)
	opts.Retries = *cmp.Or(order.Retries, &w.Options.Retries)
	return w.host(t, order.Job, func(ctx context.Context, j launcher.Job) (pipe.Part, error) {
		part, err := w.spread(ctx, t.ref, j)
		if err != nil {
			t.abandon(err) // the next leader will find the batch
		}
		return part, err
	})
}

// Batch does the items of a batch that earlier attempts have left.
func (w *Worker) Batch(ctx context.Context, ref Ref, epoch int64) error {
	order, err := w.order(ctx, ref)
	if err != nil {
		return err
	}
	t, err := w.take(ctx, ref, epoch)
	if err != nil {
		return err
	}
	defer t.end()
	order.Job.Options.Title = w.Name
	return w.host(t, order.Job, nil)
}

// Stop ends the journal of a run whose leader did not, once its batches are in.
func (w *Worker) Stop(ctx context.Context, ref Ref, epoch int64, why journal.RunInterrupted) error {
	t, err := w.take(ctx, ref, epoch)
	if err != nil {
		return err
	}
	defer t.end()
	canceled := why.Reason == journal.Canceled
	if status := t.past.Status; status != journal.StatusRunning && (status != journal.StatusParked || !canceled) {
		return nil
	}
	for key := range t.past.OpenBatches() {
		if batch, bad := ref.batch(key); canceled && bad == nil { // gather reports a bad one
			err = errors.Join(err, w.Scheduler.Cancel(ctx, batch))
		}
	}
	if err != nil {
		return err // a batch that goes on would be waited for, and then sealed
	}
	if err := w.gather(t); err != nil {
		return err
	}
	if _, err := t.journal.Write("", why); err != nil {
		return err
	}
	return t.journal.Sync()
}

func (w *Worker) order(ctx context.Context, ref Ref) (Order, error) {
	order, err := readOrder(ctx, w.Bucket, ref)
	order.Job.Options.RunID, order.Job.Code = ref.Run, w.Code
	return order, err
}

// spread has a batch done by whichever worker is free.
func (w *Worker) spread(ctx context.Context, run Ref, j launcher.Job) (pipe.Part, error) {
	ref, err := run.batch(j.Batch.Key)
	if err != nil {
		return pipe.Part{}, err
	}
	if err := Submit(ctx, w.Scheduler, w.Bucket, ref, Order{Job: j}); err != nil {
		return pipe.Part{}, err
	}
	err = w.Scheduler.Wait(ctx, ref)
	if failure, ok := errors.AsType[*Failure](err); ok {
		lines, err := w.seal(ctx, ref)
		return pipe.Part{Journal: string(lines), Failure: failure.Message}, err
	}
	if err != nil {
		return pipe.Part{}, err
	}
	lines, err := shared.Read(ctx, w.Bucket, ref.log())
	if err == nil && len(lines) == 0 {
		err = fmt.Errorf("the journal of batch %s is missing from the store", ref.ID())
	}
	return pipe.Part{Journal: string(lines)}, err
}

// seal returns the journal of a batch, which nobody can add to afterwards.
func (w *Worker) seal(ctx context.Context, ref Ref) ([]byte, error) {
	_, lines, err := shared.Claim(ctx, w.Bucket, ref.log(), shared.Final, nil)
	return lines, err
}

// gather merges the batches that an earlier leader left out. It lets them finish
// first, since an effect that is cut short needs a person.
func (w *Worker) gather(t *turn) error {
	for key, fanoutID := range t.past.OpenBatches() {
		ref, err := t.ref.batch(key)
		if err != nil {
			return err
		}
		if err := w.outlast(t.ctx, ref); err != nil {
			return err
		}
		lines, err := w.seal(t.ctx, ref)
		if err != nil {
			return err
		}
		part, err := store.ReadLines(lines)
		if err != nil {
			return &Failure{fmt.Sprintf("the journal of batch %s is damaged: %v", ref.ID(), err)}
		}
		if err := t.journal.Merge(fanoutID, key, part); err != nil {
			return err
		}
	}
	return nil
}

// outlast returns when a batch has ended. One that no worker has begun on is
// dropped if it is for other workers than this, since there may be none left.
func (w *Worker) outlast(ctx context.Context, batch Ref) error {
	for batch.Code = w.Code; ; time.Sleep(200 * time.Millisecond) {
		switch status, err := w.Scheduler.Status(ctx, batch); {
		case err != nil || !status.Busy:
			return err
		case status.Astray:
			return w.Scheduler.Drop(ctx, batch)
		}
	}
}

// host runs a job in a child. However the workflow fares, there is no error if
// its journal says how.
func (w *Worker) host(t *turn, j launcher.Job, spread func(context.Context, launcher.Job) (pipe.Part, error)) error {
	j.Options.Provider = fencedProvider{w.Options.Provider, t.log}
	err := w.Program.Host(t.ctx, j, launcher.Host{Past: t.lines, Store: childStore{t}, Spread: spread})
	if lost := t.log.Sync(); lost != nil || t.closing != "" || err == nil {
		return lost
	}
	stop, stopped := errors.AsType[*astralis.InterruptedError](err)
	switch {
	case t.ctx.Err() != nil:
		return context.Cause(t.ctx)
	case stopped && stop.Reason == journal.Crashed:
		return fmt.Errorf("%w on worker %s: %s", ErrCrashed, w.Name, stop.Message)
	case errors.As(err, new(*astralis.ConfigError)), stopped && stop.Reason != journal.Canceled:
		return &Failure{err.Error()}
	}
	return err
}
