package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/journal"
)

// This file finds work that no worker takes, and says what to do about it.

// takeUpTime is far longer than a worker that is there needs to take up a run.
const takeUpTime = 2 * time.Second

// settle returns a run's status as soon as it is not waiting for a worker, or
// else when it has waited for takeUpTime.
func settle(ctx context.Context, scheduler cluster.Scheduler, ref cluster.Ref) (cluster.Status, error) {
	var last cluster.Status
	for since := time.Now(); ; time.Sleep(2 * pollEvery) {
		now, err := scheduler.Status(ctx, ref)
		if now != last {
			last, since = now, time.Now()
		}
		if err != nil || !now.Waiting || time.Since(since) > takeUpTime {
			return now, err
		}
	}
}

// dropAstray makes way for a command on a run, if an earlier one is left waiting
// for another queue or other code. It returns the status that the run then has.
func dropAstray(ctx context.Context, scheduler cluster.Scheduler, ref cluster.Ref) (cluster.Status, error) {
	status, err := settle(ctx, scheduler, ref)
	if err != nil || !status.Astray {
		return status, err
	}
	note("note: no worker had run %s, so this command takes the place of the one that was waiting", ref.Run)
	return cluster.Status{}, scheduler.Drop(ctx, ref)
}

// keepTelling says so whenever a run is left waiting, until ctx ends.
func (a *app) keepTelling(ctx context.Context, scheduler cluster.Scheduler, run journal.Summary, tell func(string)) {
	for last := (cluster.Status{}); ; {
		if now, err := settle(ctx, scheduler, cluster.Ref{Run: run.ID}); err == nil && now != last {
			if last = now; now.Waiting {
				tell(a.unserved(ctx, scheduler, run, now))
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(takeUpTime):
		}
	}
}

// unserved says what a run is waiting for, and how to supply it.
func (a *app) unserved(ctx context.Context, scheduler cluster.Scheduler, run journal.Summary, status cluster.Status) string {
	start := []string{"astralis", "worker", a.remote.workflow, "--temporal", a.remote.address}
	if a.remote.workflow == "" {
		start[2] = "WORKFLOW"
	}
	if status.Queue != defaultQueue(run.Workflow) {
		start = append(start, "--task-queue", status.Queue)
	}
	command := quote(append(start, a.sharedFlags()...))
	workers, _ := scheduler.Workers(ctx, status.Queue) // only a hint
	workers = slices.DeleteFunc(workers, func(w cluster.Sighting) bool { return status.Code == "" || w.Code == status.Code })
	if len(workers) == 0 {
		return fmt.Sprintf("No worker serves the queue %q, so the run waits. Start one with: %s", status.Queue, command)
	}
	lines := []string{fmt.Sprintf("No worker on the queue %q has the run's code, %s, so the run waits.", status.Queue, status.Code)}
	for _, w := range workers[:min(3, len(workers))] {
		lines = append(lines, fmt.Sprintf("  Worker %s has the code %s.", w.Name, w.Code))
	}
	lines = append(lines, "  Start one on the same source and version of the library with: "+command)
	if exists(run.Path) {
		lines = append(lines, "  Or move the run to the workers' code with: "+a.commandOn("resume", run.ID, "--workflow", "FILE"))
	}
	return strings.Join(lines, "\n")
}
