package submit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/outcome"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/service"
)

// pollEvery is how often Wait looks at a run that is asleep.
const pollEvery = 500 * time.Millisecond

// Wait returns what [astralis.Workflow.Run] would, once a run has ended, has stopped, or
// is parked at a question. It waits through sleeps, and for as long as there is no worker.
// If ctx ends first, the error is its cause, and the run goes on. For an id that was never
// started, the error is [service.ErrNotFound].
func (c *Client[In, Out]) Wait(ctx context.Context, id string) (astralis.Result[Out], error) {
	run, err := c.awaitRest(ctx, id)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return astralis.Result[Out]{RunID: id}, err
	}
	raw, err := outcome.Of(outcome.Result{RunID: id, Journal: c.store.Dir.Path(id), Spend: run.Spend()}, run.Last())
	result := astralis.Result[Out]{
		RunID: id, Journal: raw.Journal, Spend: raw.Spend, FailedItems: raw.FailedItems, Waiting: raw.Waiting, Wake: raw.Wake,
	}
	if err != nil {
		return result, err
	}
	output, err := run.WithFiles(raw.Output)
	if err == nil {
		err = jsonx.Unmarshal(output, &result.Output)
	}
	return result, err
}

// awaitRest returns a run once it has stopped for good, or has a question and nothing else to do.
func (c *Client[In, Out]) awaitRest(ctx context.Context, id string) (*journal.Run, error) {
	if _, err := c.find(ctx, id); err != nil {
		return nil, err
	}
	for {
		gaveUp := c.scheduler.Wait(ctx, cluster.Ref{Run: id})
		if gaveUp != nil && !errors.As(gaveUp, new(*cluster.Failure)) {
			return nil, gaveUp
		}
		run, err := c.load(ctx, id)
		if err != nil {
			return nil, err
		}
		mail, err := c.store.Mail(ctx, id)
		if err != nil {
			return nil, err
		}
		withdrawn, err := cluster.Withdrawn(ctx, c.store.Bucket, id)
		if err != nil {
			return nil, err
		}
		wake, due := cluster.DueAt(run, mail)
		switch {
		case withdrawn:
			return nil, &astralis.InterruptedError{Reason: journal.Canceled, Message: "the run was canceled before it began"}
		case hasBegun(run) && run.Status != journal.StatusRunning && !due:
			return run, nil
		case time.Now().Before(wake) && len(run.Waiting()) > 0:
			return run, nil
		case gaveUp != nil:
			return nil, gaveUp
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollEvery):
		}
	}
}

// load returns a run as it stands, which is empty until a worker has begun on it.
func (c *Client[In, Out]) load(ctx context.Context, id string) (*journal.Run, error) {
	if err := c.store.Fetch(ctx, id); err != nil {
		return nil, err
	}
	run, err := journal.Load(c.store.Dir.Path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return &journal.Run{ID: id}, nil
	}
	if err != nil {
		return nil, err
	}
	run.Blobs = store.BlobsOf(ctx, c.store, id)
	return run, nil
}

func hasBegun(run *journal.Run) bool { return len(run.Events) > 0 }

// find is load for a run of the workflow that the workers have been given.
func (c *Client[In, Out]) find(ctx context.Context, id string) (*journal.Run, error) {
	notFound := fmt.Errorf("%w: %.140q", service.ErrNotFound, id)
	err := c.store.CheckExists(ctx, id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, notFound
	}
	if err != nil {
		return nil, err
	}
	run, err := c.load(ctx, id)
	if err == nil && hasBegun(run) && run.Start.Workflow != c.workflow {
		return nil, notFound
	}
	return run, err
}
