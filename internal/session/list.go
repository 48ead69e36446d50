package session

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/agent/undo"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/journal"
)

// Runs lists the folder's runs, newest first, and notes those that can't be read.
// With everywhere, it adds the tasks and chats of other folders.
func (s Session) Runs(ctx context.Context, everywhere bool) ([]journal.Summary, error) {
	return s.RunsWith(ctx, everywhere, nil, 0)
}

// RunsWith is Runs for those that [runs.Catalog.Find] chooses.
func (s Session) RunsWith(ctx context.Context, everywhere bool, statuses []journal.Status, limit int) ([]journal.Summary, error) {
	list, err := s.Find(ctx, everywhere, statuses, limit)
	if err != nil && s.Database == nil && !errors.Is(err, shared.ErrFetch) {
		s.note("warning: %v", err)
		return list, nil
	}
	return list, err
}

// Summary sums up the run that ref names.
func (s Session) Summary(ctx context.Context, ref string) (journal.Summary, error) {
	place, err := s.Locate(ctx, ref)
	if err != nil {
		return journal.Summary{}, err
	}
	return place.Summary(ctx)
}

// Load reads the whole of the run that ref names, and returns it with where it is.
func (s Session) Load(ctx context.Context, ref string) (*journal.Run, runs.Run, error) {
	place, err := s.Locate(ctx, ref)
	if err != nil {
		return nil, place, err
	}
	run, err := place.Load(ctx)
	if err != nil {
		return nil, place, err
	}
	if run.Status != journal.StatusRunning {
		s.NoteTorn(place.Path, run.Torn)
	}
	return run, place, nil
}

// NoteTorn notes a last line that was cut short, if there is one.
func (s Session) NoteTorn(path string, torn []byte) {
	if len(torn) > 0 {
		s.note("note: the last line of %s was cut short (%d bytes), and is skipped", path, len(torn))
	}
}

// peek sums up a run as it stands on this machine. The summary is empty if it has no journal.
func peek(path string) journal.Summary {
	summary, _ := journal.Peek(path)
	return summary
}

// A PruneRequest says which runs to delete.
type PruneRequest struct {
	// Keep spares so many of the newest, and OlderThan those written more lately than that.
	Keep      int
	OlderThan time.Duration
	// DryRun deletes nothing.
	DryRun bool
}

// Pruned is what was deleted, or would be.
type Pruned struct {
	IDs []string
	// Bytes is the size of their journals and blobs, and CopyBytes that of their undo
	// copies. Neither counts what another run still needs.
	Bytes, CopyBytes int64
}

// Prune deletes old runs of a list that is newest first, but none that is going or parked.
// It notes what it can't delete.
func (s Session) Prune(ctx context.Context, list []journal.Summary, req PruneRequest) (pruned Pruned) {
	old := slices.DeleteFunc(slices.Clone(list[min(req.Keep, len(list)):]), func(run journal.Summary) bool {
		awaitsWorker := run.Status == journal.StatusCrashed && s.Database != nil
		return awaitsWorker || time.Since(run.Updated) < req.OlderThan || slices.Contains([]journal.Status{journal.StatusRunning, journal.StatusParked, journal.StatusQueued}, run.Status)
	})
	copies := undo.CopiesOf(old)
	blobs := runs.BlobTally{}
	for _, run := range old {
		blobBytes := blobs.Freed(run.Path)
		if !req.DryRun {
			if err := s.At(run.Path).Remove(ctx); err != nil {
				s.note("warning: %s stays: %v", run.ID, err)
				continue
			}
		}
		pruned.IDs = append(pruned.IDs, run.ID)
		pruned.Bytes += run.Bytes + blobBytes
	}
	if !copies.Any() {
		return pruned
	}
	opts, err := s.trackOptions()
	if err == nil {
		pruned.CopyBytes, err = copies.Release(opts, s.All(ctx), req.DryRun)
	}
	if err != nil {
		s.note("warning: undo copies stay: %v", err)
	}
	return pruned
}
