// Package child is a workflow's end of the pipe to the astralis command, whose end
// is package launcher. It turns the parent's jobs into calls of the engine.
//
// The engine imports this package, so the engine's types are parameters here:
// O is its options, and R its result.
package child

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/astralis-go/astralis/internal/host/batch"
	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/internal/sys/process"
	"github.com/astralis-go/astralis/internal/worker/terms"
	"github.com/astralis-go/astralis/journal"
)

// stopTimeout is how long a workflow has to stop after a signal.
const stopTimeout = 2 * time.Second

// A Workflow is what the engine offers to the parent.
type Workflow[O, R any] struct {
	Name string
	// Input and Output are schemas.
	Input, Output json.RawMessage
	// Connect completes a job's options with the parts that stay in the parent.
	Connect func(O, Parent[O]) O

	Start    func(ctx context.Context, input json.RawMessage, opts O) (R, error)
	Resume   func(ctx context.Context, path string, opts O) (R, error)
	Replay   func(ctx context.Context, path string) (R, error)
	Rehearse func(ctx context.Context, past *journal.Run, opts O) error
	RunBatch func(ctx context.Context, b *batch.Batch, opts O) (R, error)
}

// Main does the parent's jobs until the parent closes the pipe. If there is no
// parent, it says how to start the workflow and exits.
func (w Workflow[O, R]) Main() {
	conn := pipe.Parent()
	if conn == nil {
		fmt.Fprintf(os.Stderr, "This is the workflow %q. Start it with: astralis run FILE --input JSON\n", w.Name)
		os.Exit(1)
	}
	ctx, stop := process.UntilSignal()
	defer stop()
	// Code that ignores its context does not get to hold up a signal.
	disarm := context.AfterFunc(ctx, func() {
		time.Sleep(stopTimeout)
		os.Exit(pipe.StatusInterrupted)
	})
	defer disarm()
	if err := w.serve(ctx, conn); err != nil {
		fmt.Fprintln(os.Stderr, "astralis:", err)
	}
}

func (w Workflow[O, R]) serve(ctx context.Context, conn *pipe.Conn) error {
	// A signal to a worker's child is one that has stopped all of the worker's processes.
	var drained atomic.Bool
	pipe.Listen(conn, pipe.OpDrain, func(struct{}) { drained.Store(true) })
	draining := func() bool { return drained.Load() || ctx.Err() != nil }
	for _, op := range []string{pipe.OpRun, pipe.OpResume, pipe.OpReplay, pipe.OpLead, pipe.OpBatch} {
		pipe.Handle(conn, op, func(ctx context.Context, job pipe.Job[O], _ func()) (R, error) {
			return w.do(ctx, conn, op, job, draining)
		})
	}
	w.serveRehearsals(conn)
	hello := pipe.Hello{Version: pipe.Version, Workflow: w.Name, Input: w.Input, Output: w.Output, Serves: true}
	if err := conn.Notify(pipe.OpHello, hello); err != nil {
		return err
	}
	return conn.Serve(ctx)
}

func (w Workflow[O, R]) do(ctx context.Context, conn *pipe.Conn, op string, job pipe.Job[O], draining func() bool) (none R, _ error) {
	parent, err := parentOf(conn, op, job)
	if err != nil {
		return none, err
	}
	opts := w.Connect(job.Options, parent)
	if job.Served != "" {
		ctx = terms.With(ctx, terms.Terms{RunID: job.Served, Queue: job.Queue, Draining: draining})
	}
	switch {
	case op == pipe.OpReplay:
		return w.Replay(ctx, job.Journal)
	case op == pipe.OpBatch:
		return w.RunBatch(ctx, job.Batch, opts)
	case op == pipe.OpRun, op == pipe.OpLead && len(parent.Past.Events) == 0:
		return w.Start(ctx, []byte(job.Input), opts)
	}
	return w.Resume(ctx, job.Journal, opts)
}
