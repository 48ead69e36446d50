package changes

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/sys/posix"
)

// findCutShortChanges works out the changes of the calls that were cut short. It compares the
// state before each with the next one known: what a later call found, or else the present. A
// change that is newer than the call's last heartbeat is not the call's, unless isOurs says
// so. It likewise adds what was missed to the calls that were never checked. The only error is the context's.
func (h *history) findCutShortChanges(ctx context.Context, opts Options, isOurs func(Change) bool) error {
	for i, call := range slices.Backward(h.calls) {
		if !call.Open && !call.Unchecked {
			continue
		}
		err := h.findChanges(ctx, opts, call, h.calls[i+1:], isOurs)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			h.note("the changes of a call that was cut short are unknown: " + err.Error())
		}
	}
	return nil
}

// findChanges replaces the Changes of one open call, and adds to h.late those that came after it.
// A call that is only unchecked keeps its own, and gains the writes that date from its time.
func (h *history) findChanges(ctx context.Context, opts Options, call *call, later []*call, isOurs func(Change) bool) error {
	t, err := openTree(opts)
	if err != nil {
		return err
	}
	defer t.close()

	candidates := map[Path]*Change{}
	var paths []Path
	if call.Snapshot == "" {
		paths = []Path{}
	} else if err := t.load(call.Snapshot); err != nil {
		return err
	}
	for _, f := range call.Files {
		if t.writable(f.Path) {
			paths = append(paths, f.Path)
			candidates[f.Path] = &Change{Path: f.Path, Before: f.Version}
		}
	}
	next := map[Path]Version{} // what the first later call to change each path found there
	explained := map[Path]bool{}
	for _, r := range slices.Backward(later) {
		for _, c := range slices.Backward(r.Changes) {
			next[c.Path] = c.Before
			explained[c.Path.parent()] = true
			if paths == nil && t.watches(c.Path) {
				candidates[c.Path] = &Change{Path: c.Path, Before: t.version(c.Path)}
			}
		}
	}
	differences, err := t.update(ctx, paths)
	if err != nil {
		return err
	}
	for _, d := range differences {
		if paths == nil && !d.firstSight {
			candidates[d.Path] = &d.Change
		}
	}

	for path, c := range candidates {
		after, known := next[path]
		if !known {
			after = t.version(path)
		}
		c.After = after
	}
	if !call.Open {
		call.addMissed(candidates)
		return nil
	}

	crash := crash{
		tree:      t,
		started:   call.Started.Add(-posix.ClockTick).UnixNano(),
		ended:     t.store.lastAlive(call.Record).UnixNano(),
		changes:   candidates,
		explained: explained,
	}
	call.Changes = nil
	for path, c := range candidates {
		_, known := next[path]
		late := c.After.Touched > crash.ended || !known && c.After.Kind != Absent && crash.movedInLater(c)
		switch {
		case c.Before.same(c.After):
		case late && !isOurs(*c):
			h.late = append(h.late, path)
		default:
			call.Changes = append(call.Changes, *c)
		}
	}
	return nil
}

// addMissed adds those of the changes since the call began that it made, and does not have.
func (c *call) addMissed(since map[Path]*Change) {
	for _, recorded := range c.Changes {
		delete(since, recorded.Path)
	}
	for _, change := range since {
		if !change.Before.same(change.After) && change.wasWrittenDuring(c.Record) {
			c.Changes = append(c.Changes, *change)
		}
	}
}

// A crash is what is known of a call that was cut short.
type crash struct {
	*tree
	started, ended int64 // in nanoseconds
	changes        map[Path]*Change
	explained      map[Path]bool // the folders in which later calls changed something
}

// movedInLater reports whether a file may have come with a folder that was moved
// after the call. That dates the folder anew, and nothing in it.
func (c crash) movedInLater(file *Change) bool {
	// What is older than the call can only have come with the nearest folder that is not.
	isOld := file.After.Touched < c.started
	for dir := file.Path.parent(); dir != ""; dir = dir.parent() {
		touched := c.version(dir).Touched
		isNew := c.changes[dir] != nil && c.changes[dir].Before.Kind != Folder
		if touched > c.ended && (isOld || isNew) && !c.explained[dir] {
			return true
		}
		isOld = isOld && touched < c.started
	}
	return false
}

// watches reports whether the tree would know of the path if it existed.
func (t *tree) watches(path Path) bool {
	known := path
	for t.find(known) == nil {
		known = known.parent()
	}
	return known == path || t.find(known).reach != opaque
}

// heartbeat is how often a long call shows that it is still running.
const heartbeat = 250 * time.Millisecond

func (s *store) heartbeatFile(call string) string { return s.object(hashOf([]byte("pulse " + call))) }

// keepAlive touches a file until it is stopped. After a crash, the file's time
// separates what the call did from what was done later.
func (s *store) keepAlive(call string) (stop func()) {
	quit := make(chan struct{})
	go func() {
		for {
			select {
			case <-quit:
				return
			case <-time.After(heartbeat):
				_ = writePrivate(s.heartbeatFile(call), nil) // without the file, undo is only more cautious
			}
		}
	}()
	return func() {
		quit <- struct{}{}
		os.Remove(s.heartbeatFile(call))
	}
}

// lastAlive returns the latest time at which an open call may have been running.
func (s *store) lastAlive(r Record) time.Time {
	if !r.Ended.IsZero() {
		return r.Ended
	}
	if info, err := os.Stat(s.heartbeatFile(r.Call)); err == nil {
		return info.ModTime().Add(2 * heartbeat)
	}
	return r.Started.Add(2 * heartbeat)
}
