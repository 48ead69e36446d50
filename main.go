package astralis

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/internal/sys/process"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// windUp is how long a workflow has to stop after a signal.
const windUp = 2 * time.Second

// Main is the main function of a workflow that "astralis run" builds and starts.
// That command supplies the input, the models and the person to ask. A program
// of your own calls [Workflow.Run] instead.
func Main[In, Out any](w *Workflow[In, Out]) {
	conn := pipe.Parent()
	if conn == nil {
		fmt.Fprintf(os.Stderr, "This is the workflow %q. Start it with: astralis run FILE --input JSON\n", w.name)
		os.Exit(1)
	}
	ctx, stop := process.UntilSignal()
	defer stop()
	// Code that ignores its context does not get to hold up a signal.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(windUp, func() { os.Exit(pipe.StatusInterrupted) }) })()
	w.serve(ctx, conn)
}

type job = pipe.Job[Options]

// serve does the parent's jobs until it has no more.
func (d *definition) serve(ctx context.Context, conn *pipe.Conn) {
	pipe.Handle(conn, pipe.OpRun, func(ctx context.Context, j job, _ func()) (rawResult, error) {
		return d.start(ctx, []byte(j.Input), viaParent(conn, j))
	})
	pipe.Handle(conn, pipe.OpResume, func(ctx context.Context, j job, _ func()) (rawResult, error) {
		return d.resume(ctx, j.Journal, viaParent(conn, j))
	})
	pipe.Handle(conn, pipe.OpReplay, func(ctx context.Context, j job, _ func()) (rawResult, error) {
		return d.replayFile(ctx, j.Journal)
	})
	d.serveCluster(conn)
	err := conn.Notify(pipe.OpHello, pipe.Hello{Version: pipe.Version, Workflow: d.name, Input: d.input.JSON, Output: d.output.JSON})
	if err == nil {
		err = conn.Serve(ctx)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "astralis:", err)
	}
}

// viaParent completes the options of a job with the parts that stay in the parent.
func viaParent(conn *pipe.Conn, j job) Options {
	opts := j.Options
	opts.Provider = &parentProvider{conn: conn}
	if j.Approver {
		opts.Approver = func(ctx context.Context, q Question) (Decision, error) {
			return pipe.Call[Decision](ctx, conn, pipe.OpApprove, q, nil)
		}
	}
	// If these can't be sent the parent has gone, and the run is being canceled.
	if j.Events {
		opts.OnEvent = func(e journal.Event) { _ = conn.Notify(pipe.OpEvent, &e) }
	}
	if j.Deltas {
		opts.OnDelta = func(d Delta) { _ = conn.Notify(pipe.OpDelta, d) }
	}
	return opts
}

type parentProvider struct {
	conn    *pipe.Conn
	secrets atomic.Pointer[[]string]
}

func (p *parentProvider) Describe(ctx context.Context, name string) (model.Info, error) {
	got, err := p.call(ctx, pipe.OpDescribe, name, nil)
	return got.Info, err
}

// Generate streams no text: the parent shows that itself, and only says that some came.
func (p *parentProvider) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	got, err := p.call(ctx, pipe.OpGenerate, req, func() { stream(model.Delta{}) })
	return got.Reply, err
}

func (p *parentProvider) call(ctx context.Context, op string, in any, progress func()) (pipe.FromProvider, error) {
	got, err := pipe.Call[pipe.FromProvider](ctx, p.conn, op, in, progress)
	if got.Secrets != nil {
		p.secrets.Store(&got.Secrets)
	}
	return got, err
}

func (p *parentProvider) Secrets() []string {
	if secrets := p.secrets.Load(); secrets != nil {
		return *secrets
	}
	return nil
}
