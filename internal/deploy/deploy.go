// Package deploy tries new code on the runs of a store that have not ended, before that
// code is deployed. The package service and "astralis replay --waiting" share it, and
// differ only in where the workflow's code runs.
package deploy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// concurrency is how many runs are rehearsed at once. It is above the number of cores, since
// they wait for the store, and for the tasks that they call off.
const concurrency = 32

// Unended returns the statuses of the runs that new code will take up. One that is running
// is among them, since its worker gives it back when it is stopped.
func Unended() []journal.Status {
	return []journal.Status{journal.StatusParked, journal.StatusQueued, journal.StatusCrashed, journal.StatusRunning}
}

// A Report says how the runs that have not ended would fare on new code.
type Report struct {
	// Runs counts those that were tried.
	Runs int `json:"runs"`
	// Stops has those that would not go on, newest first.
	Stops []Stop `json:"stops"`
	// Partial has the ids of the others that have steps inside a tool call or a Do that is
	// under way. Those steps were not tried, since only that code leads to them.
	Partial []string `json:"partial"`
}

// A Stop is a run that would not go on.
type Stop struct {
	RunID string `json:"runId"`
	// StepID is empty if the cause is not in one step.
	StepID string `json:"stepId,omitempty"`
	Why    string `json:"why"`
}

// A Rehearse is [astralis.Workflow.Rehearse] on the new code. If it can't tell, its error is [ErrUntried].
type Rehearse func(context.Context, *journal.Run) error

// ErrUntried marks a failure that says nothing of the run.
var ErrUntried = errors.New("it could not be tried")

// Check rehearses each of the listed runs. It takes no lease, and writes nothing.
func Check(ctx context.Context, s store.Store, list []journal.Summary, rehearse Rehearse) (Report, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	verdicts := make([]verdict, len(list))
	slots := make(chan struct{}, concurrency)
	var running sync.WaitGroup
	for i := 0; i < len(list) && ctx.Err() == nil; i++ {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			var err error
			if verdicts[i], err = try(ctx, s, list[i].ID, rehearse); err != nil {
				fail(fmt.Errorf("run %s: %w", list[i].ID, err))
			}
		})
	}
	running.Wait()
	if ctx.Err() != nil {
		return Report{}, context.Cause(ctx)
	}
	report := Report{Runs: len(list), Stops: []Stop{}, Partial: []string{}}
	for i, v := range verdicts {
		if v.stop != nil {
			report.Stops = append(report.Stops, stopOf(list[i].ID, v.stop))
		} else if v.partial {
			report.Partial = append(report.Partial, list[i].ID)
		}
	}
	return report, nil
}

type verdict struct {
	stop    error
	partial bool
}

// try rehearses one run, unless that has ended or gone since it was listed.
func try(ctx context.Context, s store.Store, runID string, rehearse Rehearse) (verdict, error) {
	var lines bytes.Buffer
	if err := store.CopyLines(ctx, &lines, s, runID); errors.Is(err, fs.ErrNotExist) {
		return verdict{}, nil
	} else if err != nil {
		return verdict{}, err
	}
	run, err := journal.Read(&lines)
	if err != nil {
		return verdict{stop: err}, nil //nolint:nilerr // no worker could read it either
	}
	if run.Status == journal.StatusDone || run.Status == journal.StatusFailed {
		return verdict{}, nil
	}
	run.Blobs = store.BlobsOf(ctx, s, runID)
	err = rehearse(ctx, run)
	if errors.Is(err, ErrUntried) {
		return verdict{}, err
	}
	return verdict{stop: err, partial: hidesSteps(run)}, nil
}

// hidesSteps reports whether a run is in the middle of a tool call or a Do that has started a step.
func hidesSteps(run *journal.Run) bool {
	for step := range run.Root.Descendants() {
		if step.Outcome == nil && step.Parent != &run.Root && !step.Parent.Kind.HoldsCode() {
			return true
		}
	}
	return false
}

func stopOf(runID string, err error) Stop {
	if stop, ok := errors.AsType[*astralis.InterruptedError](err); ok {
		return Stop{RunID: runID, StepID: stop.StepID, Why: stop.Message}
	}
	stop := Stop{RunID: runID, Why: "it would fail: " + err.Error()}
	if failed, ok := errors.AsType[*astralis.StepError](err); ok {
		stop.StepID = failed.Deepest().StepID
	}
	return stop
}
