package child

import (
	"context"
	"os"
	"sync/atomic"

	"github.com/astralis-go/astralis/internal/host/batch"
	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/internal/pace"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A Parent is what the astralis command does for one job. What it does not do is nil.
type Parent[O any] struct {
	Provider model.Provider
	Keeper   pace.Keeper
	Approver func(context.Context, journal.Question) (journal.Decision, error)
	OnEvent  func(journal.Event)
	OnDelta  func(model.Delta)

	// The rest is for a run that several machines share, whose journal the parent keeps.

	// Past is what the journal holds so far, and Journal returns a writer that adds to it.
	Past    *journal.Run
	Journal func(runID string) *journal.Writer
	// Code identifies the source that all the machines have.
	Code string
	// Cluster is set only for the run's leader, since a batch spreads no further.
	Cluster batch.Cluster[O]
}

func parentOf[O any](conn *pipe.Conn, op string, job pipe.Job[O]) (Parent[O], error) {
	turns := &keeper{conn: conn}
	p := Parent[O]{Provider: &provider{conn: conn, keeper: turns}, Keeper: turns, Code: job.Code}
	if job.Approver {
		p.Approver = func(ctx context.Context, q journal.Question) (journal.Decision, error) {
			return pipe.Call[journal.Decision](ctx, conn, pipe.OpApprove, q, nil)
		}
	}
	// If these can't be sent the parent has gone, and the run is being canceled.
	if job.Events {
		p.OnEvent = func(e journal.Event) { _ = conn.Notify(pipe.OpEvent, &e) }
	}
	if job.Deltas {
		p.OnDelta = func(d model.Delta) {
			if d.Reply == 0 || d.Kind == model.DeltaWithdrawn && !d.Recorded { // the parent shows replies itself
				_ = conn.Notify(pipe.OpDelta, d)
			}
		}
	}
	if op != pipe.OpLead && op != pipe.OpBatch {
		return p, nil
	}
	if op == pipe.OpLead && job.Served == "" {
		p.Cluster = func(ctx context.Context, b *batch.Batch, opts O) (batch.Result, error) {
			return pipe.Call[batch.Result](ctx, conn, pipe.OpSpread, pipe.Job[O]{Options: opts, Batch: b}, nil)
		}
	}
	p.Journal = func(runID string) *journal.Writer {
		return store.NewWriter(sink{conn}, pipe.Blobs{Conn: conn}, job.Journal, runID, len(p.Past.Events))
	}
	lines, err := os.ReadFile(job.Journal)
	if err != nil {
		return p, err
	}
	if p.Past, err = store.ReadLines(lines); err != nil {
		return p, err
	}
	p.Past.Blobs = pipe.Blobs{Conn: conn}
	return p, nil
}

// A provider has the parent make the model calls.
type provider struct {
	conn    *pipe.Conn
	keeper  *keeper
	secrets atomic.Value // the []string that the parent last sent
}

func (p *provider) Describe(ctx context.Context, name string) (model.Info, error) {
	got, err := p.call(ctx, pipe.OpDescribe, name, nil)
	return got.Info, err
}

// Generate streams no text: the parent shows that itself, and only says that some came.
func (p *provider) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	got, err := p.call(ctx, pipe.OpGenerate, req, func() { stream(model.Delta{}) })
	return got.Reply, err
}

func (p *provider) call(ctx context.Context, op string, in any, progress func()) (pipe.FromProvider, error) {
	got, err := pipe.Call[pipe.FromProvider](ctx, p.conn, op, in, progress)
	if got.Slowing {
		p.keeper.refused.Store(true)
	}
	if got.Secrets != nil {
		p.secrets.Store(got.Secrets)
	}
	return got, err
}

func (p *provider) Secrets() []string {
	secrets, _ := p.secrets.Load().([]string)
	return secrets
}

// A sink sends a journal's lines to the parent.
type sink struct{ conn *pipe.Conn }

func (s sink) Write(lines []byte) (int, error) {
	return len(lines), s.conn.Notify(pipe.OpAppend, string(lines))
}

func (s sink) Sync() error {
	_, err := pipe.Call[struct{}](context.Background(), s.conn, pipe.OpSync, nil, nil)
	return err
}

func (sink) Close() error { return nil }
