package temporal

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/journal"
)

const (
	// drainTime is how long a worker that is told to stop lets its batches go on.
	drainTime = 20 * time.Second
	// beatEvery is the longest time between heartbeats, and so how soon a worker learns of a cancel.
	beatEvery = time.Second
	// crashAttempts is the attempt from which a process that dies is taken to die on any worker.
	crashAttempts = 3
)

var errLeaving = errors.New("the worker is shutting down")

// Serve polls four queues: the common one, that of orders with no code, and those for the
// leaders and the batches of the worker's code.
func (s *scheduler) Serve(ctx context.Context, w *cluster.Worker, slots int) error {
	serving, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	options := worker.Options{
		Identity: w.Name + " " + w.Code, WorkerStopTimeout: drainTime, MaxHeartbeatThrottleInterval: beatEvery,
		StickyScheduleToStartTimeout: time.Second, OnFatalError: fail,
	}
	common := worker.New(s.client, s.queue, options)
	common.RegisterWorkflowWithOptions(run, workflow.RegisterOptions{Name: runWorkflow})
	common.RegisterWorkflowWithOptions(batch, workflow.RegisterOptions{Name: batchWorkflow})
	common.RegisterWorkflowWithOptions(timer, workflow.RegisterOptions{Name: timerWorkflow})
	common.RegisterActivityWithOptions(func(ctx context.Context, ref cluster.Ref, why journal.RunInterrupted) error {
		return attempt(ctx, func(ctx context.Context, epoch int64) error { return w.Stop(ctx, ref, epoch, why) })
	}, activity.RegisterOptions{Name: stopActivity})

	options.DisableWorkflowWorker = true
	routers := worker.New(s.client, s.queue+codeMark, options)
	routers.RegisterActivityWithOptions(func(ctx context.Context, ref cluster.Ref) error {
		return attempt(ctx, func(ctx context.Context, _ int64) error { return w.Route(ctx, ref) })
	}, activity.RegisterOptions{Name: leadActivity})

	leaders := worker.New(s.client, s.queue+codeMark+w.Code, options)
	leaders.RegisterActivityWithOptions(func(ctx context.Context, ref cluster.Ref) error {
		return attempt(ctx, func(ctx context.Context, epoch int64) error {
			// A leader may have hours to go, so it hands over at once.
			ctx, leave := context.WithCancelCause(ctx)
			defer leave(nil)
			defer context.AfterFunc(serving, func() { leave(errLeaving) })()
			return w.Lead(ctx, ref, epoch)
		})
	}, activity.RegisterOptions{Name: leadActivity})

	options.MaxConcurrentActivityExecutionSize = slots
	batches := worker.New(s.client, s.queue+codeMark+w.Code+batchQueueSuffix, options)
	batches.RegisterActivityWithOptions(func(ctx context.Context, ref cluster.Ref) error {
		return attempt(ctx, func(ctx context.Context, epoch int64) error { return w.Batch(ctx, ref, epoch) })
	}, activity.RegisterOptions{Name: batchActivity})

	var stopped sync.WaitGroup
	for _, poller := range []worker.Worker{common, routers, leaders, batches} {
		if err := poller.Start(); err != nil {
			fail(err)
			break
		}
		stopped.Go(func() {
			<-serving.Done()
			poller.Stop()
		})
	}
	stopped.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(serving)
}

// attempt does work under heartbeats. Its epoch is the time at which the server
// handed it out, so the workers' own clocks don't matter. Its error tells Temporal
// whether to try again.
func attempt(ctx context.Context, work func(ctx context.Context, epoch int64) error) error {
	info := activity.GetInfo(ctx)
	done := make(chan error, 1)
	go func() { done <- work(ctx, info.StartedTime.UnixNano()) }()
	beats := time.NewTicker(min(beatEvery, info.HeartbeatTimeout/2) / 2)
	defer beats.Stop()
	for {
		select {
		case <-beats.C:
			activity.RecordHeartbeat(ctx)
		case err := <-done:
			if err != nil && ctx.Err() != nil { // it was told to stop, which is nothing to log
				return temporal.NewApplicationErrorWithOptions("the work was stopped", "Stopped",
					temporal.ApplicationErrorOptions{Cause: ctx.Err(), Category: temporal.ApplicationErrorCategoryBenign})
			}
			if errors.As(err, new(*cluster.Failure)) || errors.Is(err, cluster.ErrCrashed) && info.Attempt >= crashAttempts {
				return temporal.NewNonRetryableApplicationError(err.Error(), "Failure", nil)
			}
			return err
		}
	}
}
