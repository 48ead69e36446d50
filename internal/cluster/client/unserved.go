package client

import (
	"context"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/cluster"
)

const (
	pollEvery = 100 * time.Millisecond
	// takeUpTime is far longer than a worker that is there needs to take up a run.
	takeUpTime = 2 * time.Second
)

// Unserved is a run that no worker takes.
type Unserved struct {
	RunID string
	// Begun is true if a worker has had the run before.
	Begun bool
	// Queue and Code are what a worker must have. NamedQueue is false for the workflow's default.
	Queue, Code string
	NamedQueue  bool
	// Others serve the queue, but with other code.
	Others []cluster.WorkerInfo
}

// steadyStatus returns the run's status as soon as it is not waiting for a worker, or
// else when it has waited for takeUpTime.
func (r *Run) steadyStatus(ctx context.Context, ref cluster.Ref) (cluster.Status, error) {
	var last cluster.Status
	since := time.Now()
	for {
		now, err := r.scheduler.Status(ctx, ref)
		if now != last {
			last, since = now, time.Now()
		}
		if err != nil || !now.Waiting || time.Since(since) > takeUpTime {
			return now, err
		}
		time.Sleep(pollEvery)
	}
}

// dropMisrouted makes way for an order, if an earlier one is left waiting for another
// queue or other code. It returns the status that the run then has.
func (r *Run) dropMisrouted(ctx context.Context, ref cluster.Ref) (cluster.Status, error) {
	status, err := r.steadyStatus(ctx, ref)
	if err != nil || !status.Misrouted {
		return status, err
	}
	r.client.note("note: no worker had run %s, so this command takes the place of the one that was waiting", r.id)
	return cluster.Status{}, r.scheduler.Drop(ctx, ref)
}

// NoteUnserved gives a worker time to take up the run, and notes it if none does.
func (r *Run) NoteUnserved(ctx context.Context) {
	if status, _ := r.steadyStatus(ctx, r.ref()); status.Waiting { // it is only a hint
		r.client.Note(r.explain(ctx, status))
	}
}

// watchUnserved notes each time that the run is left waiting, until ctx ends.
func (r *Run) watchUnserved(ctx context.Context, preface string) {
	var last cluster.Status
	for {
		if now, err := r.steadyStatus(ctx, r.ref()); err == nil && now != last {
			last = now
			if now.Waiting {
				r.client.Note(preface + r.explain(ctx, now))
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(takeUpTime):
		}
	}
}

func (r *Run) explain(ctx context.Context, status cluster.Status) string {
	workers, _ := r.scheduler.Workers(ctx, status.Queue) // they are only a hint
	return r.client.Explain(Unserved{
		RunID:      r.id,
		Begun:      r.summary(ctx).Events > 0,
		Queue:      status.Queue,
		Code:       status.Code,
		NamedQueue: status.Queue != defaultQueue(r.workflow),
		Others:     slices.DeleteFunc(workers, func(w cluster.WorkerInfo) bool { return status.Code == "" || w.Code == status.Code }),
	})
}
