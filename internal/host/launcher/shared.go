package launcher

import (
	"context"
	"errors"
	"os"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/host/batch"
	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/sys/process"
)

// A Job is a run, or a batch of one, as it goes to a child.
type Job = pipe.Job[astralis.Options]

// A Host keeps the journal of a child whose run several machines share.
type Host struct {
	// Past is what Store holds so far.
	Past  []byte
	Store store.Sink
	// Blobs are those of the run, which its batches share.
	Blobs store.RunBlobs
	// Spread has some machine do a batch.
	Spread func(context.Context, Job) (batch.Result, error)
	// Drain, if set, ends when a worker wants its run back.
	Drain context.Context
}

// Host has a child start or resume a shared run, or the job's batch of one. If the
// child dies, the journal is left as it is, for the next attempt.
func (p *Program) Host(ctx context.Context, j Job, h Host) error {
	_, err := p.host(ctx, j, h)
	return err
}

func (p *Program) host(ctx context.Context, j Job, h Host) (Result, error) {
	past, err := os.CreateTemp("", "astralis-journal-")
	if err != nil {
		return Result{}, err
	}
	defer process.Temporary(past.Name())()
	_, err = past.Write(h.Past)
	if err := errors.Join(err, past.Close()); err != nil {
		return Result{}, err
	}
	j.Journal = past.Name()
	op := pipe.OpLead
	if j.Batch != nil {
		op = pipe.OpBatch
	}
	return p.do(ctx, op, j, &h)
}

func (h *Host) serve(conn *pipe.Conn) {
	pipe.Listen(conn, pipe.OpAppend, func(lines string) {
		_, _ = h.Store.Write([]byte(lines)) // the next sync fails too
	})
	pipe.ServeBlobs(conn, h.Blobs)
	pipe.Handle(conn, pipe.OpSync, func(context.Context, struct{}, func()) (struct{}, error) {
		return struct{}{}, h.Store.Sync()
	})
	if h.Spread != nil {
		pipe.Handle(conn, pipe.OpSpread, func(ctx context.Context, j Job, _ func()) (batch.Result, error) { return h.Spread(ctx, j) })
	}
}
