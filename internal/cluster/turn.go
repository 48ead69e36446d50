package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A turn is one worker's hold on the journal of a run or a batch.
type turn struct {
	ref Ref
	// ctx ends when the journal can't be written, or the turn is abandoned.
	ctx     context.Context
	abandon context.CancelCauseFunc
	end     func()

	log  *shared.Log
	past *journal.Run // as it was found
	// journal takes what the worker itself writes, and lines are the past with that.
	journal *store.Recorder
	lines   []byte
	// closing is the event by which the child has said how the run, or the batch, ended.
	closing journal.Type
}

func (w *Worker) take(ctx context.Context, ref Ref, epoch int64) (_ *turn, err error) {
	if err := ref.check(); err != nil {
		return nil, err
	}
	t := &turn{ref: ref}
	t.ctx, t.abandon = context.WithCancelCause(ctx)
	t.end = func() { t.abandon(nil) }
	if t.log, t.lines, err = shared.Claim(ctx, w.Bucket, ref.log(), epoch, t.abandon); err != nil {
		t.end()
		return nil, err
	}
	if t.past, err = store.ReadLines(t.lines); err != nil {
		t.end()
		return nil, &Failure{fmt.Sprintf("the journal of %s is damaged: %v", ref.ID(), err)}
	}
	t.journal = store.NewRecorder(store.NewWriter(workerStore{t.log, &t.lines}, "", ref.Run, len(t.past.Events)), nil)
	// In a shared folder, the run then looks like any other.
	if folder, ok := w.Bucket.(shared.Folder); ok && ref.Batch == "" {
		stop := KeepFetching(ctx, folder, string(folder), ref.Run)
		t.end = func() {
			_ = stop() // the segments are the record
			t.abandon(nil)
		}
	}
	return t, nil
}

type workerStore struct {
	*shared.Log
	lines *[]byte
}

func (s workerStore) Write(lines []byte) (int, error) {
	*s.lines = append(*s.lines, lines...)
	return s.Log.Write(lines)
}

// A childStore takes what a child writes, except for an interruption that is
// only this worker's: the run goes on without it.
type childStore struct{ turn *turn }

func (s childStore) Write(lines []byte) (int, error) {
	head, data, _ := bytes.Cut(lines, []byte(`,"data":`))
	is := func(t journal.Type) bool { return bytes.Contains(head, []byte(`"type":"`+t+`"`)) }
	if is(journal.TypeRunInterrupted) && (s.turn.ctx.Err() != nil || bytes.HasPrefix(data, []byte(`{"reason":"`+journal.Canceled+`"`))) {
		return len(lines), nil
	}
	if i := slices.IndexFunc(closings, is); i >= 0 {
		s.turn.closing = closings[i]
	}
	return s.turn.log.Write(lines)
}

func (s childStore) Sync() error { return s.turn.log.Sync() }

func (childStore) Close() error { return nil }

var closings = []journal.Type{journal.TypeRunInterrupted, journal.TypeRunParked, journal.TypeRunEnd, journal.TypeRunError}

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
