package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/cluster"
)

const (
	pollEvery = 100 * time.Millisecond
	// takeUpTime is far longer than a worker that is there needs to take up a run.
	takeUpTime = 2 * time.Second
)

// steadyStatus returns the run's status as soon as it is not waiting for a worker, or
// else when it has waited for takeUpTime.
func (r *Run) steadyStatus(ctx context.Context) (cluster.Status, error) {
	var last cluster.Status
	since := time.Now()
	for {
		now, err := r.scheduler.Status(ctx, r.Ref)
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
func (r *Run) dropMisrouted(ctx context.Context) (cluster.Status, error) {
	status, err := r.steadyStatus(ctx)
	if err != nil || !status.Misrouted {
		return status, err
	}
	r.client.note("note: no worker had run %s, so this command takes the place of the one that was waiting", r.Ref.Run)
	return cluster.Status{}, r.scheduler.Drop(ctx, r.Ref)
}

// NoteUnserved gives a worker time to take up the run, and notes it if none does.
func (r *Run) NoteUnserved(ctx context.Context) {
	if status, _ := r.steadyStatus(ctx); status.Waiting { // it is only a hint
		r.client.Note(r.explain(ctx, status))
	}
}

// watchUnserved notes each time that the run is left waiting, until ctx ends.
func (r *Run) watchUnserved(ctx context.Context, preface string) {
	var last cluster.Status
	for ctx.Err() == nil {
		if now, err := r.steadyStatus(ctx); err == nil && now != last {
			last = now
			if now.Waiting {
				r.client.Note(preface + r.explain(ctx, now))
			}
		}
		time.Sleep(takeUpTime)
	}
}

// explain says what a run is waiting for, and how to supply it.
func (r *Run) explain(ctx context.Context, status cluster.Status) string {
	reach := []string{"--temporal", r.client.Address}
	if status.Queue != cluster.DefaultQueue(r.Workflow) {
		reach = append(reach, "--task-queue", status.Queue)
	}
	start := r.client.Command(append([]string{"worker", cmp.Or(r.Source, "WORKFLOW")}, reach...)...)
	others, _ := r.scheduler.Workers(ctx, status.Queue) // they are only a hint
	others = slices.DeleteFunc(others, func(w cluster.WorkerInfo) bool { return status.Code == "" || w.Code == status.Code })
	if len(others) == 0 {
		return fmt.Sprintf("No worker serves the queue %q, so the run waits. Start one with: %s", status.Queue, start)
	}
	text := fmt.Sprintf("No worker on the queue %q has the run's code, %s, so the run waits.", status.Queue, status.Code)
	for _, w := range others[:min(3, len(others))] {
		text += fmt.Sprintf("\n  Worker %s has the code %s.", w.Name, w.Code)
	}
	text += "\n  Start one on the same source and version of the library with: " + start
	if r.summary(ctx).Events > 0 {
		text += "\n  Or move the run to the workers' code with: " + r.client.Command(append([]string{"resume", r.Ref.Run, "--workflow", "FILE"}, reach...)...)
	}
	return text
}
