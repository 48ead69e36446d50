package undo

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/journal"
)

// standingUndos has, by what they took back, the finished undos and redos that have not
// been taken back themselves.
type standingUndos map[coder.Target]*Work

// add takes the next older work, and sets its undoneBy.
func (standing standingUndos) add(work *Work) {
	work.undoneBy = cmp.Or(standing[work.Target], standing[coder.Target{RunID: work.RunID}])
	if work.undo == nil {
		return
	}
	newer := standing[work.undo.Of]
	switch {
	case work.undoneBy == nil && work.undo.finished && newer == nil:
		standing[work.undo.Of] = work
	case work.undoneBy != nil && newer != nil && !newer.HasChanges() && newer.time.Before(work.undoneBy.time):
		delete(standing, work.undo.Of) // it had nothing to do only because of this one, which has since been reversed
	}
}

// timeline yields the tasks, turns and undos of the given runs, newest first. Since an
// undo is newer than what it takes back, each comes with its undoneBy set. It reads a
// journal only when that may hold the next.
func timeline(list []journal.Summary) iter.Seq2[*Work, error] {
	return func(yield func(*Work, error) bool) {
		unread := slices.DeleteFunc(slices.Clone(list), func(s journal.Summary) bool { return !coder.IsAgents(s.Workflow) })
		slices.SortFunc(unread, func(a, b journal.Summary) int { return b.Updated.Compare(a.Updated) })
		var read []*Work // oldest first
		standing := standingUndos{}
		// The empty summary at the end has all that is left yielded.
		for _, next := range append(unread, journal.Summary{}) {
			for len(read) > 0 && read[len(read)-1].time.After(next.Updated) {
				standing.add(read[len(read)-1])
				if !yield(read[len(read)-1], nil) {
					return
				}
				read = read[:len(read)-1]
			}
			if next.Path == "" {
				return
			}
			parts, err := loadParts(next.Path)
			if err != nil && !yield(nil, err) {
				return
			}
			read = append(read, parts...)
			slices.SortStableFunc(read, func(a, b *Work) int { return a.time.Compare(b.time) })
		}
	}
}

func loadParts(path string) ([]*Work, error) {
	run, err := journal.Load(path)
	if err != nil {
		return nil, err
	}
	parts, err := partsOf(run, path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return parts, nil
}

// The errors of a search that finds nothing.
var (
	ErrNothingToUndo = errors.New("there is nothing to undo: no task or turn in this folder has changes that still stand")
	ErrNothingToRedo = errors.New("there is nothing to redo")
)

// Runs are those of one workspace, newest first, among which to find what to take back.
type Runs []journal.Summary

// Last returns the id of the newest task or chat.
func (r Runs) Last() (string, error) {
	for _, run := range r {
		if coder.IsAgents(run.Workflow) && run.Workflow != coder.UndoWorkflow {
			return run.ID, nil
		}
	}
	return "", ErrNothingToUndo
}

// NextToUndo returns the newest task or turn that has changed files and has not been
// undone. If newestOnly is set and the newest run of all changed none, it returns that
// instead, so that an undo which was meant for it does not take back something else.
func (r Runs) NextToUndo(newestOnly bool) (*Work, error) {
	var newest *Work
	for work, err := range timeline(r) {
		if err != nil {
			return nil, err
		}
		newest = cmp.Or(newest, work)
		if newestOnly && newest.undo == nil && work.RunID != newest.RunID {
			break
		}
		if work.undo == nil && work.undoneBy == nil && work.HasChanges() {
			return work, nil
		}
	}
	if newestOnly && newest != nil && newest.undo == nil {
		return newest, nil
	}
	return nil, ErrNothingToUndo
}

// NextToRedo returns the newest undo that has changed files and has not been taken
// back. If runID is not empty, it has to be an undo of that run.
func (r Runs) NextToRedo(runID string) (*Work, error) {
	return r.newestUndo(func(undo *Work) bool {
		return undo.undoneBy == nil && undo.HasChanges() && (runID == "" || undo.undo.Of.RunID == runID)
	})
}

func (r Runs) newestUndo(wanted func(*Work) bool) (*Work, error) {
	list := slices.DeleteFunc(slices.Clone(r), func(s journal.Summary) bool { return s.Workflow == coder.TaskWorkflow })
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
// (or, with redo set, a redo) which left some of it. Otherwise it returns nil. If runID is
// not empty, it has to be a redo of an undo of that run.
func (r Runs) JustTried(redo bool, runID string) (*Work, error) {
	next, stop := iter.Pull2(timeline(r))
	defer stop()
	last, err, _ := next()
	if last == nil || last.undo == nil || last.undo.complete || last.undo.Redo != redo {
		return nil, err
	}
	tried, err := r.find(last.undo.Of)
	if err != nil || runID == "" || tried.IsUndo() && tried.undo.Of.RunID == runID {
		return tried, err
	}
	return nil, nil
}

// find returns the work of the step that target names, or else of its whole run.
func (r Runs) find(target coder.Target) (*Work, error) {
	i := slices.IndexFunc(r, func(s journal.Summary) bool { return s.ID == target.RunID })
	if i < 0 {
		return nil, fmt.Errorf("run %s is not among this folder's: name the one that you mean", target.RunID)
	}
	run, err := journal.Load(r[i].Path)
	if err != nil {
		return nil, err
	}
	if step := run.Step(target.StepID); target.StepID != "" && step != nil {
		return workIn(run, r[i].Path, target, step)
	}
	return WorkOf(run, r[i].Path)
}
