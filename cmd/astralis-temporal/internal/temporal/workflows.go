package temporal

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/journal"
)

// The names that Temporal knows things by.
const (
	runWorkflow   = "AstralisRun"
	batchWorkflow = "AstralisBatch"
	timerWorkflow = "AstralisTimer"
	leadActivity  = "Lead"
	batchActivity = "Batch"
	stopActivity  = "Stop"
	// An order starts a run, resumes it or answers its questions.
	orderSignal  = "order"
	cancelSignal = "cancel"
	// Any worker serves a queue itself, which has the workflows and Stop. The work that
	// runs a user's code goes to QUEUE@CODE, which only the workers that have it serve.
	// They all serve QUEUE@, where an order that names no code is only passed on.
	codeMark = "@"
	// Batches have their own queue, so that leaders can't fill the slots that they wait for.
	batchQueueSuffix = "/batches"
)

const (
	defaultTimeout = 20 * time.Second
	// A leader may outlive many deployments, and a batch takes seconds.
	leadAttempts  = 100
	batchAttempts = 20
	// shortestSleep spaces out the tries at a run whose worker's clock is behind the server's.
	shortestSleep = 200 * time.Millisecond
)

// run carries out a run's orders, and ends when it has none. The next signal
// starts it again, so a parked run costs nothing and no history grows long.
func run(ctx workflow.Context) (err error) {
	orders, cancels := workflow.GetSignalChannel(ctx, orderSignal), workflow.GetSignalChannel(ctx, cancelSignal)
	code := "" // that of the last order
	for {
		var ref cluster.Ref
		switch {
		case orders.ReceiveAsync(&ref):
			if ref.Keep {
				ref.Code = cmp.Or(code, ref.Code)
			}
			code = ref.Code
			err = lead(ctx, ref, cancels)
		case cancels.ReceiveAsync(&ref):
			err = stop(ctx, ref, canceled)
		default:
			return err
		}
	}
}

// lead has a worker carry out one order, unless a cancel is waiting. A cancel that comes
// meanwhile stops the worker. If the order is given up, lead has the run's journal say so.
func lead(ctx workflow.Context, ref cluster.Ref, cancels workflow.ReceiveChannel) error {
	if cancels.Len() > 0 {
		return nil
	}
	leading, cancel := workflow.WithCancel(ctx)
	done := workflow.ExecuteActivity(withOptions(leading, ref, codeMark+ref.Code, leadAttempts), leadActivity, ref)
	selector := workflow.NewSelector(ctx)
	selector.AddFuture(done, func(workflow.Future) {})
	// The signal is left for run to receive, in case the leader has only just parked.
	selector.AddReceive(cancels, func(workflow.ReceiveChannel, bool) { cancel() })
	selector.Select(ctx)
	err := done.Get(ctx, nil)
	if ctx.Err() != nil { // someone has canceled the workflow in Temporal
		if err := stop(ctx, ref, canceled); err != nil {
			return err
		}
		return ctx.Err()
	}
	if err == nil || leading.Err() != nil {
		return nil
	}
	_ = stop(ctx, ref, journal.RunInterrupted{Reason: journal.Crashed, Message: explain(err)}) // the first error says more
	return err
}

var canceled = journal.RunInterrupted{Reason: journal.Canceled, Message: "the run was canceled"}

// stop has any worker end the run's journal, even if ctx has been canceled.
func stop(ctx workflow.Context, ref cluster.Ref, why journal.RunInterrupted) error {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return workflow.ExecuteActivity(withOptions(ctx, ref, "", batchAttempts), stopActivity, ref, why).Get(ctx, nil)
}

// batch is a workflow of its own, so that no one history has to hold them all.
func batch(ctx workflow.Context, ref cluster.Ref) error {
	return workflow.ExecuteActivity(withOptions(ctx, ref, codeMark+ref.Code+batchQueueSuffix, batchAttempts), batchActivity, ref).Get(ctx, nil)
}

// timer gives a parked run its order again, at a time. It is apart from run, which can
// therefore end while the run is parked. It tries without end, since nobody is watching.
func timer(ctx workflow.Context, ref cluster.Ref, at time.Time) error {
	if err := workflow.Sleep(ctx, max(at.Sub(workflow.Now(ctx)), shortestSleep)); err != nil {
		return err
	}
	return workflow.ExecuteActivity(withOptions(ctx, ref, codeMark, 0), leadActivity, ref).Get(ctx, nil)
}

// withOptions returns the context for an activity, whose queue is the workflow's with a suffix.
func withOptions(ctx workflow.Context, ref cluster.Ref, queueSuffix string, attempts int32) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:           workflow.GetInfo(ctx).TaskQueueName + queueSuffix,
		StartToCloseTimeout: 365 * 24 * time.Hour, // one is required
		HeartbeatTimeout:    cmp.Or(ref.Timeout, defaultTimeout),
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 250 * time.Millisecond, MaximumInterval: 10 * time.Second, MaximumAttempts: attempts},
	})
}
