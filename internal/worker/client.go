package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// This file has what any process may ask of the workers.

// An IDConflictError is a run that was started with the id of another.
type IDConflictError struct{ RunID string }

func (e *IDConflictError) Error() string {
	return fmt.Sprintf("run %s was started with another input or workflow: give this one an id of its own", e.RunID)
}

const maxIDLength = 128

var validID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@=+-]*$`)

// CheckID refuses an id that could not be a file's name, or part of a URL or a command, as it is.
func CheckID(runID string) error {
	if len(runID) > maxIDLength || !validID.MatchString(runID) {
		return &astralis.ConfigError{Message: fmt.Sprintf("%.140q can't be a run's id: use at most %d letters, digits and ._@=+-, with a letter or digit first", runID, maxIDLength)}
	}
	if strings.EqualFold(runID, store.Evals) {
		return &astralis.ConfigError{Message: fmt.Sprintf("%q can't be a run's id, since a folder of runs keeps its evaluations there", runID)}
	}
	return nil
}

// Submit queues a run with what the engine writes for it. If there is one with that id,
// it does nothing, or returns an [*IDConflictError] if that has another input.
func Submit(ctx context.Context, s store.Served, runID string, queue func(*journal.Writer) error) (isNew bool, _ error) {
	if err := CheckID(runID); err != nil {
		return false, err
	}
	err := s.Submit(ctx, runID, queue)
	if errors.Is(err, fs.ErrExist) {
		return false, checkSame(ctx, s, runID, queue)
	}
	return err == nil, err
}

// checkSame returns nil if a run began as queue would begin it.
func checkSame(ctx context.Context, s store.Store, runID string, queue func(*journal.Writer) error) error {
	// A stored input has hashes in place of its files, so this one must be stored too.
	var scratch scratchRun
	if err := queue(store.NewWriter(&scratch, &scratch, "", runID, 0)); err != nil {
		return err
	}
	wanted, err := store.ReadLines(scratch.Bytes())
	if err != nil {
		return err
	}
	earlier, err := LoadFirst(ctx, s, runID, 1)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err != nil || earlier.Start.Workflow != wanted.Start.Workflow || !sameJSON(earlier.Start.Input, wanted.Start.Input) {
		return &IDConflictError{RunID: runID}
	}
	return nil
}

// A scratchRun keeps a journal in memory, and forgets its blobs.
type scratchRun struct{ bytes.Buffer }

func (*scratchRun) Sync() error                         { return nil }
func (*scratchRun) Close() error                        { return nil }
func (*scratchRun) PutBlob(data []byte) (string, error) { return store.Hash(data), nil }
func (*scratchRun) Blob(string) ([]byte, error)         { return nil, fs.ErrNotExist }

func sameJSON(a, b json.RawMessage) bool {
	canonical := func(text []byte) []byte {
		value := jsontext.Value(slices.Clone(text))
		_ = value.Canonicalize(jsontext.CanonicalizeRawInts(false)) // otherwise it is compared as it is
		return value
	}
	return bytes.Equal(canonical(a), canonical(b))
}

// Load returns what a run's journal holds so far. It does not tell a crashed run from a running one.
func Load(ctx context.Context, s store.Store, runID string) (*journal.Run, error) {
	return LoadFirst(ctx, s, runID, -1)
}

// LoadFirst returns the first events of a run, or all of them for a limit of -1.
func LoadFirst(ctx context.Context, s store.Store, runID string, limit int) (*journal.Run, error) {
	events, err := s.Read(ctx, runID, 0)
	if err != nil {
		return nil, err
	}
	defer events.Close()
	run := &journal.Run{Blobs: store.BlobsOf(ctx, s, runID)}
	for len(run.Events) != limit {
		e, err := events.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = run.Add(e)
		}
		if err != nil {
			return nil, fmt.Errorf("run %s: %w", runID, err)
		}
	}
	if run.ID != runID { // it has not begun, or its folder's name differs in case
		return nil, fmt.Errorf("run %s: %w", runID, fs.ErrNotExist)
	}
	return run, nil
}

// Cancel has a run canceled. One that no worker has is stopped at once, and any other
// as soon as its worker hears of it. One that no worker would take up is left as it is.
func Cancel(ctx context.Context, s store.Served, run *journal.Run) error {
	if err := mailbox.Cancel(ctx, s, run); err != nil {
		return err
	}
	summary, err := s.Summary(ctx, run.ID)
	if err != nil || !awaitsWorker(summary) {
		return err
	}
	w, now, err := open(ctx, s, run.ID)
	if errors.Is(err, journal.ErrLocked) {
		return nil
	}
	if err != nil {
		return err
	}
	summary.End(now.Last())
	if summary.Status == journal.StatusRunning || awaitsWorker(summary) {
		err = Withdraw(w)
	}
	return errors.Join(err, w.Close())
}

// awaitsWorker reports whether a worker, of this code or of a later one, may take a run up unasked.
func awaitsWorker(s journal.Summary) bool {
	_, due := store.DueAt(s, s.Mail+1)
	return due || store.Retries(s, "")
}

// letGoWithin is how long a holder may keep the lease on a run that is not going.
const letGoWithin = 2 * time.Second

// open is [store.Store.Open], but waits for a worker that has written the run's last event
// to let go. Whoever has just seen the run stop would otherwise find it locked.
func open(ctx context.Context, s store.Served, runID string) (*journal.Writer, *journal.Run, error) {
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		w, run, err := s.Open(ctx, runID)
		if !errors.Is(err, journal.ErrLocked) || time.Since(began) > letGoWithin || ctx.Err() != nil {
			return w, run, err
		}
		if now, _ := s.Summary(ctx, runID); now.Status == journal.StatusRunning {
			return nil, nil, err
		}
	}
}

// Withdraw ends a run that is not going, so that it takes no answer and is not woken.
func Withdraw(w *journal.Writer) error {
	_, err := w.Write("", journal.RunInterrupted{Reason: journal.Canceled, Message: "the run was canceled while it waited"})
	return err
}

// Requeue leaves a run for a worker to resume with the choices. It fails with
// [journal.ErrLocked] if the run is going. One that is done is left so, unless there is
// something to do again.
func Requeue(ctx context.Context, s store.Served, runID string, choices astralis.Choices) error {
	if len(choices.Answers) > 0 || choices.Input != nil {
		return &astralis.ConfigError{Message: "a worker takes answers from the run's mailbox, and its input from its journal: leave both out of the choices"}
	}
	w, run, err := open(ctx, s, runID)
	if err != nil {
		return err
	}
	err = requeue(w, run, choices)
	if lost := w.Close(); err == nil {
		err = lost
	}
	return err
}

func requeue(w *journal.Writer, run *journal.Run, choices astralis.Choices) error {
	chosen := slices.Concat(choices.Redo, choices.Keep)
	for id := range choices.Supply {
		chosen = append(chosen, id)
	}
	for _, id := range chosen {
		if id == "" || run.Step(id) == nil {
			return &astralis.ConfigError{Message: fmt.Sprintf("run %s has no step %q: its journal lists the ids", run.ID, id)}
		}
	}
	switch {
	case len(chosen) > 0:
	case run.Status == journal.StatusQueued, run.Status == journal.StatusDone && len(run.FailedItems()) == 0:
		return nil
	}
	text, err := jsonx.Marshal(choices)
	if err != nil {
		return &astralis.ConfigError{Message: fmt.Sprintf("the choices can't be stored as JSON: %v", err)}
	}
	_, err = w.Write("", journal.RunQueued{Waiting: run.Waiting(), Choices: text})
	return err
}
