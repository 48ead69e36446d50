package why

import (
	"os"
	"slices"

	"github.com/astralis-go/astralis/internal/agent/changes"
)

// A write is what one call did to one file. If the call was cut short, that is not known.
type write struct {
	*call
	changes.Change
	// path is absolute.
	path string
	// order is its call's place among all.
	order int
	// cutShort says that Change is empty, and that the call may not have touched the file.
	cutShort bool
	// disputed says that a command of another run saw the same change.
	disputed bool
}

// A history is all the recorded writes, each list oldest first.
type history struct {
	byPath map[string][]*write
	// byResult has them by the hash of what they left.
	byResult map[string][]*write
	// cutShort has one for each call whose changes are not known.
	cutShort []write
	calls    int
}

func newHistory(calls []*call) *history {
	h := &history{byPath: map[string][]*write{}, byResult: map[string][]*write{}}
	slices.SortStableFunc(calls, func(a, b *call) int { return a.Time().Compare(b.Time()) })
	for _, c := range calls {
		if len(c.attempt) > 0 {
			h.addAttempt(c)
		} else {
			h.add(c)
		}
	}
	return h
}

func (h *history) add(c *call) {
	h.calls++
	if c.Open {
		h.cutShort = append(h.cutShort, write{call: c, order: h.calls, cutShort: true})
		return
	}
	for _, change := range c.Changes {
		if change.Before.Kind != changes.Regular && change.After.Kind != changes.Regular {
			continue
		}
		w := &write{call: c, Change: change, path: c.pathOf(change.Path), order: h.calls}
		h.byPath[w.path] = append(h.byPath[w.path], w)
		h.byResult[change.After.Hash] = append(h.byResult[change.After.Hash], w)
	}
}

// addAttempt adds the calls of an attempt in the place of the one that applied it, as if they had
// been made in the workspace then. It leaves out their changes to files that were not applied.
func (h *history) addAttempt(applying *call) {
	applied := map[changes.Path]bool{}
	for _, change := range applying.Changes {
		applied[change.Path] = true
	}
	for _, c := range applying.attempt {
		c.workspace, c.turn = applying.workspace, applying.turn
		c.Changes = slices.DeleteFunc(c.Changes, func(change changes.Change) bool { return !applied[change.Path] })
		h.add(c)
	}
}

// before returns the writes to a path that came before the call with the given order.
func (h *history) before(path string, order int) []*write {
	writes := slices.Clone(h.byPath[path])
	for _, w := range h.cutShort {
		if relative, within := w.relative(path); within {
			w.path, w.Path = path, relative
			writes = append(writes, &w)
		}
	}
	writes = slices.DeleteFunc(writes, func(w *write) bool { return w.order >= order })
	slices.SortStableFunc(writes, func(a, b *write) int { return a.order - b.order })
	return writes
}

// movedFrom returns the last write, before the given order, that left the given contents at
// a path which has since gone by no recorded call. It returns nil if there is none.
func (h *history) movedFrom(hash string, order int) *write {
	for _, w := range slices.Backward(h.byResult[hash]) {
		if all := h.byPath[w.path]; w.order < order && w == all[len(all)-1] {
			if _, err := os.Lstat(w.path); err != nil {
				return w
			}
		}
	}
	return nil
}

// overlaps reports whether a command ran while an earlier write to its file was made, and so saw that too.
func (w *write) overlaps(earlier *write) bool {
	return w.Command && !earlier.cutShort && w.Started.Before(earlier.Time()) && w.Before.Hash != earlier.After.Hash
}
