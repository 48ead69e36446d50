package session

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/cluster/client"
	"github.com/astralis-go/astralis/internal/deploy"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/worker"
	"github.com/astralis-go/astralis/journal"
)

// stopTime is how long a process has to end after each signal.
const stopTime = 3 * time.Second

// Cancel stops a run that is going or parked, waits for that, and returns its id. For a
// run that no worker had begun on, the id is empty: there is nothing to resume.
func (s Session) Cancel(ctx context.Context, ref string) (runID string, err error) {
	run, place, err := s.Load(ctx, ref)
	if err != nil && s.Cluster.HasWorkers() {
		if found, withdrawErr := s.Cluster.Withdraw(ctx, ref); found || withdrawErr != nil {
			return "", withdrawErr
		}
	}
	switch {
	case err != nil:
		return "", err
	case slices.Contains(deploy.Unended(), run.Status) && isServed(run, place) && !isResumedHere(run, place):
		err = cancelServed(ctx, run, place)
	case run.Status != journal.StatusRunning && run.Status != journal.StatusParked:
		err = fmt.Errorf("run %s is not going: it is %s", run.ID, run.Status)
	case peek(place.Path).Remote:
		err = s.cancelRemote(ctx, run, place)
	case run.Status == journal.StatusRunning:
		err = stopProcess(ctx, run.Launch.PID, place)
	default:
		err = withdrawQuestions(place.Path)
	}
	return run.ID, err
}

// isResumedHere reports whether a run in a folder is going in a command of its own, and not in a worker.
func isResumedHere(run *journal.Run, place runs.Run) bool {
	return !place.InDatabase() && run.Status == journal.StatusRunning && run.Launch.Code == ""
}

func (s Session) cancelRemote(ctx context.Context, run *journal.Run, place runs.Run) error {
	if !s.Cluster.HasWorkers() {
		return errOnTemporal(run.ID)
	}
	remote, err := s.Cluster.Dial(ctx, client.Run{Ref: cluster.Ref{Run: run.ID}, Workflow: run.Start.Workflow, Store: place.Shared(), Past: run})
	if err != nil {
		return err
	}
	defer remote.Close()
	return remote.Cancel(ctx)
}

// stopProcess asks the writer of a journal to end, and kills it if it does not.
func stopProcess(ctx context.Context, pid int, place runs.Run) error {
	// The id in a journal that a container or another machine is writing is here some other
	// process's. So it must have the file open, where the system tells.
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid)) // the pattern is valid
	isJournal := func(file string) bool { return realpath.Same(file, place.Path) }
	mayWrite := pid > 1 && (runtime.GOOS != "linux" || slices.ContainsFunc(files, isJournal))
	if !mayWrite && isRunning(place) {
		return errors.New("the run's process can't be reached from here: cancel it as the user, and in the container or on the machine, that started it")
	}
	signals := []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL}
	var deadline time.Time
	for isRunning(place) {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case time.Now().Before(deadline):
			time.Sleep(pollEvery)
		case len(signals) == 0:
			return fmt.Errorf("process %d has not stopped", pid)
		default:
			if err := syscall.Kill(pid, signals[0]); err != nil && isRunning(place) {
				return fmt.Errorf("process %d can't be stopped from here: %w", pid, err)
			}
			signals, deadline = signals[1:], time.Now().Add(stopTime)
		}
	}
	return nil
}

// withdrawQuestions ends a parked run, so that it takes no answer.
func withdrawQuestions(path string) error {
	w, _, err := journal.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(worker.Withdraw(w), w.Close())
}
