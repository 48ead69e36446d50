package undo

import (
	"errors"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/store"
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
		if coder.IsAgents(s.Workflow) {
			_, records, _ := loadRecords(s.Path) // its times alone tell of most copies
			c.ids[s.ID] = true
			c.uses = append(c.uses, changes.Use{Records: records, Began: s.Began, Ended: s.Updated})
		}
	}
	return c
}

// Any reports whether any of the runs could have copies.
func (c Copies) Any() bool { return len(c.uses) > 0 }

// Release deletes the copies that no remaining run needs, and returns how many bytes
// that frees. All lists the user's runs, of every folder. A dry run only counts
// them, as if their runs were gone.
func (c Copies) Release(opts changes.Options, all []journal.Summary, dryRun bool) (freed int64, _ error) {
	busySince := []time.Time{time.Now()}
	var kept []changes.Record
	for _, s := range all {
		if !coder.IsAgents(s.Workflow) || dryRun && c.ids[s.ID] {
			continue
		}
		run, records, err := loadRecords(s.Path)
		kept = append(kept, records...)
		// A run that is going or can't be read may need any copy that was used since it began.
		if err != nil {
			busySince = append(busySince, s.Began)
		} else if run.Status == journal.StatusRunning {
			busySince = append(busySince, workingSince(run))
		}
	}
	return changes.Release(opts, c.uses, kept, slices.MinFunc(busySince, time.Time.Compare), dryRun)
}

func loadRecords(path string) (*journal.Run, []changes.Record, error) {
	run, err := journal.Load(path)
	if err != nil {
		return nil, nil, err
	}
	records, err := coder.RecordsIn(run.Root.Children...)
	if err != nil || run.Start.Workflow != coder.AttemptsWorkflow {
		return run, records, err
	}
	for _, attempt := range store.AttemptJournals(path) { // any of them may yet be applied
		_, more, attemptErr := loadRecords(attempt)
		records = append(records, more...)
		err = errors.Join(err, attemptErr)
	}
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
