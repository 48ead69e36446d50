package changes

import (
	"maps"

	"github.com/astralis-go/astralis/internal/sys/watch"
)

// largeTree is the number of entries above which notifications say where to look. Up
// to it, a look at everything takes a few milliseconds.
var largeTree = 2000

// size returns about how many entries the tree has, once it has an index.
func (t *tree) size() int { return max(t.index.files, t.entries) }

func (t *tree) isLarge() bool { return t.size() > largeTree }

// mark returns a mark of a folder that is about to be looked at, if the tree is large.
func (t *tree) mark(path Path) watch.Mark {
	if !t.isLarge() {
		return watch.Mark{}
	}
	return t.watcher.Mark(t.absolute(path))
}

// dueFolders returns the folders in which something may have changed, with those above them.
func (t *tree) dueFolders() folderSet {
	due := folderSet{}
	for path, n := range t.folders {
		if !n.mark.Holds() {
			due.add(path)
		}
	}
	for path := range t.unsure {
		due.add(path)
	}
	for path := range t.linked { // a write through another name tells only that name's folder
		due.add(path)
	}
	return due
}

// isNewLink reports whether a finding is of a file with hard links that the tree does not know of.
func (t *tree) isNewLink(f *finding) bool {
	return f.now.Kind == Regular && f.links > 1 && t.linked[f.path] != inode{f.stamp.Inode, f.links}
}

// A folderSet holds paths, each with the folders above it.
type folderSet map[Path]bool

func (s folderSet) add(path Path) {
	for ; !s[path]; path = path.parent() {
		s[path] = true
	}
}

// HoldsNoRepository returns a test of whether a folder, given by its real path, is known to have no .git
// at any depth. Call it after [Tracker.Begin] with no files. The test stays as things were then.
func (t *Tracker) HoldsNoRepository() func(dir string) bool {
	t.lock()
	defer t.unlock()
	if t.failure != nil || t.tree.top.reach != listed {
		return func(string) bool { return false }
	}
	unknown := maps.Clone(t.tree.unknown)
	for _, path := range t.tree.skip {
		unknown[path] = true
	}
	above := folderSet{}
	for path := range unknown {
		above.add(path)
	}
	return func(dir string) bool {
		path, inside := t.tree.relative(dir)
		if !inside || above[path] {
			return false
		}
		for path != "" && !unknown[path] {
			path = path.parent()
		}
		return path == ""
	}
}
