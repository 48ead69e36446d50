// Package worker takes the runs of one workflow from a store as they become due, and
// sees each as far as it will go. The package service and "astralis worker" share it, and
// differ only in where the workflow's code runs.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/store"
)

// The defaults of a [Worker].
const (
	DefaultConcurrency = 64
	// DefaultDrainTimeout is within the 30 seconds that Kubernetes gives a pod.
	DefaultDrainTimeout = 25 * time.Second
)

// retryAfter is the pause after a failure that may pass, such as a store that is down.
const retryAfter = time.Second

// A Worker serves one workflow.
type Worker struct {
	Store    store.Served
	Workflow string
	// Code identifies the workflow's code.
	Code string
	// Concurrency is the most runs that it works on at once.
	Concurrency int
	// DrainTimeout is how long the steps under way have to end, once it is told to stop.
	DrainTimeout time.Duration
	// Warn is told of what goes wrong, such as a store that is down. Runs call it together.
	Warn func(error)
	// Resume has the engine resume a run, with the lease's writer. It does not close that.
	// It returns the engine's error, or [ErrDied].
	Resume func(context.Context, Job) error
}

// CodeWith returns the Code of a worker that runs a program with the given options. One that keeps
// replies counts as other code, so that it tries the runs which the same program has stopped.
func CodeWith(program string, opts astralis.Options) string {
	if opts.KeepReplies {
		return program + "+keep-replies"
	}
	return program
}

// A Job is a run for the engine to resume.
type Job struct {
	*store.Lease
	Choices astralis.Choices
	// Drain ends when the worker wants the run back.
	Drain context.Context
}

// ErrDied means that the process with the workflow's code ended in the middle of a run.
var ErrDied = errors.New("the workflow's process died")

var errDrainTimeout = errors.New("the worker is shutting down, and its time for that is up")

// Serve works until ctx ends, and then returns once it has given every run back.
func (w *Worker) Serve(ctx context.Context) {
	life, kill := context.WithCancelCause(context.WithoutCancel(ctx))
	defer kill(nil)
	var running sync.WaitGroup
	w.takeRuns(ctx, func(lease *store.Lease, done func()) {
		running.Go(func() {
			defer done()
			w.work(life, ctx, lease)
		})
	})
	timeout := time.AfterFunc(cmp.Or(w.DrainTimeout, DefaultDrainTimeout), func() { kill(errDrainTimeout) })
	defer timeout.Stop()
	running.Wait()
}

// takeRuns gives start each run that it can lease, until ctx ends. A run has a slot until done is called.
func (w *Worker) takeRuns(ctx context.Context, start func(lease *store.Lease, done func())) {
	slots := make(chan struct{}, cmp.Or(w.Concurrency, DefaultConcurrency))
	freed := make(chan struct{}, 1)
	done := func() {
		<-slots
		select {
		case freed <- struct{}{}:
		default:
		}
	}
	due := w.Store.Watch(ctx, store.Due, "")
	failing := "" // the last error, which is told once
	for ctx.Err() == nil {
		free := cap(slots) - len(slots)
		if free == 0 {
			select {
			case <-freed:
			case <-ctx.Done():
			}
			continue
		}
		leases, err := w.Store.Take(ctx, store.Want{Workflows: []string{w.Workflow}, Code: w.Code, Max: free})
		for _, lease := range leases {
			slots <- struct{}{}
			start(lease, done)
		}
		if err != nil && ctx.Err() == nil {
			if err.Error() != failing {
				w.Warn(fmt.Errorf("runs can't be taken for now: %w", err))
			}
			failing = err.Error()
			pause(ctx)
			continue
		}
		failing = ""
		if len(leases) < free {
			select {
			case <-due:
			case <-ctx.Done():
			}
		}
	}
}

func pause(ctx context.Context) {
	select {
	case <-time.After(retryAfter):
	case <-ctx.Done():
	}
}
