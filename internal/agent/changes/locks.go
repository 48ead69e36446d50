package changes

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
)

const (
	// maxMounts bounds the locks, their exceptions and the folders above them. The
	// sandbox needs a mount for each, and each is slower than the one before.
	maxMounts = 200
	// maxTopMounts is the bound for the top folder, since locking that whole stops all work.
	maxTopMounts = 600
	// A folder with more than manyLocks is locked whole, if its source fits in the exceptions.
	manyLocks     = 32
	maxExceptions = 32
)

// A Lock names what a command must not change, since undo could not bring it back.
type Lock struct {
	Path   string   // absolute
	Except []string // paths beneath it that are safe to change
	Reason string
}

// Locks returns the locks for a call that has begun, and that named no files.
func (t *Tracker) Locks() []Lock {
	t.turn <- struct{}{}
	defer t.unlock()
	if t.failure != nil {
		return []Lock{{Path: t.tree.dir, Reason: "nothing in it could be saved: " + reason(t.failure)}}
	}
	l := locker{tree: t.tree, made: t.made, above: map[Path]bool{}, shared: map[Path]cover{}}
	unwatched := links{}
	for path, survey := range t.surveys.latest {
		if t.tree.rebuildable[path] && len(survey.shared.locks) > 0 {
			l.shared[path] = survey.shared
		}
		for file, names := range survey.linkedToTree {
			unwatched[file] = append(unwatched[file], names...)
		}
	}
	for _, path := range t.tree.savedLinks().sharedWithout(unwatched) {
		l.shared[path] = t.tree.lockShared(path, []Path{path})
	}
	markAbove := func(path Path) {
		for path != "" {
			path = path.parent()
			l.above[path] = true
		}
	}
	for path := range t.tree.atRisk {
		markAbove(path)
	}
	for path := range l.shared {
		markAbove(path)
	}
	return l.cover("", t.tree.top).locks
}

// CheckSaved returns why undo could not bring back a file that a call named, or nil.
// It takes the call's opening record.
func (t *Tracker) CheckSaved(opening Record) error {
	t.turn <- struct{}{}
	defer t.unlock()
	for _, f := range opening.Files {
		switch {
		case f.Version.Kind != Regular, t.made.has(f.Path, f.Version):
		case f.Version.isAtRisk():
			return errors.New(f.Version.Unsaved)
		case opening.Problem != "":
			return errors.New(opening.Problem)
		}
	}
	return nil
}

// isAtRisk reports whether a change would destroy something for good.
func (v Version) isAtRisk() bool { return v.Unsaved != "" && !v.Rebuildable && v.Kind != Special }

type locker struct {
	*tree
	made  *made
	above map[Path]bool // the folders that have something at risk beneath them
	// shared has the locks for hard links, by the file or the rebuildable folder that has them.
	shared map[Path]cover
}

// A cover is the locks that a path needs.
type cover struct {
	locks  []Lock
	mounts int
	// spare lists the source files and the folders beneath it that need no lock.
	spare []Path
}

func (l locker) cover(path Path, n *node) cover {
	switch {
	case path.base() == ".git" && !l.find(path.parent()).ignored:
		return cover{} // the sandbox finds and protects these itself
	case len(l.shared[path].locks) > 0 && !l.above[path]:
		return l.shared[path]
	case n.Rebuildable && !l.above[path], l.made.has(path, n.Version):
		return cover{spare: []Path{path}}
	case n.isAtRisk():
		return cover{locks: []Lock{{Path: l.absolute(path), Reason: n.Unsaved}}, mounts: 1}
	case l.above[path]:
		return l.coverFolder(path, n)
	case n.Kind == Folder || n.Kind == Regular && isSource(n.Version, n.ignored):
		return cover{spare: []Path{path}}
	}
	return cover{}
}

func (l locker) coverFolder(path Path, n *node) cover {
	c := cover{locks: slices.Clone(l.shared[path].locks), mounts: 1 + l.shared[path].mounts}
	for _, name := range slices.Sorted(maps.Keys(n.children)) {
		child := l.cover(path.join(name), n.children[name])
		c.locks = append(c.locks, child.locks...)
		c.spare = append(c.spare, child.spare...)
		c.mounts += child.mounts
	}
	switch {
	case len(c.locks) == 0:
		return cover{spare: []Path{path}}
	case path == "" && c.mounts <= maxTopMounts:
		return c
	case c.mounts > maxMounts, len(c.locks) > manyLocks && len(c.spare) <= maxExceptions:
		return l.lockWhole(path, c)
	}
	return c
}

// lockWhole replaces the locks in a folder with one on the folder.
func (l locker) lockWhole(path Path, c cover) cover {
	first := c.locks[0]
	lock := Lock{Path: l.absolute(path), Reason: fmt.Sprintf("much in it is not saved, such as %s: %s", filepath.Base(first.Path), first.Reason)}

	// What git tracks is spared first, and folders before files.
	ranks := map[Path]int{}
	for _, spare := range c.spare {
		if !l.index.has(spare) {
			ranks[spare] += 2
		}
		if l.version(spare).Kind != Folder {
			ranks[spare]++
		}
	}
	slices.SortStableFunc(c.spare, func(a, b Path) int { return cmp.Compare(ranks[a], ranks[b]) })
	spared, _ := head(c.spare, maxExceptions)
	for _, spare := range spared {
		lock.Except = append(lock.Except, l.absolute(spare))
	}
	return cover{locks: []Lock{lock}, mounts: 1 + len(spared), spare: c.spare}
}
