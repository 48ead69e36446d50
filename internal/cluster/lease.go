package cluster

import (
	"bytes"
	"context"
	"errors"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A lease is one worker's hold on the journal of a run or a batch.
type lease struct {
	ref Ref
	// ctx ends when the journal can't be written, or the lease is abandoned.
	ctx     context.Context
	abandon context.CancelCauseFunc

	log   *shared.Log
	blobs store.RunBlobs
	past  *journal.Run // as it was found
	// lines are the past and the batches that have been merged since, which a child starts from.
	lines  []byte
	writer *journal.Writer // for the worker's own events
	// ended is how the child has said that the run or the batch ended, if it has.
	ended journal.Status
}

// withLease fences off the journal's earlier writers, reads it, and calls work. In a
// shared folder, it keeps the copy of a run's journal up to date meanwhile.
func (w *Worker) withLease(ctx context.Context, ref Ref, epoch int64, work func(*lease) error) (err error) {
	if err := ref.check(); err != nil {
		return err
	}
	l := &lease{ref: ref}
	l.ctx, l.abandon = context.WithCancelCause(ctx)
	defer l.abandon(nil)
	if l.log, l.lines, err = shared.Claim(ctx, w.Bucket, ref.journalKey(), epoch, l.abandon); err != nil {
		return err
	}
	if l.past, err = store.ReadLines(l.lines); err != nil {
		return damaged("the journal of "+ref.ID(), err)
	}
	l.blobs = store.BlobsOf(context.WithoutCancel(ctx), w.store(), ref.Run)
	l.writer = store.NewWriter(l.log, l.blobs, "", ref.Run, len(l.past.Events))
	if folder, ok := w.Bucket.(shared.Folder); ok && ref.Batch == "" {
		defer shared.InFolder(string(folder)).KeepFetching(ctx, ref.Run)() //nolint:errcheck // the segments are the record
	}
	return work(l)
}

// A childSink takes what a child writes, and notes how it ends. It drops an
// interruption that is only this worker's, since the run goes on without that worker.
type childSink struct {
	*shared.Log
	*lease
}

func (s childSink) Write(lines []byte) (int, error) {
	var first journal.Event
	line, _, _ := bytes.Cut(lines, []byte("\n"))
	_ = jsonx.Unmarshal(line, &first) // the child's writer made the line
	status := first.Type.RunStatus()
	if status == journal.StatusInterrupted && (s.ctx.Err() != nil || isCancel(&first)) {
		return len(lines), nil
	}
	if status != journal.StatusRunning {
		s.ended = status
	}
	return s.Log.Write(lines)
}

// isCancel reports whether a run_interrupted is that of a cancel.
func isCancel(e *journal.Event) bool {
	stop, _ := journal.Decode[journal.RunInterrupted](e) // a damaged one is not
	return stop.Reason == journal.Canceled
}

// A fencedProvider stores each request's event before it calls the model. So the
// budget counts the calls of a worker that dies, and one that was replaced makes none.
type fencedProvider struct {
	model.Provider
	log *shared.Log
}

func (p fencedProvider) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	if err := p.log.Sync(); err != nil {
		return nil, errors.Join(errors.New("the call was not made"), err)
	}
	return p.Provider.Generate(ctx, req, stream)
}
