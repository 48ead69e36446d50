package changes

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/sys/watch"
)

// A tree is what is known of a workspace. It is not safe for concurrent use.
type tree struct {
	dir   string // absolute, without symlinks
	root  *os.Root
	git   repository
	store *store
	skip  []Path
	index *index // nil until the first scan of everything
	top   *node
	// entries is how many the last scan that left out no folder met.
	entries int
	watcher *watch.Watcher

	// These list the paths that need special care.
	folders map[Path]*node
	unsure  map[Path]bool // see [finding]
	// unknown has each .git, and the folders whose contents are not all known.
	unknown map[Path]bool
	// atRisk has the paths that have no copy and can't be rebuilt.
	atRisk map[Path]bool
	// rebuildable has the outermost folders that tools can make again.
	rebuildable map[Path]bool
	// linked has the files that have more than one name.
	linked map[Path]inode

	// oldestObject is an object older than all of the tree's copies. The store drops the
	// oldest first, so while it is there, they are.
	oldestObject string
	snapshot     string // the last one stored
	since        []File // what has changed since then, if there is one
}

// openTree returns a tree that knows only its top folder. It must be closed.
func openTree(opts Options) (*tree, error) {
	if opts.Workspace == "" || opts.Store == "" {
		return nil, errors.New("changes: both a workspace and a store are needed")
	}
	dir := realpath.Of(opts.Workspace)
	st, err := posix.StatOf(dir)
	if err != nil {
		return nil, &fs.PathError{Op: "stat", Path: dir, Err: err}
	}
	t := &tree{dir: dir, git: repositoryOf(opts), store: newStore(opts), skip: []Path{".astralis"}, watcher: opts.Watcher}
	t.top = storedNode("", describe(st))
	closed := t.closedFolders()
	defer closed.close()
	t.root, err = os.OpenRoot(dir)
	if err != nil && closed.open("", t.top.mode) {
		t.root, err = os.OpenRoot(dir)
	}
	if err != nil {
		return nil, err
	}
	t.forget()
	for _, name := range append([]string{opts.Store}, opts.Skip...) {
		if path, ok := t.relative(realpath.Of(name)); ok {
			t.skip = append(t.skip, path)
		}
	}
	return t, nil
}

func (t *tree) close() {
	t.root.Close()
	t.store.close()
}

// forget empties the tree, so that the next scan judges and saves everything afresh.
func (t *tree) forget() {
	t.top = storedNode("", t.top.version())
	t.folders = map[Path]*node{}
	t.unsure = map[Path]bool{}
	t.unknown = map[Path]bool{}
	t.atRisk = map[Path]bool{}
	t.rebuildable = map[Path]bool{}
	t.linked = map[Path]inode{}
	t.oldestObject = ""
	t.snapshot = ""
	t.since = nil
}

// lostCopies reports whether the store may have dropped a copy that the tree counts on.
func (t *tree) lostCopies() bool {
	return t.oldestObject != "" && !dirs.Exists(t.store.object(t.oldestObject))
}

func (t *tree) absolute(path Path) string { return filepath.Join(t.dir, string(path)) }

// relative returns the path of a real, absolute name, and reports whether it is beneath the top.
func (t *tree) relative(abs string) (Path, bool) {
	name, err := filepath.Rel(t.dir, abs)
	return Path(name), err == nil && name != "." && filepath.IsLocal(name)
}

// resolve returns every path that writing to the named files could change: each
// file, what it links to, and the folders above them.
func (t *tree) resolve(names []string) []Path {
	var paths []Path
	for _, name := range names {
		if !filepath.IsAbs(name) {
			name = filepath.Join(t.dir, name)
		}
		for _, abs := range []string{realpath.Of(name), filepath.Join(realpath.Of(filepath.Dir(name)), filepath.Base(name))} {
			for path, ok := t.relative(abs); ok && path != ""; path = path.parent() {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// find returns the node at a path, or nil.
func (t *tree) find(path Path) *node {
	if path == "" {
		return t.top
	}
	return t.find(path.parent()).child(path.base())
}

func (t *tree) version(path Path) Version {
	if n := t.find(path); n != nil {
		return t.versionOf(path, n)
	}
	return Version{}
}

func (t *tree) versionOf(path Path, n *node) Version {
	v := n.version()
	if n.inGit {
		v.Blob = t.index.entry(path).blob()
	}
	return v
}

// A scope says how a tree is to be brought up to date.
type scope struct {
	// paths are the only ones to look at, unless they are nil.
	paths []Path
	// notified leaves out the folders in which, by their marks, nothing has happened.
	notified bool
	// speculative makes it fail rather than copy much that may never be needed.
	speculative bool
	// onlyChanges leaves out of the result what is seen for the first time.
	onlyChanges bool
}

// A difference is a change that a scan found.
type difference struct {
	Change
	firstSight bool // it is new to us, but may have been there all along
	// missable says that notifications may have missed it, as it is a write in place to a file of a watched folder.
	missable bool
}

// update brings the tree up to date, for the given paths or, given none, for everything.
func (t *tree) update(ctx context.Context, paths []Path) ([]difference, error) {
	differences, _, err := t.updateIn(ctx, scope{paths: paths})
	return differences, err
}

// updateIn brings the tree up to date within a scope, and reports whether it looked at
// everything. If it fails, the tree has lost no change that a later one would find.
func (t *tree) updateIn(ctx context.Context, scope scope) (differences []difference, complete bool, _ error) {
	if scope.paths == nil && t.index == nil {
		ix := t.git.readIndex(ctx)
		if err := ctx.Err(); err != nil {
			return nil, false, err
		}
		t.index = ix
	}
	if scope.paths == nil && t.size() > hugeTree {
		collectSooner()
	}
	closed := t.closedFolders()
	defer closed.close()
	s, err := t.scan(ctx, scope, closed)
	if err != nil {
		return nil, false, err
	}
	if s.partial.Load() && slices.ContainsFunc(s.found, t.isNewLink) {
		closed.close()         // or the next scan would take our modes for theirs
		scope.notified = false // nothing says where the file's other names are
		return t.updateIn(ctx, scope)
	}
	if err := t.capture(ctx, s.found, scope); err != nil {
		return nil, false, err
	}
	slices.SortFunc(s.found, func(a, b *finding) int { return cmp.Compare(a.path, b.path) })
	for _, f := range s.found {
		if d, differs := t.takeIn(f, scope.paths == nil); differs && (!d.firstSight || !scope.onlyChanges) {
			differences = append(differences, d)
		}
	}
	complete = scope.paths == nil && !s.partial.Load()
	if complete {
		t.entries = int(s.entries.Load())
	}
	if s.reading.Load() > int64(largeTree) && s.isBaseline {
		_ = t.saveSums() // the next baseline then reads the files again
	}
	return differences, complete, nil
}

// takeIn puts a finding in the tree, and returns how it differs from what was there.
// Everything is false if the scan was of named paths.
func (t *tree) takeIn(f *finding, everything bool) (d difference, differs bool) {
	n := f.node
	d = difference{Change: Change{Path: f.path, Before: t.versionOf(f.path, n), After: f.now, Ignored: f.ignored}, firstSight: f.firstSight}
	d.missable = d.isRewrite() && n.stamp.Inode == f.stamp.Inode && f.parent.mark.IsWatched()
	// This is all that is seen of the inside of an opaque folder.
	wasOpaque := everything && f.ignored && n.reach == opaque
	entriesChanged := wasOpaque && n.stamp.Modified != 0 && n.stamp.Modified != f.stamp.Modified

	n.setVersion(f.now, f.stamp)
	n.unsure = f.unsure
	if n.extra != noExtra {
		n.reach = f.reach
		n.mark = f.mark
	}
	if everything {
		n.ignored = f.ignored
	}
	if f.parent != nil {
		f.parent.put(n)
	}
	t.classify(f)

	changed := !d.Before.same(f.now)
	if t.snapshot != "" && (changed || d.Before.Unsaved != f.now.Unsaved) {
		t.since = append(t.since, File{f.path, f.now})
	}
	return d, changed || entriesChanged
}

// classify keeps the lists of paths that need special care up to date.
func (t *tree) classify(f *finding) {
	isFolder := f.now.Kind == Folder
	exists := f.now.Kind != Absent
	listIf(isFolder, t.folders, f.path, f.node)
	listIf(f.unsure, t.unsure, f.path, true)
	listIf(isFolder && f.reach != listed || exists && f.path.base() == ".git", t.unknown, f.path, true)
	listIf(f.now.isAtRisk(), t.atRisk, f.path, true)
	listIf(isFolder && f.now.Rebuildable && !f.parent.rebuildable, t.rebuildable, f.path, true)
	listIf(f.now.Kind == Regular && f.links > 1, t.linked, f.path, inode{f.stamp.Inode, f.links})
}

func listIf[V any](belongs bool, list map[Path]V, path Path, value V) {
	if belongs {
		list[path] = value
	} else {
		delete(list, path)
	}
}

// open opens a file to read. If it has just become a pipe, that does not block.
func (t *tree) open(path Path) (*os.File, error) {
	return t.root.OpenFile(string(path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}
