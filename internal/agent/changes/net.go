package changes

import (
	"cmp"
	"slices"
)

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
	rival    string // a run whose records have a change to it that may be the same one
}

// net returns the effect on each path that the calls changed, sorted. It leaves out
// the changes that are other runs', and returns those runs by path.
func (h *history) net(others others) (net []*netChange, theirs map[Path]string) {
	byPath := map[Path]*netChange{}
	theirs = map[Path]string{}
	for _, call := range h.calls {
		for _, c := range call.Changes {
			dispute := others.dispute(call, c)
			if dispute.theirsAlone {
				theirs[c.Path] = dispute.run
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
			n.doubtful = n.doubtful || call.command || call.Open
			n.rival = cmp.Or(dispute.run, n.rival)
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
