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
	net, missing := Portable(opts, patch.Records)
	if patch.Skip != nil {
		net = slices.DeleteFunc(net, func(c Change) bool { return patch.Skip(string(c.Path)) })
	}
	// To undo the reverse of a change is to make it.
	reverse := Record{Call: "apply", Started: time.Now().UTC()}
	ignored := map[Path]bool{}
	for _, c := range net {
		reverse.Changes = append(reverse.Changes, Change{Path: c.Path, Before: c.After, After: c.Before, Ignored: c.Ignored})
		ignored[c.Path] = c.Ignored
	}
	req := Request{Records: []Record{reverse}, Force: patch.Force}
	var applied Applied
	outcome, err := undoAll(ctx, opts, req, func(u *undoer) error {
		for _, left := range sortedLeft(u.left, "") {
			if left.Reason == changedAfter && !ignored[left.Path] {
				applied.Conflicts = append(applied.Conflicts, left.Path)
			}
		}
		if applied.Conflicts != nil {
			return nil
		}
		for _, step := range u.steps {
			if err := u.checkCopy(ctx, step); err != nil {
				return fmt.Errorf("nothing was applied, since the new %v can't be read: %s", step.Path, reason(err))
			}
		}
		return u.carryOut(ctx, keep)
	})
	if err != nil || applied.Conflicts != nil {
		return applied, err
	}
	applied.Changed = slices.Concat(outcome.Restored, outcome.Removed)
	applied.Missing = slices.Concat(missing, outcome.Left)
	return applied, nil
}

// Portable returns the net changes of some calls that [Apply] can make, and those that
// matter and that it can't. Caches and build output are in neither list.
func Portable(opts Options, records []Record) (changes []Change, missing []Left) {
	net, _ := readHistory(newStore(opts), recordsOf("", records)).net(others{})
	madeByTools := newToolFolders(net)
	for _, c := range net {
		unsaved := c.unseen || c.After.Unsaved != "" || c.After.Kind == Special || madeByTools[c.Path]
		switch {
		case c.Path == "", c.isNothing(), liesIn(c.Path, madeByTools):
		case unsaved && holdsPackages(c.Path) && (c.Lost || c.Before.Kind == Absent):
			missing = append(missing, Left{c.Path, "its packages changed, so install them here too"})
		case c.isOnlyOutput(), madeByTools[c.Path]:
		case unsaved:
			missing = append(missing, Left{c.Path, "no copy of it was kept"})
		default:
			changes = append(changes, c.Change)
		}
	}
	return changes, missing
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
