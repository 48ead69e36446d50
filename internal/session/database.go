package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/cluster/client"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/worker"
	"github.com/astralis-go/astralis/journal"
)

// This file does here the runs that a database keeps. The workflow's process has no
// driver and no password, so this one takes the lease and writes for it.

// resumeInDatabase takes the lease on a run, and holds it.
func (s Session) resumeInDatabase(ctx context.Context, program *Program, runID string, opts astralis.Options) (Result, error) {
	w, past, err := s.Database.Open(ctx, runID)
	if errors.Is(err, journal.ErrLocked) {
		err = fmt.Errorf("run %s %w", runID, client.ErrGoing)
	}
	if err != nil {
		return Result{}, err
	}
	return s.hold(ctx, program, launcher.Held{Writer: w, Past: past}, opts)
}

// untilCanceled returns a context that ends when "astralis cancel", or a service, next asks for that.
func (s Session) untilCanceled(ctx context.Context, runID string) (context.Context, context.CancelFunc, error) {
	ctx, cancel := context.WithCancel(ctx)
	earlier, err := s.Database.Mail(ctx, runID)
	go func() {
		if worker.AwaitCancel(ctx, s.Database, runID, len(earlier)) {
			cancel()
		}
	}()
	return ctx, cancel, err
}

// hold has a program take a leased run as far as it will go, and then gives the lease up.
// The result names the run's copy, which is up to date.
func (s Session) hold(ctx context.Context, program *Program, run launcher.Held, opts astralis.Options) (Result, error) {
	w := run.Writer
	before := w.Len()
	opts.RunsDir = s.Workflows() // for the cache
	var result Result
	ctx, cancel, err := s.untilCanceled(ctx, w.RunID())
	defer cancel()
	if err == nil {
		result, err = s.placed(program).Hold(ctx, run, opts)
	}
	if stop, ok := errors.AsType[*astralis.InterruptedError](err); ok && result.RunID == "" && w.Len() > before {
		// The program has died. As in a folder, the run waits for its user, and no worker takes it up.
		_, _ = store.NewRecorder(w, opts.OnEvent).Write("", journal.RunInterrupted{Reason: stop.Reason, Message: stop.Message}) // Close reports it
	}
	if lost := w.Close(); err == nil {
		err = lost
	}
	if w.Len() == 0 {
		return Result{}, err
	}
	place := s.At(store.Dir(s.Workflows()).Path(w.RunID()))
	if lost := place.Fetch(context.WithoutCancel(ctx)); lost != nil {
		s.note("warning: the run can't be read back: %v", lost)
	}
	result.RunID, result.Journal = w.RunID(), place.Path
	return result, err
}
