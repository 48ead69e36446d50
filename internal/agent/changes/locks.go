package changes

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/sandbox"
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

// Locks returns what a command must not change, since undo could not bring it back. Call it
// after [Tracker.Begin] with no files.
func (t *Tracker) Locks() []sandbox.Lock {
	t.lock()
	defer t.unlock()
	if t.failure != nil {
		return []sandbox.Lock{{Path: t.tree.dir, Reason: "nothing in it could be saved: " + reason(t.failure)}}
	}
	l := locker{tree: t.tree, own: t.own, above: folderSet{}, shared: map[Path]lockSet{}}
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
	needLocks := slices.AppendSeq(slices.Collect(maps.Keys(t.tree.atRisk)), maps.Keys(l.shared))
	for _, path := range needLocks {
		if path != "" {
			l.above.add(path.parent())
		}
	}
	return l.locksFor("", t.tree.top).locks
}

// CheckSaved returns why undo could not bring back a file that a call named, or nil.
// It takes the call's opening record.
func (t *Tracker) CheckSaved(opening Record) error {
	t.lock()
	defer t.unlock()
	for _, f := range opening.Files {
		switch {
		case f.Version.Kind != Regular, t.own.has(f.Path, f.Version):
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

// A locker works out the locks for one command.
type locker struct {
	*tree
	own   *ownWrites
	above folderSet // the folders that have something at risk beneath them
	// shared has the locks for hard links, by the file or the rebuildable folder that has them.
	shared map[Path]lockSet
}

// A lockSet is the locks that a path needs.
type lockSet struct {
	locks  []sandbox.Lock
	mounts int
	// spare lists the source files and the folders beneath it that need no lock.
	spare []Path
}

// locksFor returns the locks that a path needs, with all that is beneath it.
func (l locker) locksFor(path Path, n *node) lockSet {
	v := n.version()
	switch {
	case path.base() == ".git" && !l.find(path.parent()).ignored:
		return lockSet{} // the sandbox finds and protects these itself
	case len(l.shared[path].locks) > 0 && !l.above[path]:
		return l.shared[path]
	case v.Rebuildable && !l.above[path], l.own.has(path, v):
		return lockSet{spare: []Path{path}}
	case v.isAtRisk():
		return lockSet{locks: []sandbox.Lock{{Path: l.absolute(path), Reason: v.Unsaved}}, mounts: 1}
	case l.above[path]:
		return l.locksInFolder(path, n)
	case v.Kind == Folder || v.Kind == Regular && isSource(v, n.ignored):
		return lockSet{spare: []Path{path}}
	}
	return lockSet{}
}

// locksInFolder joins the locks of a folder's entries, and locks it whole if they are too many.
func (l locker) locksInFolder(path Path, n *node) lockSet {
	c := lockSet{locks: slices.Clone(l.shared[path].locks), mounts: 1 + l.shared[path].mounts}
	for _, entry := range n.children {
		child := l.locksFor(path.join(entry.name), entry)
		c.locks = append(c.locks, child.locks...)
		c.spare = append(c.spare, child.spare...)
		c.mounts += child.mounts
	}
	switch {
	case len(c.locks) == 0:
		return lockSet{spare: []Path{path}}
	case path == "" && c.mounts <= maxTopMounts:
		return c
	case c.mounts > maxMounts, len(c.locks) > manyLocks && len(c.spare) <= maxExceptions:
		return l.lockWhole(path, c)
	}
	return c
}

// lockWhole replaces the locks in a folder with one on the folder, which spares some of its source.
func (l locker) lockWhole(path Path, c lockSet) lockSet {
	first := c.locks[0]
	lock := sandbox.Lock{Path: l.absolute(path), Reason: fmt.Sprintf("much in it is not saved, such as %s: %s", filepath.Base(first.Path), first.Reason)}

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
	spared, _ := firstN(c.spare, maxExceptions)
	for _, spare := range spared {
		lock.Except = append(lock.Except, l.absolute(spare))
	}
	return lockSet{locks: []sandbox.Lock{lock}, mounts: 1 + len(spared), spare: c.spare}
}

const (
	sharedFile   = "it has a hard link elsewhere, such as in a package store, which a write would change too"
	sharedFolder = "files in it have hard links elsewhere, such as in a package store, which a write would change too"
	// maxSharedMounts bounds the locks for the shared files of one rebuildable folder.
	maxSharedMounts = 16
)

// An inode is a file, whatever its name.
type inode struct {
	number uint64
	names  int // its count of hard links
}

// links has the known names of files that have more than one.
type links map[inode][]Path

// sharedWithout returns, sorted, the names of the files that have a name which is neither in l nor in more.
func (l links) sharedWithout(more links) (paths []Path) {
	for file, names := range l {
		if len(names)+len(more[file]) < file.names {
			paths = append(paths, names...)
		}
	}
	slices.Sort(paths)
	return paths
}

// savedLinks returns the links among the files that undo can bring back.
func (t *tree) savedLinks() links {
	saved := links{}
	for path, file := range t.linked {
		if !t.version(path).isAtRisk() {
			saved[file] = append(saved[file], path)
		}
	}
	return saved
}

// lockShared returns locks that cover some files, which are sorted and lie at or beneath path.
// It locks a folder whole where locking its files would take too many mounts.
func (t *tree) lockShared(path Path, files []Path) lockSet {
	if len(files) == 0 {
		return lockSet{}
	}
	whole := lockSet{locks: []sandbox.Lock{{Path: t.absolute(path), Reason: sharedFile}}, mounts: 1}
	if files[0] == path {
		return whole
	}
	whole.locks[0].Reason = sharedFolder
	c := lockSet{mounts: 1}
	for len(files) > 0 {
		name, _, _ := strings.Cut(string(files[0][len(path)+1:]), "/")
		child := path.join(name)
		prefix := string(child) + "/"
		count := 1
		for count < len(files) && strings.HasPrefix(string(files[count]), prefix) {
			count++
		}
		part := t.lockShared(child, files[:count])
		files = files[count:]
		c.locks = append(c.locks, part.locks...)
		c.mounts += part.mounts
		if c.mounts > maxSharedMounts {
			return t.exceptCaches(whole)
		}
	}
	return c
}

// exceptCaches leaves the caches at the top of a locked folder of packages writable.
func (t *tree) exceptCaches(whole lockSet) lockSet {
	lock := &whole.locks[0]
	for _, name := range cachesAmongPackages {
		cache := filepath.Join(lock.Path, name)
		if info, err := os.Lstat(cache); err == nil && info.IsDir() {
			lock.Except = append(lock.Except, cache)
			whole.mounts++
		}
	}
	return whole
}
