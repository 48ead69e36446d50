package coder

import (
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/journal"
)

// Copies are the undo copies of some runs that are about to be deleted.
type Copies struct {
	ids  map[string]bool
	uses []changes.Use
}

// CopiesOf reads the runs' journals, while they are still there.
func CopiesOf(list []journal.Summary) Copies {
	c := Copies{ids: map[string]bool{}}
	for _, s := range list {
		if IsAgents(s.Workflow) {
			_, records, _ := loadRecords(s.Path) // its times alone tell of most copies
			c.ids[s.ID] = true
			c.uses = append(c.uses, changes.Use{Records: records, Began: s.Began, Ended: s.Updated})
		}
	}
	return c
}

// Release deletes the copies that no remaining run needs, and returns how many bytes
// that frees. A dry run only counts them, as if their runs were gone.
func (c Copies) Release(shelf runs.Shelf, dryRun bool) (freed int64, _ error) {
	if len(c.uses) == 0 {
		return 0, nil
	}
	busySince := time.Now()
	var kept []changes.Record
	for _, s := range shelf.Everyones() {
		if !IsAgents(s.Workflow) || dryRun && c.ids[s.ID] {
			continue
		}
		run, records, err := loadRecords(s.Path)
		kept = append(kept, records...)
		// What these need is not known, but they have used it since then.
		since := busySince
		if err != nil {
			since = s.Began
		} else if run.Status == journal.StatusRunning {
			since = workingSince(run)
		}
		if since.Before(busySince) {
			busySince = since
		}
	}
	opts, err := trackOptions(shelf.Dir, shelf.RunsDir)
	if err != nil {
		return 0, err
	}
	return changes.Release(opts, c.uses, kept, busySince, dryRun)
}

func loadRecords(path string) (*journal.Run, []changes.Record, error) {
	run, err := journal.Load(path)
	if err != nil {
		return nil, nil, err
	}
	records, err := recordsIn(run.Root.Children...)
	return run, records, err
}

// workingSince returns when a run began, or went on for the last time.
func workingSince(run *journal.Run) time.Time {
	for _, e := range slices.Backward(run.Events) {
		if e.Type == journal.TypeRunResumed {
			return e.Time
		}
	}
	return run.Events[0].Time
}
