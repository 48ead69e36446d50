package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/host/batch"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/internal/sys/dirs"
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

// store is for blobs and mail. It has no folder for copies of journals.
func (w *Worker) store() shared.Store { return shared.Store{Bucket: w.Bucket} }

// Lead takes a run as far as it will go, on the order and the mail that there is. Each
// time that the run parks, it looks whether it is due again. If not, it sets the run's timer.
func (w *Worker) Lead(ctx context.Context, ref Ref, epoch int64) error {
	order, err := w.takeOrder(ctx, ref)
	tried := occasions{}
	for again := true; again && err == nil; {
		err = w.withLease(ctx, ref, epoch, func(l *lease) error {
			err := w.leadOnce(l, order, tried)
			if l.ended != "" {
				w.stopTimer(l)
			}
			again = l.ended == journal.StatusParked
			return err
		})
	}
	return err
}

// leadOnce starts or resumes a run in a child. It does not if the run has come to a stop
// since the order was given, unless that is due on an occasion that has not been tried.
func (w *Worker) leadOnce(l *lease, order Order, tried occasions) error {
	if len(l.past.Events) == 0 {
		if withdrawn, err := Withdrawn(l.ctx, w.Bucket, l.ref.Run); withdrawn || err != nil || order.After != 0 {
			return err
		}
	} else if err := postOldAnswers(l.ctx, w.Bucket, l.past); err != nil {
		return err
	}
	mail, err := store.MailOf(l.blobs)
	if err != nil {
		return err
	}
	now := time.Now()
	due := tried.isNew(l.past, mail, now)
	opts := &order.Job.Options
	if len(l.past.Events) != order.After {
		if l.past.Status != journal.StatusRunning && !due {
			return w.setTimer(l, now)
		}
		// The order's choices were for an earlier state of the run, and may have been used.
		opts.Choices = astralis.Choices{Input: opts.Choices.Input}
	}
	opts.Choices.Answers = approvalsIn(mail, l.past)
	if order.Job.Input != "" {
		opts.Choices.Input = []byte(order.Job.Input) // the recorded one may be redacted
	}
	opts.OnEvent = w.Observer(order.Observability)
	if err := w.mergeOpenBatches(l, opts.OnEvent); err != nil {
		return err
	}
	opts.Budget = opts.Budget.Or(l.past.Launch.Budget).Or(order.Budget).Or(w.Options.Budget)
	opts.Retries = *cmp.Or(order.Retries, &w.Options.Retries)
	return w.runChild(l, order.Job, func(ctx context.Context, j launcher.Job) (batch.Result, error) {
		part, err := w.spread(ctx, l.ref, j)
		if err != nil {
			l.abandon(err) // the next leader will find the batch
		}
		return part, err
	})
}

// Batch does the items of a batch that earlier attempts have left.
func (w *Worker) Batch(ctx context.Context, ref Ref, epoch int64) error {
	order, err := w.takeOrder(ctx, ref)
	if err != nil {
		return err
	}
	order.Job.Options.Title = w.Name
	return w.withLease(ctx, ref, epoch, func(l *lease) error {
		l.blobs = withoutMail{l.blobs}
		return w.runChild(l, order.Job, nil)
	})
}

// withoutMail hides a run's mail from its batches, of which two could otherwise take the
// same answer. An item that asks is parked, and gets its answer on the leader.
type withoutMail struct{ store.RunBlobs }

// Stop ends the journal of a run whose leader did not, once its batches are merged. A
// cancel also stops those batches, and ends a run that is parked. Any other run that
// has stopped is left as it is.
func (w *Worker) Stop(ctx context.Context, ref Ref, epoch int64, why journal.RunInterrupted) error {
	return w.withLease(ctx, ref, epoch, func(l *lease) error { return w.stop(l, why) })
}

func (w *Worker) stop(l *lease, why journal.RunInterrupted) error {
	canceled := why.Reason == journal.Canceled
	if canceled && len(l.past.Events) == 0 {
		return put(l.ctx, w.Bucket, l.ref.key(shared.Orders, withdrawnName), []byte("The run was canceled before it began.\n"))
	}
	stoppable := l.past.Status == journal.StatusRunning || l.past.Status == journal.StatusParked && canceled
	if !stoppable {
		return nil
	}
	if canceled {
		if err := w.cancelOpenBatches(l); err != nil {
			return err // a batch that goes on would be waited for, and then sealed
		}
	}
	if err := w.mergeOpenBatches(l, nil); err != nil {
		return err
	}
	if _, err := l.writer.Write("", why); err != nil {
		return err
	}
	if err := l.writer.Sync(); err != nil {
		return err
	}
	w.stopTimer(l)
	return nil
}

// runChild runs a job in a child, which writes through the lease. However the workflow
// fares, there is no error if its journal says how. Otherwise the error is a [*Failure]
// if another attempt would do no better.
func (w *Worker) runChild(l *lease, j launcher.Job, spread func(context.Context, launcher.Job) (batch.Result, error)) error {
	j.Options.Provider = fencedProvider{w.Options.Provider, l.log}
	j.Options.RunsDir = w.cacheHome()
	err := w.Program.Host(l.ctx, j, launcher.Host{Past: l.lines, Store: childSink{l.log, l}, Blobs: l.blobs, Spread: spread})
	if err := l.log.Sync(); err != nil {
		return err
	}
	stop, stopped := errors.AsType[*astralis.InterruptedError](err)
	switch {
	case err == nil || l.ended != "":
		return nil
	case l.ctx.Err() != nil:
		return context.Cause(l.ctx)
	case stopped && stop.Reason == journal.Crashed:
		return fmt.Errorf("%w on worker %s: %s", ErrCrashed, w.Name, stop.Message)
	case errors.As(err, new(*astralis.ConfigError)), stopped && stop.Reason != journal.Canceled:
		return &Failure{err.Error()}
	}
	return err
}

// cacheHome returns the folder in which a child keeps its cache of answers, which is all
// that it uses a RunsDir for. Only in a shared folder do all the workers have one cache.
func (w *Worker) cacheHome() string {
	if folder, ok := w.Bucket.(shared.Folder); ok {
		return string(folder)
	}
	own, _ := dirs.Cache("answers") // with no home, it is the default
	return own
}
