package session

import (
	"context"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/agent/undo"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/journal"
)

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
	// Bytes is the size of their journals, and CopyBytes that of the undo copies that no other run needs.
	Bytes, CopyBytes int64
}

// Prune deletes old runs of a list that is newest first, but none that is going or parked.
// It notes what it can't delete.
func (s Session) Prune(ctx context.Context, list []journal.Summary, req PruneRequest) (pruned Pruned) {
	old := slices.DeleteFunc(slices.Clone(list[min(req.Keep, len(list)):]), func(run journal.Summary) bool {
		return time.Since(run.Updated) < req.OlderThan || run.Status == journal.StatusRunning || run.Status == journal.StatusParked
	})
	copies := undo.CopiesOf(old)
	for _, run := range old {
		if !req.DryRun {
			if err := runs.Remove(run.Path); err != nil {
				s.note("warning: %s stays: %v", run.ID, err)
				continue
			}
		}
		pruned.IDs = append(pruned.IDs, run.ID)
		pruned.Bytes += run.Bytes
	}
	var err error
	if pruned.CopyBytes, err = s.ReleaseCopies(ctx, copies, req.DryRun); err != nil {
		s.note("warning: undo copies stay: %v", err)
	}
	return pruned
}
