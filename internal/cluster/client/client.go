// Package client is the user's end of a cluster. It gives orders to the workers, waits
// for them, and finds the runs that no worker takes.
package client

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/store/shared"
)

// A Client reaches other machines. Once its fields are set, it is safe for concurrent use.
type Client struct {
	// Driver is nil in a program that can't reach any.
	Driver *cluster.Driver
	// Address is that of Temporal, or empty if only stores are read. It must come from
	// the user, since credentials go there.
	Address string
	// Queue replaces the one that a run began on, and the workflow's default.
	Queue string
	// WorkerTimeout is how long a worker may be silent before its work goes to another.
	WorkerTimeout time.Duration
	// Note is given each line that the user should see.
	Note func(string)
	// Command returns the line on which the user would give astralis these arguments.
	Command func(args ...string) string
}

// HasWorkers reports whether runs are to be done by workers. A nil client has none.
func (c *Client) HasWorkers() bool { return c != nil && c.Address != "" }

func (c *Client) note(format string, args ...any) { c.Note(fmt.Sprintf(format, args...)) }

// Serve gives a worker whose program is built the work of its workflow's queue, at most
// so many batches at a time, until ctx ends.
func (c *Client) Serve(ctx context.Context, w *cluster.Worker, workflow string, slots int) (err error) {
	if err := shared.Check(ctx, w.Bucket); err != nil {
		return err
	}
	queue := cmp.Or(c.Queue, cluster.DefaultQueue(workflow))
	if w.Scheduler, err = c.Driver.Dial(ctx, c.Address, queue); err != nil {
		return err
	}
	defer w.Scheduler.Close()
	c.note("Worker %s serves the queue %q, with the code %s and %d slots.", w.Name, queue, w.Code, slots)
	return w.Scheduler.Serve(ctx, w, slots)
}

// Withdraw cancels a run that has no journal, since no worker has begun on it. It
// reports whether there was such a run.
func (c *Client) Withdraw(ctx context.Context, runID string) (bool, error) {
	run, err := c.Dial(ctx, Run{Ref: cluster.Ref{Run: runID}}) // a run that is busy has its queue
	if err != nil {
		return false, err
	}
	defer run.Close()
	status, err := run.scheduler.Status(ctx, run.Ref)
	if !status.Busy {
		return false, err
	}
	return true, run.scheduler.Cancel(ctx, run.Ref)
}
