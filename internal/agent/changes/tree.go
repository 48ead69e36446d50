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
)

// A tree is what is known of a workspace. It is not safe for concurrent use.
type tree struct {
	dir   string // absolute, without symlinks
	root  *os.Root
	git   repository
	store *store
	skip  []Path
	index index // nil until the first scan of everything
	top   *node
	// atRisk has the paths that have no copy and can't be rebuilt.
	atRisk map[Path]bool
	// rebuildable has the outermost folders that tools can make again.
	rebuildable map[Path]bool
	// linked has the files that have more than one name.
	linked map[Path]inode
	// oldestObject is an object older than all of the tree's copies. The store drops the
	// oldest first, so while it is there, they are.
	oldestObject string
	// speculative makes an update fail rather than copy much that may never be needed.
	speculative bool

	snapshot string // the last one stored
	since    []File // what has changed since then
}

// A node is one path of a tree, as the last scan found it.
type node struct {
	Version
	stamp    posix.Stamp
	unsure   bool // see [finding]
	reach    reach
	ignored  bool
	children map[string]*node
}

// reach says how much of a folder is known. It is decided once, so that a change
// of ignore rules can't make old files look new.
type reach uint8

const (
	unlisted reach = iota // older than we are, and known only in part
	fresh                 // newer than we are, and not listed yet
	listed
	opaque // only what a call has named, and the data that was found in it, is watched
)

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
	t := &tree{dir: dir, git: repositoryOf(opts), store: newStore(opts), skip: []Path{".astralis"}}
	t.top = &node{Version: describe(st)}
	closed := t.closedFolders()
	defer closed.close()
	t.root, err = os.OpenRoot(dir)
	if err != nil && closed.open("", t.top.Mode) {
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

// forget empties the tree, so that the next scan saves everything afresh.
func (t *tree) forget() {
	t.top = &node{Version: t.top.Version}
	t.atRisk = map[Path]bool{}
	t.rebuildable = map[Path]bool{}
	t.linked = map[Path]inode{}
	t.oldestObject = ""
	t.snapshot = ""
	t.since = []File{{"", t.top.Version}}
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
	if parent := t.find(path.parent()); parent != nil {
		return parent.children[path.base()]
	}
	return nil
}

func (t *tree) version(path Path) Version {
	if n := t.find(path); n != nil {
		return n.Version
	}
	return Version{}
}

// set puts a node in a folder, or removes it if nothing is there any more.
func (n *node) set(name string, child *node) {
	if child.Kind == Absent {
		delete(n.children, name)
		return
	}
	if n.children == nil {
		n.children = map[string]*node{}
	}
	n.children[name] = child
}

// A difference is a change that a scan found.
type difference struct {
	Change
	firstSight bool // it is new to us, but may have been there all along
}

// update brings the tree up to date, for the given paths or, given none, for
// everything. If it fails, the tree is as it was.
func (t *tree) update(ctx context.Context, paths []Path) ([]difference, error) {
	if paths == nil && t.index == nil {
		ix := t.git.readIndex(ctx)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		t.index = ix
	}
	closed := t.closedFolders()
	defer closed.close()
	found, err := t.scan(ctx, paths, closed)
	if err != nil {
		return nil, err
	}
	if err := t.capture(ctx, found, paths != nil); err != nil {
		return nil, err
	}
	slices.SortFunc(found, func(a, b *finding) int { return cmp.Compare(a.path, b.path) })
	differences := make([]difference, 0, len(found))
	t.since = slices.Grow(t.since, len(found))
	for _, f := range found {
		before := f.node.Version
		// This is all that is seen of the inside of an opaque folder.
		wasOpaque := paths == nil && f.ignored && f.node.reach == opaque
		entriesChanged := wasOpaque && f.node.stamp.Modified != 0 && f.node.stamp.Modified != f.stamp.Modified
		f.node.Version = f.now
		f.node.stamp = f.stamp
		f.node.unsure = f.unsure
		f.node.reach = f.reach
		if f.parent != nil {
			f.parent.set(f.path.base(), f.node)
		}
		if paths == nil {
			f.node.ignored = f.ignored
		}
		t.classify(f)
		if !before.same(f.now) || entriesChanged {
			differences = append(differences, difference{Change{Path: f.path, Before: before, After: f.now, Ignored: f.ignored}, f.firstSight})
		}
		if !before.same(f.now) || before.Unsaved != f.now.Unsaved {
			t.since = append(t.since, File{f.path, f.now})
		}
	}
	return differences, nil
}

// classify keeps the lists of paths that need special care up to date.
func (t *tree) classify(f *finding) {
	delete(t.atRisk, f.path)
	delete(t.rebuildable, f.path)
	delete(t.linked, f.path)
	if f.now.isAtRisk() {
		t.atRisk[f.path] = true
	}
	if f.now.Kind == Folder && f.now.Rebuildable && !f.parent.Rebuildable {
		t.rebuildable[f.path] = true
	}
	if f.now.Kind == Regular && f.links > 1 {
		t.linked[f.path] = inode{f.stamp.Inode, f.links}
	}
}

// open opens a file to read. If it has just become a pipe, that does not block.
func (t *tree) open(path Path) (*os.File, error) {
	return t.root.OpenFile(string(path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// A snapshot is a stored tree, as the changes from an earlier one.
type snapshot struct {
	Parent string `json:"parent,omitzero"`
	Files  []File `json:"files"`
}

// save stores the tree, at no cost if it has not changed, and returns its hash.
func (t *tree) save(ctx context.Context) (string, error) {
	// Parts keep the memory for encoding small.
	for len(t.since) > 0 || t.snapshot == "" {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		part, _ := firstN(t.since, 2000)
		hash, err := t.store.putJSON(snapshot{t.snapshot, part})
		if err != nil {
			return "", err
		}
		t.snapshot = hash
		t.since = t.since[len(part):]
	}
	t.since = nil
	return t.snapshot, nil
}

// load replaces what the tree knows with a stored snapshot.
func (t *tree) load(hash string) error {
	if hash == "" { // the parent of the first
		t.top = &node{Version: t.top.Version, reach: listed}
		return nil
	}
	var s snapshot
	if err := t.store.getJSON(hash, &s); err != nil {
		return err
	}
	if err := t.load(s.Parent); err != nil {
		return err
	}
	for _, f := range s.Files {
		n := &node{Version: f.Version}
		if n.Kind == Folder {
			n.reach = listed
			if n.Unsaved != "" {
				n.reach = opaque
			}
			if old := t.find(f.Path); old != nil {
				n.children = old.children
			}
		}
		if f.Path == "" {
			t.top.Version = f.Version
		} else if parent := t.find(f.Path.parent()); parent != nil {
			parent.set(f.Path.base(), n)
		}
	}
	return nil
}
