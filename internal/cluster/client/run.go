package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/journal"
)

// ErrGoing is for a run that can't be taken further, since it has not stopped. Its text reads on from the run's name.
var ErrGoing = errors.New("is still going: follow it with attach, or stop it with cancel")

// A Run is one that workers do.
type Run struct {
	// Ref has its id, and the code that a worker must have to take an order.
	Ref cluster.Ref
	// Workflow is the name of its workflow. Source is the path of that code, if it is here.
	Workflow, Source string
	Store            shared.Store
	// Past is the run as the user saw it, or nil for a new one.
	Past *journal.Run
	// Receipts are those of the answers that Submit has given.
	Receipts []mailbox.Receipt

	client    *Client
	scheduler cluster.Scheduler
}

// Dial returns the run, connected to its workers. Close it afterwards. Unless the user has named a
// queue, it takes the one that the run began on, since another may have no worker to ever see a signal.
func (c *Client) Dial(ctx context.Context, r Run) (_ *Run, err error) {
	queue := c.Queue
	if queue == "" && r.Past != nil {
		if queue, err = cluster.Queue(ctx, r.Store.Bucket, r.Ref.Run); err != nil {
			return nil, err
		}
	}
	if r.scheduler, err = c.Driver.Dial(ctx, c.Address, cmp.Or(queue, cluster.DefaultQueue(r.Workflow))); err != nil {
		return nil, err
	}
	if c.WorkerTimeout > 0 {
		r.Ref.Timeout = max(time.Second, c.WorkerTimeout)
	}
	r.client = c
	return &r, nil
}

// Close ends the connection. The run goes on.
func (r *Run) Close() { r.scheduler.Close() }

// summary sums up the run's journal as it was last fetched. It is empty until a worker has begun.
func (r *Run) summary(ctx context.Context) journal.Summary {
	summary, _ := r.Store.Dir.Summary(ctx, r.Ref.Run)
	return summary
}

// Submit has a worker carry out an order. For a new run, it first records the queue, if the user has named one.
func (r *Run) Submit(ctx context.Context, order cluster.Order) error {
	if r.Past == nil {
		if err := cluster.SetQueue(ctx, r.Store.Bucket, r.Ref.Run, r.client.Queue); err != nil {
			return err
		}
		return cluster.Begin(ctx, r.scheduler, r.Store.Bucket, r.Ref, order)
	}
	order.After = len(r.Past.Events)
	opts := &order.Job.Options
	hasAnswers := len(opts.Choices.Answers) > 0
	if err := r.post(ctx, *opts); err != nil {
		return err
	}
	opts.Choices.Answers = nil
	if hasAnswers && r.Past.Status != journal.StatusParked {
		order.After = cluster.IfDue
	}
	if err := r.makeWay(ctx, hasAnswers); err != nil {
		return err
	}
	return cluster.Submit(ctx, r.scheduler, r.Store.Bucket, r.Ref, order)
}

// post puts the answers among the options, if there are any, in the run's mailbox.
func (r *Run) post(ctx context.Context, opts astralis.Options) (err error) {
	var answers []mailbox.Answer
	for _, to := range slices.Sorted(maps.Keys(opts.Choices.Answers)) {
		answers = append(answers, mailbox.Answer{To: to, Decision: opts.Choices.Answers[to]})
	}
	if len(answers) > 0 {
		r.Receipts, err = cluster.Answer(ctx, r.Store.Bucket, r.Past, opts.Provider, answers...)
	}
	return err
}

// makeWay readies a run that has begun for an order. Answers hold wherever the run has
// got to. For any other order the run must be as the user saw it, with no other order
// ahead, or a worker would pass over this one.
func (r *Run) makeWay(ctx context.Context, hasAnswers bool) error {
	id := r.Ref.Run
	status, err := r.dropMisrouted(ctx)
	for err == nil && !hasAnswers {
		if err := r.Store.Fetch(ctx, id); err != nil {
			return err
		}
		// A journal that says it is running may be of a run that was ended from Temporal's side.
		switch now := r.summary(ctx); {
		case status.Waiting:
			return fmt.Errorf("an earlier command on run %s is still waiting for a worker\n%s", id, r.explain(ctx, status))
		case status.Busy && now.Status == journal.StatusRunning:
			return fmt.Errorf("run %s %w", id, ErrGoing)
		case now.Events > len(r.Past.Events):
			return fmt.Errorf("run %s has moved on in the meantime: see where it stands, and try again", id)
		case !status.Busy:
			return nil
		}
		time.Sleep(pollEvery) // its leader has only just stopped, or is about to begin
		status, err = r.steadyStatus(ctx)
	}
	return err
}

// Wait keeps the run's journal up to date until the workers are done with it. Each time that the
// run is left with no worker, it notes that, after the preface. Its error says why they gave it up.
func (r *Run) Wait(ctx context.Context, preface string) error {
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	go r.watchUnserved(watching, preface)
	stopFetching := r.Store.KeepFetching(ctx, r.Ref.Run)
	err := r.scheduler.Wait(ctx, r.Ref)
	fetchErr := stopFetching()
	if err != nil {
		return err
	}
	return fetchErr
}

// Cancel stops a run that is going or parked, and waits for that.
func (r *Run) Cancel(ctx context.Context) error {
	if _, err := r.dropMisrouted(ctx); err != nil {
		return err
	}
	if err := r.scheduler.Cancel(ctx, r.Ref); err != nil {
		return err
	}
	if err := r.Wait(ctx, "The cancel is sent, and takes effect when a worker sees it.\n"); err != nil {
		return err
	}
	if status := r.summary(ctx).Status; status != journal.StatusInterrupted {
		return fmt.Errorf("the cancel came too late: run %s is %s", r.Ref.Run, status)
	}
	return nil
}
