package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/journal"
)

const pollEvery = 50 * time.Millisecond

func (a *app) attachCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "attach RUN",
		Short:             "Follow a run to its end; Ctrl-C leaves it going",
		Args:              needs(1, 1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := a.find(args[0])
			if err != nil {
				return err
			}
			isTask := run.Workflow == coder.TaskWorkflow
			show, finish := (&activity.Log{Out: os.Stderr, Steps: !isTask}).Event, func() {}
			if asJSON {
				show = a.printEvent
			} else if canRedraw(os.Stderr) && !isTask {
				progress := activity.NewProgress(os.Stderr)
				show, finish = progress.Event, progress.Close
			}
			defer a.remote.keepFresh(cmd.Context(), run.ID, run.Path)() //nolint:errcheck // it has been followed by then
			result, err := follow(cmd.Context(), run, func() bool { return isRunning(run.Path) }, show)
			finish()
			if cmd.Context().Err() != nil {
				note("The run goes on. Stop it with: %s", a.commandOn("cancel", run.ID))
				return exitStatus(statusInterrupted)
			}
			return a.conclude(result, err, ending{text: isTask, quiet: asJSON})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "write the run's events to stdout")
	return cmd
}

// follow shows a journal's events while it is going, and returns how the run ended.
func follow(ctx context.Context, run journal.Summary, going func() bool, show func(journal.Event)) (result astralis.Result[json.RawMessage], err error) {
	f, err := os.Open(run.Path)
	if err != nil {
		return result, err
	}
	defer f.Close()
	var last *journal.Event
	for events, live := journal.NewReader(f), true; ctx.Err() == nil; {
		e, err := events.Next()
		switch {
		case err == nil:
			last = e
			result.Spend.Add(e)
			show(*e)
		case !errors.Is(err, io.EOF):
			return result, err
		case !live:
			result.RunID, result.Journal = run.ID, run.Path
			result.Output, err = outcomeOf(last)
			return result, err
		default: // one more pass after the writer has gone, for its last lines
			if live = going(); live {
				time.Sleep(pollEvery)
			}
		}
	}
	return result, ctx.Err()
}

func isRunning(path string) bool {
	run, err := journal.Peek(path)
	return err == nil && run.Status == journal.StatusRunning
}

// outcomeOf returns what the process that wrote a journal's last event returned.
func outcomeOf(last *journal.Event) (json.RawMessage, error) {
	switch last.Type {
	case journal.TypeRunEnd:
		end, err := journal.Decode[journal.RunEnd](last)
		return end.Output, err
	case journal.TypeRunError:
		failed, err := journal.Decode[journal.RunError](last)
		return nil, cmp.Or(err, failed.Cause.Err())
	case journal.TypeRunParked:
		if parked, _ := journal.Decode[journal.RunParked](last); parked.Stopped != nil {
			return nil, interruptedBy(*parked.Stopped)
		}
		return nil, &astralis.InterruptedError{Reason: journal.Waiting}
	case journal.TypeRunInterrupted:
		stop, err := journal.Decode[journal.RunInterrupted](last)
		return nil, cmp.Or(err, interruptedBy(stop))
	}
	return nil, &astralis.InterruptedError{Reason: journal.Crashed, Message: "the run's process has gone"}
}

func interruptedBy(stop journal.RunInterrupted) error {
	return &astralis.InterruptedError{Reason: stop.Reason, Message: stop.Message, StepID: stop.Step, Limit: stop.Limit}
}

func (a *app) cancelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "cancel RUN",
		Short:             "Stop a run that is going or parked; it can be resumed",
		Args:              needs(1, 1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			run, path, err := a.load(args[0])
			if err != nil && a.remote.address != "" {
				return a.withdraw(cmd.Context(), args[0], err)
			}
			if err != nil {
				return err
			}
			switch {
			case run.Status != journal.StatusRunning && run.Status != journal.StatusParked:
				err = fmt.Errorf("run %s is not going: it is %s", run.ID, run.Status)
			case journal.IsCopy(path):
				err = a.cancelOnWorkers(cmd.Context(), run, path)
			case run.Status == journal.StatusRunning:
				err = stopProcess(cmd.Context(), run.Launch.PID, path)
			default:
				err = withdrawQuestions(path)
			}
			if err == nil {
				note("Run %s has stopped. Resume it with: %s", run.ID, a.commandOn("resume", run.ID))
			}
			return err
		},
	}
	a.remote.register(cmd, "for a run on workers,")
	return cmd
}

// mayWrite reports whether a process has the file open, where the system tells. The id
// in a journal that a container or another machine is writing is here some other process's.
func mayWrite(pid int, path string) bool {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid)) // the pattern is valid
	return pid > 1 && (runtime.GOOS != "linux" || slices.ContainsFunc(files, func(file string) bool { return runs.SameFolder(file, path) }))
}

// stopProcess ends the writer of a journal.
func stopProcess(ctx context.Context, pid int, path string) error {
	if !mayWrite(pid, path) && isRunning(path) {
		return errors.New("the run's process can't be reached from here: cancel it as the user, and in the container or on the machine, that started it")
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if !isRunning(path) {
			return nil
		}
		if err := syscall.Kill(pid, signal); err != nil && isRunning(path) {
			return fmt.Errorf("process %d can't be stopped from here: %w", pid, err)
		}
		for deadline := time.Now().Add(3 * time.Second); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(pollEvery) {
			if !isRunning(path) {
				return nil
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return fmt.Errorf("process %d has not stopped", pid)
}

func withdrawQuestions(path string) error {
	w, _, err := journal.Open(path)
	if err != nil {
		return err
	}
	_, err = w.Write("", journal.RunInterrupted{Reason: journal.Canceled, Message: "the run was canceled while it waited"})
	return errors.Join(err, w.Close())
}
