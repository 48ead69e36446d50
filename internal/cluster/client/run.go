package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/journal"
)

// ErrGoing is for a run that can't be given an order, since a worker is busy with it.
var ErrGoing = errors.New("the run is still going")

// A Run is a connection to the workers, for one run. Close it afterwards.
type Run struct {
	client    *Client
	id        string
	workflow  string
	store     shared.Store
	scheduler cluster.Scheduler
}

// Begin connects for a new run, and records its queue if the user has named one.
func (c *Client) Begin(ctx context.Context, store shared.Store, id, workflow string) (*Run, error) {
	r, err := c.dial(ctx, store, id, workflow, c.Queue)
	if err != nil || c.Queue == "" {
		return r, err
	}
	if err := cluster.SetQueue(ctx, store.Bucket, id, c.Queue); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Join connects for a run that has begun. Unless the user has named a queue, it takes
// the one that the run began on, since another may have no worker to ever see a signal.
func (c *Client) Join(ctx context.Context, store shared.Store, run *journal.Run) (_ *Run, err error) {
	queue := c.Queue
	if queue == "" {
		if queue, err = cluster.Queue(ctx, store.Bucket, run.ID); err != nil {
			return nil, err
		}
	}
	return c.dial(ctx, store, run.ID, run.Start.Workflow, queue)
}

func (c *Client) dial(ctx context.Context, store shared.Store, id, workflow, queue string) (*Run, error) {
	scheduler, err := c.Driver.Dial(ctx, c.Address, cmp.Or(queue, defaultQueue(workflow)))
	if err != nil {
		return nil, err
	}
	return &Run{client: c, id: id, workflow: workflow, store: store, scheduler: scheduler}, nil
}

// Close ends the connection. The run goes on.
func (r *Run) Close() { r.scheduler.Close() }

func (r *Run) ref() cluster.Ref { return cluster.Ref{Run: r.id} }

// summary sums up the run's journal as it was last fetched. It is empty until a worker has begun.
func (r *Run) summary(ctx context.Context) journal.Summary {
	summary, _ := r.store.Dir.Summary(ctx, r.id)
	return summary
}

// Submit has a worker with the code that ref names carry out an order. If past is not nil,
// the order resumes that run, and is refused if the run is no longer as past has it. An
// order with answers is not, since they hold wherever the run has got to.
func (r *Run) Submit(ctx context.Context, ref cluster.Ref, order cluster.Order, past *journal.Run) error {
	if past != nil {
		answers := order.Job.Options.Choices.Answers
		order.Job.Options.Choices.Answers = nil // they are stored apart
		order.After = len(past.Events)
		if len(answers) > 0 {
			if err := cluster.Answer(ctx, r.store.Bucket, past, answers, order.Job.Options.Provider); err != nil {
				return err
			}
		}
		status, err := r.dropMisrouted(ctx, ref)
		if err == nil && len(answers) == 0 {
			err = r.checkIdle(ctx, status, order.After)
		}
		if err != nil {
			return err
		}
	}
	if r.client.WorkerTimeout > 0 {
		ref.Timeout = max(time.Second, r.client.WorkerTimeout)
	}
	return cluster.Submit(ctx, r.scheduler, r.store.Bucket, ref, order)
}

// checkIdle makes sure that the run has just so many events, and no other order
// ahead. A worker would otherwise pass over the next one.
func (r *Run) checkIdle(ctx context.Context, status cluster.Status, events int) (err error) {
	for {
		if err := r.store.Fetch(ctx, r.id); err != nil {
			return err
		}
		// A journal that says it is running may be of a run that was ended from Temporal's side.
		now := r.summary(ctx)
		switch {
		case status.Waiting:
			return fmt.Errorf("an earlier command on run %s is still waiting for a worker\n%s", r.id, r.explain(ctx, status))
		case status.Busy && now.Status == journal.StatusRunning:
			return ErrGoing
		case now.Events > events:
			return fmt.Errorf("run %s has moved on in the meantime: see where it stands, and try again", r.id)
		case !status.Busy:
			return nil
		}
		time.Sleep(pollEvery) // its leader has only just stopped, or is about to begin
		if status, err = r.steadyStatus(ctx, r.ref()); err != nil {
			return err
		}
	}
}

// Wait keeps the run's journal up to date until the workers are done with it. It notes
// each time that the run is left with no worker. Its error says why they gave it up.
func (r *Run) Wait(ctx context.Context) error { return r.wait(ctx, "") }

// wait is Wait, with a preface for each note.
func (r *Run) wait(ctx context.Context, preface string) error {
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	go r.watchUnserved(watching, preface)
	stopFetching := r.store.KeepFetching(ctx, r.id)
	err := r.scheduler.Wait(ctx, r.ref())
	fetchErr := stopFetching()
	if err != nil {
		return err
	}
	return fetchErr
}

// Cancel stops a run that is going or parked, and waits for that.
func (r *Run) Cancel(ctx context.Context) error {
	if _, err := r.dropMisrouted(ctx, r.ref()); err != nil {
		return err
	}
	if err := r.scheduler.Cancel(ctx, r.ref()); err != nil {
		return err
	}
	if err := r.wait(ctx, "The cancel is sent, and takes effect when a worker sees it.\n"); err != nil {
		return err
	}
	if status := r.summary(ctx).Status; status != journal.StatusInterrupted {
		return fmt.Errorf("the cancel came too late: run %s is %s", r.id, status)
	}
	return nil
}
