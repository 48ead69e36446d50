package changes

import (
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/sys/posix"
)

// An openCall is one that is running.
type openCall struct {
	paths   []Path // nil for any path
	started time.Time
}

// blame sorts a difference into ours and not ours.
func (t *Tracker) blame(d difference) {
	switch {
	case t.mayHaveMade(d):
		t.ours = append(t.ours, d.Change)
	case d.firstSight:
	case t.holds > 0 || slices.ContainsFunc(t.unchecked, d.wasWrittenDuring):
		d.Background = true
		t.ours = append(t.ours, d.Change)
	case !d.Ignored:
		t.outside = append(t.outside, d.Path)
	}
}

// mayHaveMade reports whether a call that is running could have made a change.
func (t *Tracker) mayHaveMade(d difference) bool {
	for _, call := range t.open {
		if call.paths == nil && !d.firstSight && !d.wasMissedBefore(call.started) || slices.Contains(call.paths, d.Path) {
			return true
		}
	}
	return false
}

// wasMissedBefore reports whether a change is older than a moment at which notifications did not show it.
func (d difference) wasMissedBefore(moment time.Time) bool {
	written := posix.Stamp{Changed: d.After.Touched}
	byPresentClock := time.Now().Add(-time.Since(moment)) // it may have been set back meanwhile
	return d.missable && !written.IsRecent(moment) && !written.IsRecent(byPresentClock)
}

// wasWrittenDuring reports whether a change is one that notifications can miss, and dates from a call.
func (c Change) wasWrittenDuring(call Record) bool {
	written := posix.Stamp{Changed: c.After.Touched}
	return c.isRewrite() && written.IsRecent(call.Started) && written.Changed <= call.Ended.UnixNano()
}
