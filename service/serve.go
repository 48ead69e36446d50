package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/worker"
	"github.com/astralis-go/astralis/internal/worker/terms"
	"github.com/astralis-go/astralis/journal"
)

// Serve works on the workflow's runs until ctx ends: those that are new, that have been
// answered, whose time has come, or whose replica has died. It outlasts a store that is down.
//
// When ctx ends, no more steps start. Those under way have [Options.DrainTimeout] to record
// their results, and are then canceled. Serve returns nil once each run has been left for
// another replica. Its only errors are for options that can't be used.
func (s *Service[In, Out]) Serve(ctx context.Context) error {
	if s.opts.Concurrency < 0 || s.opts.DrainTimeout < 0 {
		return &astralis.ConfigError{Message: "the concurrency and the drain timeout can't be negative"}
	}
	// The engine checks its options before it looks for a journal. Each run would be stopped for a mistake in them.
	if _, err := s.workflow.Resume(ctx, "", s.opts.Run); errors.As(err, new(*astralis.ConfigError)) {
		return err
	}
	w := worker.Worker{
		Store:        s.store,
		Workflow:     s.workflow.Name(),
		Code:         s.code(),
		Concurrency:  s.opts.Concurrency,
		DrainTimeout: s.opts.DrainTimeout,
		Warn:         s.warn,
		Resume:       s.resume,
	}
	w.Serve(ctx)
	return nil
}

func (s *Service[In, Out]) warn(err error) {
	cmp.Or(s.opts.Logger, slog.Default()).Warn("astralis", "workflow", s.workflow.Name(), "error", err) // quoted, since it may hold a model's text
}

func (s *Service[In, Out]) resume(ctx context.Context, job worker.Job) error {
	id := job.Run.ID
	opts := s.opts.Run
	opts.Journal = job.Writer
	opts.Past = job.Run
	opts.Choices = job.Choices
	opts.OnDelta = func(d astralis.Delta) {
		if !d.Recorded {
			s.live.send(id, liveDelta{Delta: d, after: job.Writer.Len()})
		}
		if s.opts.Run.OnDelta != nil {
			s.opts.Run.OnDelta(d)
		}
	}
	draining := func() bool { return job.Drain.Err() != nil }
	ctx = terms.With(ctx, terms.Terms{RunID: id, Code: s.code(), NoMail: len(job.Mail) == 0, Draining: draining})
	before := job.Writer.Len()
	_, err := s.workflow.Resume(ctx, "", opts)
	if needsAttention(err) && job.Writer.Len() > before { // the worker tells of a run that was not taken up
		s.warn(fmt.Errorf("run %s has stopped: %w", id, err))
	}
	return err
}

func needsAttention(err error) bool {
	stop, ok := errors.AsType[*astralis.InterruptedError](err)
	if !ok {
		return err != nil
	}
	return stop.Reason != journal.Waiting && stop.Reason != journal.Queued && stop.Reason != journal.Canceled
}

func (s *Service[In, Out]) code() string { return worker.CodeWith(programCode(), s.opts.Run) }

// programCode identifies this program, so that a run which other code could not take further
// is tried by it. If the executable can't be read, each process counts as other code.
var programCode = sync.OnceValue(func() string {
	for _, path := range executables() {
		if code, err := hashFile(path); err == nil {
			return code
		}
	}
	return journal.NewID()
})

// executables returns where the program may be. On Linux it is found even after a deploy has replaced it.
func executables() []string {
	path, _ := os.Executable() // an empty path is not found
	return []string{"/proc/self/exe", path}
}

func hashFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return fmt.Sprintf("%.6x", hash.Sum(nil)), err
}
