package changes

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// The reasons that are given for more than one kind of path.
const (
	changedBetween = "changed between tool calls"
	changedAfter   = "changed after the run"
	stillHolds     = "it still holds files that are ignored or were left alone"
)

// plan looks at the files that the calls changed, and saves them. It fills in the steps that
// would put them back, and the reasons for leaving the others. It changes no file in the tree.
func (u *undoer) plan(ctx context.Context, h *history) error {
	net, theirs := h.net(u.others)
	for _, path := range h.outside {
		u.skipped[path] = "something else changed it, between tool calls"
	}
	for path, run := range theirs {
		u.skipped[path] = "run " + run + " changed it"
	}
	for _, path := range h.late {
		u.left[path] = changedAfter
	}
	paths := []Path{}
	unread := map[fileID]bool{} // the files that were too large to hash, to know one that has moved
	for _, c := range net {
		if c.Before.Kind == Regular && c.Before.Hash == "" {
			unread[fileID{c.Before.Size, c.Before.Modified}] = true
		}
		if u.writable(c.Path) {
			paths = append(paths, c.Path)
		}
	}
	if _, err := u.update(ctx, paths); err != nil {
		return err
	}

	steps := map[Path]Change{}
	for _, c := range net {
		delete(u.skipped, c.Path)
		delete(u.left, c.Path)
		step, ok := u.decide(c, unread)
		switch {
		case !ok:
		case !u.selects(c.Path):
			u.unfinished = true
		case c.doubtful && u.request.SkipDoubtful:
			u.left[c.Path] = "you chose to keep it"
		default:
			steps[c.Path] = step
			u.doubtful[c.Path] = c.doubtful
		}
	}
	unselected := func(path Path, _ string) bool { return !u.selects(path) }
	maps.DeleteFunc(u.left, unselected)
	maps.DeleteFunc(u.skipped, unselected)

	u.provideFolders(steps, net)
	u.keepFoldersInUse(steps)
	for _, path := range slices.Sorted(maps.Keys(steps)) {
		u.steps = append(u.steps, steps[path])
	}
	return nil
}

// decide returns the step for a path, if it needs one that can be taken. It notes
// whatever will not be as it was before the calls.
func (u *undoer) decide(c *netChange, unread map[fileID]bool) (step Change, ok bool) {
	now := u.version(c.Path)
	back, caveat := u.destination(c, now)
	ours := u.request.Force || c.explains(now, u.others)
	replaces := now.Kind == Regular && !now.sameContent(back)

	var obstacle string
	switch {
	case !u.writable(c.Path):
		obstacle = "undo does not write outside the workspace, or in .git or .astralis"
	case now.same(back):
	case c.isNothing() && !u.forces(c.Path) && (len(c.held) == 0 || !ours):
		return step, false
	case !ours:
		obstacle = changedAfter
		u.contested = u.contested || u.selects(c.Path)
	case c.rival != "" && !u.request.Force:
		obstacle = "run " + c.rival + " was at work then too, and its journal also has this change"
		u.contested = u.contested || u.selects(c.Path)
	case c.idle && !u.request.Confirmed && !u.request.Force:
		obstacle = "changed between turns, by a background job or by you"
		u.contested = u.contested || u.selects(c.Path)
	case back.Kind == Special:
		obstacle = "not saved: " + back.Unsaved
	case replaces && unread[fileID{now.Size, now.Modified}]:
		obstacle = "it seems to be a moved file that was not saved"
	}

	switch {
	case c.unseen && c.isOnlyOutput():
		u.skipped[c.Path] = onlyOutput
	case c.unseen:
		u.left[c.Path] = "not saved: " + cmp.Or(c.Before.Unsaved, "its contents were not watched")
	case obstacle != "":
		u.left[c.Path] = obstacle
	case caveat != "":
		u.left[c.Path] = caveat
	}
	u.unfinished = u.unfinished || u.forces(c.Path) && len(c.replaced) > 0
	if obstacle != "" || now.same(back) || c.unseen && now.Kind == Absent {
		return step, false
	}
	if c.isOnlyOutput() && (now.Kind == Folder && back.Kind == Absent || back.Unsaved != "" && back.Kind == Regular) {
		u.skipped[c.Path] = onlyOutput
		return step, false
	}
	if replaces && now.Unsaved != "" {
		now.Aside = u.id
	}
	return Change{Path: c.Path, Before: now, After: back, Ignored: c.Ignored}, true
}

// destination returns the version to put back, and says why if it is not the one from before the calls.
func (u *undoer) destination(c *netChange, now Version) (back Version, caveat string) {
	switch {
	case u.forces(c.Path):
		back = c.versionAfter(now)
		caveat = "it goes to a version from during the run; the same command gives the next"
	case u.request.Force, c.lastSave == nil, now.same(c.Before):
		back = c.Before
	default:
		back = *c.lastSave
		caveat = changedBetween + ", so it goes back only to that version"
	}
	if back.same(c.Before) {
		return back, ""
	}
	return back, caveat
}

const onlyOutput = "it is a cache, build output or new packages, of which no copy is kept"

// isOnlyOutput reports whether the calls made or refreshed something that tools make, and lost none of it.
func (n *netChange) isOnlyOutput() bool {
	return n.After.Rebuildable && (n.Before.Rebuildable || n.Before.Kind == Absent) && !n.Lost
}

// A fileID is all that is known of a file that was not read.
type fileID struct{ size, mtime int64 }

// countsAsOurs reports whether a change that was made after a crash counts as the run's:
// a redo made it, or the request insists on its path.
func (u *undoer) countsAsOurs(c Change) bool {
	return u.forces(c.Path) || slices.ContainsFunc(u.others.putBack[c.Path], c.After.same)
}

// forces reports whether the request has Force, and names the very path.
func (u *undoer) forces(path Path) bool {
	return u.request.Force && slices.Contains(u.request.Paths, u.absolute(path))
}

// selects reports whether the request is for the given path.
func (u *undoer) selects(path Path) bool {
	return len(u.request.Paths) == 0 || realpath.Within(u.absolute(path), u.request.Paths...)
}

// provideFolders sees to it that each thing that is put back has the folders above it.
func (u *undoer) provideFolders(steps map[Path]Change, net []*netChange) {
	for _, step := range slices.Collect(maps.Values(steps)) {
		if step.After.Kind == Absent {
			continue
		}
		for dir := step.Path.parent(); dir != ""; dir = dir.parent() {
			now := u.version(dir)
			planned, hasStep := steps[dir]
			switch {
			case hasStep && planned.After.Kind != Absent, !hasStep && now.Kind != Absent:
			case now.Kind == Folder:
				delete(steps, dir)
			default:
				steps[dir] = Change{Path: dir, Before: now, After: folderAt(dir, net)}
			}
		}
	}
}

// folderAt returns the last folder that the calls saw at a path, or else a usual one.
func folderAt(path Path, net []*netChange) Version {
	i, seen := slices.BinarySearchFunc(net, path, func(n *netChange, path Path) int { return cmp.Compare(n.Path, path) })
	if seen && net[i].folder.Kind == Folder {
		return net[i].folder
	}
	return Version{Kind: Folder, Mode: 0o755}
}

// keepFoldersInUse drops the steps that would remove a folder in which something stays.
func (u *undoer) keepFoldersInUse(steps map[Path]Change) {
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(steps))) {
		step := steps[path]
		if step.Before.Kind != Folder || step.After.Kind == Folder {
			continue
		}
		entries, _ := os.ReadDir(u.absolute(path)) // if it is closed, removing it will tell
		var stays, skipped int
		for _, entry := range entries {
			child := path.join(entry.Name())
			if _, goes := steps[child]; !goes {
				stays++
			}
			if u.skipped[child] != "" {
				skipped++
			}
		}
		if stays == 0 {
			continue
		}
		delete(steps, path)
		if stays == skipped && step.After.Kind == Absent {
			u.skipped[path] = "it holds what was skipped"
		} else {
			u.left[path] = stillHolds
		}
	}
}

// writable reports whether undo may write to a path that a record names.
func (t *tree) writable(path Path) bool {
	// The empty path is the top, whose mode can change. fs.ValidPath would refuse names that are not UTF-8.
	if path == "." || path != "" && !fs.ValidPath(strings.ToValidUTF8(string(path), "?")) {
		return false
	}
	for ; path != ""; path = path.parent() {
		isSkipped := func(skip Path) bool { return strings.EqualFold(string(path), string(skip)) }
		if strings.EqualFold(path.base(), ".git") || slices.ContainsFunc(t.skip, isSkipped) {
			return false
		}
	}
	return true
}
