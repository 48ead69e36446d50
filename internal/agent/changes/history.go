package changes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// attach puts changes in a record, and those that don't fit in the store.
func (s *store) attach(r *Record, changes []Change) (err error) {
	r.Changes, r.More = firstN(changes, maxInline)
	if r.More > 0 {
		r.Rest, err = s.putJSON(changes[maxInline:])
	}
	return err
}

// A history is what the records of a run say.
type history struct {
	calls       []*call // in order
	outside     []Path
	moreOutside int
	late        []Path // changed after a call that was cut short
	problems    []string
}

// A call is the last record of a call, with all of its changes.
type call struct {
	Record
	// command says that it named no files, so that whatever changed while it ran counts as its work.
	command bool
}

// readHistory joins the records of each call. What can't be read from the store is noted as a problem.
func readHistory(s *store, records []Record) *history {
	h := &history{}
	last := map[string]int{} // the index of each call's last record
	commands := map[string]bool{}
	unchecked := uncheckedIn(records)
	for i, r := range records {
		last[r.Call] = i
		commands[r.Call] = commands[r.Call] || r.Snapshot != ""
	}
	for i, r := range records {
		h.outside = append(h.outside, r.Outside...)
		h.moreOutside += r.MoreOutside
		h.note(r.Problem)
		if _, compared := last[r.Survey]; r.Survey != "" && !compared {
			h.note("the run was killed before it could tell whether its commands had changed any packages")
		}
		if last[r.Call] != i {
			continue
		}
		if r.More > 0 {
			var rest []Change
			if err := s.getJSON(r.Rest, &rest); err != nil {
				h.note(fmt.Sprintf("a list of %d more changes is lost: %v", r.More, err))
			}
			r.Changes = slices.Concat(r.Changes, rest)
		}
		r.Unchecked = unchecked[r.Call]
		h.calls = append(h.calls, &call{Record: r, command: commands[r.Call]})
	}
	// Calls that end together can reach the caller's log in either order.
	slices.SortStableFunc(h.calls, func(a, b *call) int { return a.Time().Compare(b.Time()) })
	return h
}

// uncheckedIn returns the calls after which no look at everything is on record.
func uncheckedIn(records []Record) map[string]bool {
	unchecked := map[string]bool{}
	for _, r := range records {
		if r.Unchecked {
			unchecked[r.Call] = true
		}
	}
	for _, r := range records {
		for _, call := range r.Checked {
			delete(unchecked, call)
		}
	}
	return unchecked
}

func (h *history) note(problem string) {
	if problem != "" && !slices.Contains(h.problems, problem) {
		h.problems = append(h.problems, problem)
	}
}

// MayHaveChanged reports whether records show a change, or have a gap that could hide one.
func MayHaveChanged(records []Record) bool {
	calls := map[string]bool{"": true}
	for _, r := range records {
		calls[r.Call] = true
	}
	return IsCutShort(records) || len(uncheckedIn(records)) > 0 || slices.ContainsFunc(records, func(r Record) bool {
		return len(r.Changes) > 0 || r.Problem != "" || !calls[r.Survey]
	})
}

// IsCutShort reports whether records have a call whose changes are not known yet.
func IsCutShort(records []Record) bool {
	open := map[string]bool{}
	for _, r := range records {
		open[r.Call] = r.Open
	}
	return slices.Contains(slices.Collect(maps.Values(open)), true)
}

// A netChange is the effect of all the calls on one path.
type netChange struct {
	Change
	// lastSave is the newest version that something else left between two of the calls, or nil.
	lastSave *Version
	// replaced are the later versions that calls replaced and that may be somebody's
	// work, oldest first: those left between calls, and during commands.
	replaced []Version
	// held are all the versions that the calls found or left, if an undo has written to the path.
	held []Version
	// folder is its last state as a folder, if it has been one.
	folder Version

	unseen   bool   // it was a folder whose contents were not saved, and they changed
	doubtful bool   // see [Outcome.Doubtful]
	idle     bool   // it changed between the turns of a chat
	rival    string // a run whose records have a change to it that may be the same one
}

// net returns the effect on each path that the calls changed, sorted. It leaves out
// the changes that are other runs', and returns those runs by path.
func (h *history) net(others others) (net []*netChange, theirs map[Path]string) {
	byPath := map[Path]*netChange{}
	theirs = map[Path]string{}
	for _, call := range h.calls {
		for _, c := range call.Changes {
			rival, theirsAlone := others.dispute(call, c)
			if theirsAlone {
				theirs[c.Path] = rival
				continue
			}
			n := byPath[c.Path]
			switch {
			case n == nil:
				n = &netChange{Change: c}
				byPath[c.Path] = n
				net = append(net, n)
			case !n.explains(c.Before, others):
				n.lastSave = &c.Before
				n.replaced = append(n.replaced, c.Before)
			case n.doubtful && c.Before.Kind == Regular:
				n.replaced = append(n.replaced, c.Before)
			}
			n.add(c)
			n.doubtful = n.doubtful || call.command || call.Open || c.Background
			n.idle = n.idle || call.AfterTurn != ""
			n.rival = cmp.Or(rival, n.rival)
			if len(others.putBack[c.Path]) > 0 {
				n.held = append(n.held, c.Before, c.After)
			}
		}
	}
	slices.SortFunc(net, func(a, b *netChange) int { return cmp.Compare(a.Path, b.Path) })
	return net, theirs
}

// add takes in the next change to the path.
func (n *netChange) add(c Change) {
	if n.Before.Kind == Folder && c.Before.Kind == Folder && c.Before.Unsaved != "" {
		n.unseen = n.unseen || c.After.Kind != Folder || c.After.same(c.Before)
	}
	n.After = c.After
	n.Ignored = n.Ignored && c.Ignored
	n.Lost = n.Lost || c.Lost
	for _, v := range [...]Version{c.Before, c.After} {
		if v.Kind == Folder {
			n.folder = v
		}
	}
}

// explains reports whether finding v at the path needs nobody's edit to explain it:
// it is what the calls left, or an undo has gone back to one of their versions.
func (n *netChange) explains(v Version, others others) bool {
	return n.After.same(v) || slices.ContainsFunc(n.held, v.same) && slices.ContainsFunc(others.putBack[n.Path], v.same)
}

// isNothing reports whether the calls left the path as they found it.
func (n *netChange) isNothing() bool { return n.lastSave == nil && n.Before.same(n.After) && !n.unseen }

// versionAfter returns the version that follows now among those that the calls replaced,
// oldest first. After the newest, or any other version, comes the oldest.
func (n *netChange) versionAfter(now Version) Version {
	cycle := []Version{n.Before}
	for _, v := range n.replaced {
		if !slices.ContainsFunc(cycle, v.same) {
			cycle = append(cycle, v)
		}
	}
	return cycle[(slices.IndexFunc(cycle, now.same)+1)%len(cycle)]
}
