package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/astralis-go/astralis/internal/host/batch"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/journal"
)

// batchPollInterval is how often a new leader asks about a batch that is still out.
const batchPollInterval = 200 * time.Millisecond

// spread has a batch done by whichever worker is free, and returns its journal. One
// that was given up is sealed, and comes with the reason. After an error, the batch
// may still be going.
func (w *Worker) spread(ctx context.Context, run Ref, j launcher.Job) (batch.Result, error) {
	ref, err := run.batch(j.Batch.Key)
	if err != nil {
		return batch.Result{}, err
	}
	if err := Submit(ctx, w.Scheduler, w.Bucket, ref, Order{Job: j}); err != nil {
		return batch.Result{}, err
	}
	err = w.Scheduler.Wait(ctx, ref)
	if failure, ok := errors.AsType[*Failure](err); ok {
		lines, err := w.seal(ctx, ref)
		return batch.Result{Journal: string(lines), Failure: failure.Message}, err
	}
	if err != nil {
		return batch.Result{}, err
	}
	lines, err := shared.Read(ctx, w.Bucket, ref.journalKey())
	if err == nil && len(lines) == 0 {
		err = fmt.Errorf("the journal of batch %s is missing from the store", ref.ID())
	}
	return batch.Result{Journal: string(lines)}, err
}

// seal returns the journal of a batch, which nobody can add to afterwards.
func (w *Worker) seal(ctx context.Context, ref Ref) ([]byte, error) {
	_, lines, err := shared.Claim(ctx, w.Bucket, ref.journalKey(), shared.Final, nil)
	return lines, err
}

// OpenBatches returns the id of the fan-out of each batch that has not been merged, by its key.
func OpenBatches(run *journal.Run) map[string]string {
	open := map[string]string{}
	for _, e := range run.Events {
		switch e.Type {
		case journal.TypeBatchStart:
			start, _ := journal.Decode[journal.BatchStart](e) // a damaged one names no batch
			open[start.Key] = e.StepID
		case journal.TypeBatchEnd:
			end, _ := journal.Decode[journal.BatchEnd](e)
			delete(open, end.Key)
		}
	}
	return open
}

// cancelOpenBatches asks each of a run's open batches to stop, whatever the others' errors.
func (w *Worker) cancelOpenBatches(l *lease) (problems error) {
	for key := range OpenBatches(l.past) {
		if batch, err := l.ref.batch(key); err == nil { // the merge reports a bad key
			problems = errors.Join(problems, w.Scheduler.Cancel(l.ctx, batch))
		}
	}
	return problems
}

// mergeOpenBatches seals and merges the batches that an earlier leader left out. It lets
// them finish first, since an effect that is cut short needs a person. Observe may be nil.
func (w *Worker) mergeOpenBatches(l *lease, observe func(journal.Event)) error {
	recorder := store.NewRecorder(l.writer, func(e journal.Event) {
		l.lines = e.AppendLine(l.lines)
		if observe != nil {
			observe(e)
		}
	})
	for key, fanoutID := range OpenBatches(l.past) {
		ref, err := l.ref.batch(key)
		if err != nil {
			return err
		}
		if err := w.awaitBatch(l.ctx, ref); err != nil {
			return err
		}
		lines, err := w.seal(l.ctx, ref)
		if err != nil {
			return err
		}
		batch, err := store.ReadLines(lines)
		if err != nil {
			return damaged("the journal of batch "+ref.ID(), err)
		}
		if err := recorder.Merge(fanoutID, key, batch); err != nil {
			return err
		}
	}
	return nil
}

// awaitBatch returns when a batch has ended. One that no worker has begun on is
// dropped if it is for other workers than this, since there may be none left.
func (w *Worker) awaitBatch(ctx context.Context, batch Ref) error {
	batch.Code = w.Code
	for {
		status, err := w.Scheduler.Status(ctx, batch)
		if err != nil || !status.Busy {
			return err
		}
		if status.Misrouted {
			return w.Scheduler.Drop(ctx, batch)
		}
		time.Sleep(batchPollInterval)
	}
}
