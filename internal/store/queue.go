package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/journal"
)

// pollEvery is how often a folder's watchers look. A look costs nothing for a run that is not going.
const pollEvery = 50 * time.Millisecond

// A Queue is a [Dir] that is [Served], by any number of processes on one machine. It reads
// each run once, when it is first asked to find or take any, and again only after a change.
type Queue struct {
	Dir
	index index
}

// NewQueue returns the queue in a folder of runs, which need not exist yet.
func NewQueue(dir string) *Queue {
	return &Queue{Dir: Dir(dir), index: index{dir: Dir(dir), changes: runfile.Changes{Dir: dir}}}
}

// Submit implements [Served]. The run is written aside, and then moved into its place.
func (q *Queue) Submit(ctx context.Context, runID string, write func(*journal.Writer) error) error {
	if err := runfile.CheckID(runID); err != nil {
		return err
	}
	place := filepath.Dir(q.Path(runID))
	if _, err := os.Lstat(place); err == nil {
		runfile.NoteChange(place) // an earlier try may have died before it did
		return fmt.Errorf("run %s: %w", runID, fs.ErrExist)
	}
	if err := os.MkdirAll(string(q.Dir), 0o700); err != nil {
		return err
	}
	aside, err := os.MkdirTemp(string(q.Dir), ".new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(aside)
	w, err := Dir(aside).Create(ctx, runID)
	if err != nil {
		return err
	}
	err = write(w)
	if lost := w.Close(); err == nil {
		err = lost
	}
	if err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(aside, runID), place); err != nil {
		return err
	}
	runfile.SyncFolder(string(q.Dir))
	runfile.NoteChange(place)
	return nil
}

// Find implements [Served].
func (q *Queue) Find(_ context.Context, query Query) ([]journal.Summary, error) {
	return q.index.find(query)
}

// Take implements [Served].
func (q *Queue) Take(ctx context.Context, w Want) (leases []*Lease, _ error) {
	ids, err := q.index.takeDue(w)
	problems := []error{err}
	for _, id := range ids {
		lease, err := q.lease(ctx, id, w)
		if lease != nil {
			leases = append(leases, lease)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("run %s can't be read: %w", id, err))
		}
		q.index.giveBack(id, err != nil)
	}
	return leases, errors.Join(problems...)
}

// lease returns nil if another has the run, or has had it since it was due.
func (q *Queue) lease(ctx context.Context, id string, want Want) (*Lease, error) {
	w, run, err := q.Open(ctx, id)
	if errors.Is(err, journal.ErrLocked) || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	mail, err := q.Mail(ctx, id)
	if err != nil || run.ID != id {
		_ = w.Close()
		return nil, errors.Join(err, errors.New("its folder is damaged, or has been renamed"))
	}
	var s journal.Summary
	s.End(run.Last())
	if s.Status == journal.StatusRunning {
		s.Status = journal.StatusCrashed
	}
	isDue := IsDue(s, len(mail)) || Retries(s, want.Code)
	if !isDue || !slices.Contains(want.Workflows, run.Start.Workflow) {
		return nil, w.Close()
	}
	return &Lease{Writer: w, Run: run, Mail: mail}, nil
}

// Watch implements [Served], by giving a value every so often.
func (q *Queue) Watch(ctx context.Context, _ Change, _ string) <-chan struct{} {
	changed := make(chan struct{}, 1)
	go func() {
		tick := time.NewTicker(pollEvery)
		defer tick.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
			}
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}()
	return changed
}
