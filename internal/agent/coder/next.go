package coder

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/journal"
)

// What the search for work to take back can come to.
var (
	ErrNothingToUndo = errors.New("there is nothing to undo: no task or turn in this folder has changes that still stand")
	ErrNothingToRedo = errors.New("there is nothing to redo")
)

// A Folder is the runs of one workspace, among which to find what to take back.
type Folder struct{ runs []journal.Summary }

// FolderOf lists the runs of the shelf's workspace. It fails as [runs.Shelf.Here] does.
func FolderOf(shelf runs.Shelf) (Folder, error) {
	list, err := shelf.Here()
	return Folder{list}, err
}

// LastRun returns the id of the newest task or chat.
func (f Folder) LastRun() (string, error) {
	for _, run := range f.runs {
		if run.Workflow == TaskWorkflow || run.Workflow == ChatWorkflow {
			return run.ID, nil
		}
	}
	return "", ErrNothingToUndo
}

// NextToUndo returns the newest task or turn that has changed files and has not been
// undone. If wary is set and the newest run of all changed none, it returns that
// instead, so that an undo which was meant for it does not take back something else.
func (f Folder) NextToUndo(wary bool) (*Work, error) {
	var newest *Work
	for work, err := range timeline(f.runs) {
		if err != nil {
			return nil, err
		}
		newest = cmp.Or(newest, work)
		if wary && newest.undo == nil && work.RunID != newest.RunID {
			break
		}
		if work.undo == nil && work.undoneBy == nil && work.HasChanges() {
			return work, nil
		}
	}
	if wary && newest != nil && newest.undo == nil {
		return newest, nil
	}
	return nil, ErrNothingToUndo
}

// NextToRedo returns the newest undo that has changed files and has not been taken
// back. If runID is not empty, it has to be an undo of that run.
func (f Folder) NextToRedo(runID string) (*Work, error) {
	return f.newestUndo(func(undo *Work) bool {
		return undo.undoneBy == nil && undo.HasChanges() && (runID == "" || undo.undo.Of.RunID == runID)
	})
}

func (f Folder) newestUndo(wanted func(*Work) bool) (*Work, error) {
	list := slices.DeleteFunc(slices.Clone(f.runs), func(s journal.Summary) bool { return s.Workflow == TaskWorkflow })
	for work, err := range timeline(list) {
		if err != nil {
			return nil, err
		}
		if work.IsUndo() && wanted(work) {
			return work, nil
		}
	}
	return nil, ErrNothingToRedo
}

// JustTried returns what the last thing done here tried to take back, if that was an undo
// (or, with redo set, a redo) which left some of it. Otherwise it returns nil.
func (f Folder) JustTried(redo bool) (*Work, error) {
	next, stop := iter.Pull2(timeline(f.runs))
	defer stop()
	last, err, _ := next()
	if last == nil || last.undo == nil || last.undo.complete || last.undo.Redo != redo {
		return nil, err
	}
	return f.find(last.undo.Of)
}

func (f Folder) find(target Target) (*Work, error) {
	i := slices.IndexFunc(f.runs, func(s journal.Summary) bool { return s.ID == target.RunID })
	if i < 0 {
		return nil, fmt.Errorf("run %s is not among this folder's: name the one that you mean", target.RunID)
	}
	run, err := journal.Load(f.runs[i].Path)
	if err != nil {
		return nil, err
	}
	if step := run.Step(target.StepID); target.StepID != "" && step != nil {
		return workIn(run, f.runs[i].Path, target, step)
	}
	return WorkOf(run, f.runs[i].Path)
}
