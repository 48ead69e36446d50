package changes

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// Applied says what [Apply] did. If there is a conflict, it has changed nothing.
type Applied struct {
	// Changed are the paths that were written or removed.
	Changed []Path `json:"changed,omitempty"`
	// Conflicts are those that are no longer as the calls found them.
	Conflicts []Path `json:"conflicts,omitempty"`
	// Missing are the changes that were not made, such as those to packages, of which no copy is kept.
	Missing []Left `json:"missing,omitempty"`
}

// A Patch is what recorded calls did to a copy of the workspace.
type Patch struct {
	Records []Record
	// Skip, if set, picks the paths to leave alone.
	Skip func(path string) bool
	// Force also replaces what something else has changed.
	Force bool
}

// Apply makes the changes of a patch in the workspace. It makes none if something else has changed
// one of their paths, unless ignore rules cover that. Keep is as for [Undo], and its record takes
// the changes back. To apply a patch again changes nothing, or finishes what was cut short.
func Apply(ctx context.Context, opts Options, patch Patch, keep func(Record) error) (Applied, error) {
	parts := Split(opts, patch.Records)
	net := parts.Portable
	if patch.Skip != nil {
		net = slices.DeleteFunc(net, func(c Change) bool { return patch.Skip(string(c.Path)) })
	}
	// To undo the reverse of a change is to make it.
	reverse := Record{Call: "apply", Started: time.Now().UTC()}
	for _, c := range net {
		reverse.Changes = append(reverse.Changes, Change{Path: c.Path, Before: c.After, After: c.Before, Ignored: c.Ignored})
	}
	req := Request{Records: []Record{reverse}, Force: patch.Force}
	var applied Applied
	outcome, err := undoAll(ctx, opts, req, func(u *undoer) error {
		if !patch.Force {
			applied.Conflicts = u.conflictsWith(net)
		}
		if applied.Conflicts != nil {
			return nil
		}
		for _, step := range u.steps {
			if err := u.checkCopy(ctx, step); err != nil {
				return fmt.Errorf("nothing was applied, since the new %v can't be read: %s", step.Path, reason(err))
			}
		}
		planned := slices.Clone(u.steps)
		if err := u.carryOut(ctx, keep); err != nil {
			return err
		}
		for i, step := range planned { // those that failed have been dropped
			if i == len(u.steps) || u.steps[i].Path != step.Path {
				return fmt.Errorf("not all was applied, since %v can't be changed: %s", step.Path, u.left[step.Path])
			}
		}
		return nil
	})
	if err != nil || applied.Conflicts != nil {
		return applied, err
	}
	applied.Changed = slices.Concat(outcome.Restored, outcome.Removed)
	applied.Missing = slices.Concat(parts.Missing, outcome.Left)
	return applied, nil
}

// conflictsWith returns, sorted, the paths at which something else's work is in the way of the planned changes.
func (u *undoer) conflictsWith(net []Change) (paths []Path) {
	changed := map[Path]bool{}
	for _, c := range net {
		changed[c.Path] = true
	}
	for _, c := range net {
		if c.Ignored {
			continue
		}
		needsRoom := c.After.Kind != Absent
		if u.left[c.Path] == changedAfter || needsRoom && u.left[c.Path] == stillHolds {
			paths = append(paths, c.Path)
		}
		for dir := c.Path.parent(); needsRoom && dir != ""; dir = dir.parent() {
			if kind := u.version(dir).Kind; kind != Folder && kind != Absent && !changed[dir] {
				paths = append(paths, dir)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Parts are the net changes of some calls, by what [Apply] does with them.
type Parts struct {
	// Portable are those that it makes.
	Portable []Change
	// Missing are those that matter, and that it can't make.
	Missing []Left
	// Output has the caches and the build output, which it leaves out.
	Output []Path
}

// Split sorts the net changes of some calls into their parts.
func Split(opts Options, records []Record) (parts Parts) {
	net, _ := readHistory(newStore(opts), recordsOf("", records)).net(others{})
	madeByTools := newToolFolders(net)
	for _, c := range net {
		unsaved := c.unseen || c.After.Unsaved != "" || c.After.Kind == Special || madeByTools[c.Path]
		switch {
		case c.Path == "", c.isNothing(), liesIn(c.Path, madeByTools):
		case unsaved && holdsPackages(c.Path) && (c.Lost || c.Before.Kind == Absent):
			parts.Missing = append(parts.Missing, Left{c.Path, "its packages changed, so install them here too"})
		case c.isOnlyOutput(), madeByTools[c.Path]:
			parts.Output = append(parts.Output, c.Path)
		case unsaved:
			parts.Missing = append(parts.Missing, Left{c.Path, "no copy of it was kept"})
		default:
			parts.Portable = append(parts.Portable, c.Change)
		}
	}
	return parts
}

// newToolFolders returns the folders of packages or caches that the changes create. While
// such a folder is small, its files are recorded as any others are.
func newToolFolders(net []*netChange) map[Path]bool {
	created := map[Path]bool{}
	for _, c := range net {
		created[c.Path] = c.Before.Kind == Absent
	}
	folders := map[Path]bool{}
	for _, c := range net {
		isMarked := created[c.Path.join("CACHEDIR.TAG")] || created[c.Path.join("pyvenv.cfg")]
		if created[c.Path] && c.After.Kind == Folder && (isMarked || slices.Contains(toolFolders, c.Path.base())) {
			folders[c.Path] = true
		}
	}
	return folders
}

// liesIn reports whether one of the folders is above a path.
func liesIn(path Path, folders map[Path]bool) bool {
	for dir := path.parent(); dir != ""; dir = dir.parent() {
		if folders[dir] {
			return true
		}
	}
	return false
}
