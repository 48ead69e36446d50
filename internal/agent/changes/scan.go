package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/astralis-go/astralis/internal/sys/walk"
)

const maxEntries = 500_000

var errTooMany = fmt.Errorf("it has more than %d files to watch", maxEntries)

// A stamp changes whenever its file does.
type stamp struct {
	inode              uint64
	size, mtime, ctime int64
	// sure is false if the file changed so shortly before it was stamped that
	// another change could fall in the same tick of the file system's clock.
	sure bool
}

// A finding is a path that may have changed.
type finding struct {
	path         Path
	parent, node *node
	now          Version // without its content, until that is captured
	stamp        stamp
	inode        inode
	reach        reach
	ignored      bool
	tracked      bool // set by capture
	firstSight   bool
	kept         selection // the data inside a rebuildable folder, to watch from now on
}

// A selection is some paths, as a tree of their names. Nil selects everything.
type selection map[string]selection

func selectPaths(paths []Path) selection {
	if paths == nil {
		return nil
	}
	top := selection{}
	for _, path := range paths {
		s := top
		for _, name := range path.names() {
			if s[name] == nil {
				s[name] = selection{}
			}
			s = s[name]
		}
	}
	return top
}

// A scanner compares a tree with the disk. It changes neither, except that it opens
// closed folders. It stats what the tree holds, and lists only the folders whose
// stamps have moved.
type scanner struct {
	*tree
	closed  *closedFolders
	started time.Time
	group   errgroup.Group
	entries atomic.Int64
	ignored atomic.Int64 // entries of the ignored folders that this scan has taken on

	mu    sync.Mutex
	found []*finding
	// hidden returns the opaque folders, to know one that is moved.
	hidden func() map[stamp]opacity
}

func (t *tree) scan(ctx context.Context, paths []Path, closed *closedFolders) ([]*finding, error) {
	s := &scanner{tree: t, closed: closed, started: time.Now()}
	var st unix.Stat_t
	if err := unix.Stat(t.dir, &st); err != nil {
		return nil, err
	}
	top := finding{node: t.top, now: describe(&st), stamp: s.stampOf(&st), reach: t.top.reach}
	dir, err := t.root.Open(".")
	if err != nil && closed.open("", top.now.Mode) {
		dir, err = t.root.Open(".")
	}
	if err != nil {
		return nil, err
	}
	s.hidden = sync.OnceValue(func() map[stamp]opacity { return t.top.opaqueFolders(map[stamp]opacity{}) })
	s.group.SetLimit(runtime.GOMAXPROCS(0) - 1)
	err = s.folder(ctx, dir, top, selectPaths(paths), walk.RulesOf(t.dir))
	if other := s.group.Wait(); err == nil {
		err = other
	}
	return s.found, err
}

func (s *scanner) report(f finding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found = append(s.found, &f)
}

// folder scans an open folder, and closes it.
func (s *scanner) folder(ctx context.Context, dir *os.File, f finding, only selection, rules *walk.Rules) error {
	defer dir.Close()
	if err := ctx.Err(); err != nil {
		return err
	}
	known, complete := f.node.children, f.reach == fresh || f.reach == listed
	var names []string
	switch {
	case only != nil:
		for name := range only {
			names = append(names, name)
		}
		known, f.stamp.sure = nil, false // it has not been listed
	case f.reach == opaque:
		names = slices.Collect(maps.Keys(f.kept))
	case f.reach != listed || !f.unchanged():
		var err error
		if names, err = dir.Readdirnames(-1); err != nil {
			return err
		}
		f.reach = listed
	}
	names = slices.DeleteFunc(names, func(name string) bool { return known[name] != nil })
	names = slices.Grow(names, len(known))
	for name := range known {
		names = append(names, name)
	}
	if s.entries.Add(int64(len(names))) > maxEntries {
		return errTooMany
	}
	if !f.unchanged() {
		s.report(f)
	}
	fd := int(dir.Fd())
	for _, name := range names {
		child := finding{path: f.path.join(name), parent: f.node, node: f.node.children[name], kept: f.kept[name]}
		child.firstSight = child.node == nil && !complete
		if slices.Contains(s.skip, child.path) {
			continue
		}
		if err := s.entry(ctx, fd, child, &f, only[name], rules); err != nil {
			return err
		}
	}
	return nil
}

func (f *finding) unchanged() bool {
	return f.stamp.sure && f.stamp == f.node.stamp && f.reach == f.node.reach
}

// entry scans one name in the folder parent, which is open as fd.
func (s *scanner) entry(ctx context.Context, fd int, f finding, parent *finding, only selection, rules *walk.Rules) error {
	name := f.path.base()
	var st unix.Stat_t
	if err := unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		if errors.Is(err, unix.ENOENT) && f.node != nil {
			s.gone(f.path, f.parent, f.node)
		}
		return nil // what can't be looked at is taken to be as it was
	}
	if f.node == nil {
		f.node = &node{}
	}
	f.now, f.stamp = describe(&st), s.stampOf(&st)
	f.inode = inodeOf(&st)
	ignored := func() bool {
		return only == nil && !s.index.has(f.path) && (parent.reach == opaque || rules.Ignores(name, f.now.Kind == Folder))
	}
	if f.now.Kind != Folder {
		if only != nil || !f.unchanged() {
			for name, child := range f.node.children {
				s.gone(f.path.join(name), f.node, child)
			}
			f.ignored = ignored()
			s.report(f)
		}
		return nil
	}

	if f.reach = f.node.reach; f.node.Kind != Folder && !f.firstSight {
		f.reach = fresh
	}
	why := f.node.opacity()
	f.ignored = only == nil && f.node.ignored
	if only == nil && f.reach < listed {
		f.ignored = ignored()
		if why = s.opacityOf(&f, parent); why.reason != "" {
			f.reach = opaque
		}
		if why.rebuildable && parent.reach != opaque {
			f.kept = selectPaths(dataIn(s.absolute(f.path)))
		}
	}
	if f.reach == opaque {
		f.now.Unsaved, f.now.Rebuildable = why.reason, why.rebuildable
		f.ignored = name != ".git"
		if only == nil && len(f.node.children) == 0 && len(f.kept) == 0 {
			if !f.unchanged() {
				s.report(f)
			}
			return nil
		}
	}
	sub, err := openFolder(fd, name, f.now.Mode)
	// A folder that was closed before we came is left so, unless a path in it is named.
	if err != nil && (f.reach != unlisted || len(only) > 0) && s.closed.open(f.path, f.now.Mode) {
		sub, err = openFolder(fd, name, f.now.Mode)
	}
	if err != nil {
		f.stamp.sure = false
		if f.reach < listed {
			f.now.Unsaved = "it could not be listed: " + err.Error()
		}
		s.report(f)
		return nil
	}
	return s.descend(ctx, os.NewFile(uintptr(sub), name), f, only, rules.Enter(name))
}

// openFolder opens a folder in the folder fd, unless its entries are out of reach.
func openFolder(fd int, name string, mode fs.FileMode) (int, error) {
	if mode&0o111 != 0o111 {
		if err := unix.Faccessat(fd, name, unix.X_OK, 0); err != nil {
			return -1, err
		}
	}
	return unix.Openat(fd, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
}

// descend scans a folder on an idle processor, if there is one.
func (s *scanner) descend(ctx context.Context, dir *os.File, f finding, only selection, rules *walk.Rules) error {
	scan := func() error { return s.folder(ctx, dir, f, only, rules) }
	// Waking a thread costs more than a small workspace does.
	if s.entries.Load() > 1000 && s.group.TryGo(scan) {
		return nil
	}
	return scan()
}

func (s *scanner) gone(path Path, parent, n *node) {
	s.report(finding{path: path, parent: parent, node: n, ignored: n.ignored})
	for name, child := range n.children {
		s.gone(path.join(name), n, child)
	}
}

func (s *scanner) stampOf(st *unix.Stat_t) stamp {
	tick := walk.TickOf(st.Ctim)
	ctime := st.Ctim.Nano()
	return stamp{st.Ino, st.Size, st.Mtim.Nano(), ctime, ctime < s.started.Add(-tick).UnixNano()}
}

// identity is the part of a stamp that survives a rename.
func (s stamp) identity() stamp { return stamp{inode: s.inode, mtime: s.mtime} }

func describe(st *unix.Stat_t) Version {
	v := Version{Mode: fs.FileMode(st.Mode).Perm(), Touched: st.Ctim.Nano()}
	for i, bit := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if st.Mode&(unix.S_ISVTX<<i) != 0 {
			v.Mode |= bit
		}
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		v.Kind, v.Size, v.Modified = Regular, st.Size, st.Mtim.Nano()
	case unix.S_IFDIR:
		v.Kind = Folder
	case unix.S_IFLNK:
		v.Kind, v.Mode = Symlink, 0
	default:
		v.Kind, v.Unsaved = Special, "it is a socket, pipe or device"
	}
	return v
}
