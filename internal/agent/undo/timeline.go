package undo

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/journal"
)

// timeline yields the tasks, turns and undos of the given runs, newest first. Since an
// undo is newer than what it takes back, each comes with its undoneBy set.
func timeline(list []journal.Summary) iter.Seq2[*Work, error] {
	return func(yield func(*Work, error) bool) {
		standing := standingUndos{}
		for work, err := range newestFirst(list) {
			if err == nil {
				work.undoneBy = cmp.Or(standing[work.Target], standing[coder.Target{RunID: work.RunID}])
				standing.note(work)
			}
			if !yield(work, err) {
				return
			}
		}
	}
}

// standingUndos has, by what they took back, the finished undos and redos that have not
// been taken back themselves.
type standingUndos map[coder.Target]*Work

// note takes in the next older work.
func (s standingUndos) note(work *Work) {
	if work.undo == nil {
		return
	}
	newer := s[work.undo.Of]
	switch {
	case work.undoneBy == nil && work.undo.finished && newer == nil:
		s[work.undo.Of] = work
	case work.undoneBy != nil && newer != nil && !newer.HasChanges() && newer.time.Before(work.undoneBy.time):
		delete(s, work.undo.Of) // it had nothing to do only because of this one, which has since been reversed
	}
}

// newestFirst yields the parts of the given runs. It reads a journal only when that may hold the next.
func newestFirst(list []journal.Summary) iter.Seq2[*Work, error] {
	return func(yield func(*Work, error) bool) {
		unread := slices.DeleteFunc(slices.Clone(list), func(s journal.Summary) bool { return !coder.IsAgents(s.Workflow) })
		slices.SortFunc(unread, func(a, b journal.Summary) int { return b.Updated.Compare(a.Updated) })
		var read []*Work // oldest first
		// The empty summary at the end has all that is left yielded.
		for _, next := range append(unread, journal.Summary{}) {
			for len(read) > 0 && read[len(read)-1].time.After(next.Updated) {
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
