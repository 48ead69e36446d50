package changes

import (
	"cmp"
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

	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/walk"
	"github.com/astralis-go/astralis/internal/sys/watch"
)

const maxEntries = 500_000

var errTooMany = fmt.Errorf("it has more than %d files to watch", maxEntries)

// A finding is a path that may have changed.
type finding struct {
	path         Path
	parent, node *node
	now          Version // without its content, until that is captured
	stamp        posix.Stamp
	links        int
	reach        reach
	mark         watch.Mark
	unsure       bool // the next scan must look again, even if the stamp is the same
	ignored      bool
	firstSight   bool      // it is new to the tree, but may have been there all along
	kept         selection // the data inside a rebuildable folder, to watch from now on

	// Capture sets these.
	tracked bool // git's index has it
	noRoom  bool // there was no room for its copy
}

// unchanged reports whether the path is surely as the tree has it.
func (f *finding) unchanged() bool {
	return !f.unsure && !f.node.unsure && f.stamp == f.node.stamp && f.reach == f.node.reach && f.mark == f.node.mark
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

// A scanner compares a tree with the disk. It changes neither, except that it opens closed
// folders, and adds the clean files of a baseline. It stats what the tree holds, and lists
// only the folders whose stamps have moved.
type scanner struct {
	*tree
	closed  *closedFolders
	started time.Time
	// due has the folders to enter even if their stamps are as they were. If it is nil, that is all.
	due folderSet
	// isBaseline says that nobody needs to be told of a file that is seen for the first time.
	isBaseline bool
	known      knownSums

	group   errgroup.Group
	entries atomic.Int64
	ignored atomic.Int64 // entries of the ignored folders that this scan has taken on
	reading atomic.Int64 // what the lack of known sums has cost, in files
	partial atomic.Bool  // a folder was left out, since it was not due

	mu    sync.Mutex
	found []*finding
	// knownOpaque returns the opaque folders by their identities, to know one that is moved.
	knownOpaque func() map[posix.Stamp]opacity
}

// scan finds the paths in a scope that may differ from the tree.
func (t *tree) scan(ctx context.Context, scope scope, closed *closedFolders) (*scanner, error) {
	s := &scanner{tree: t, closed: closed, started: time.Now()}
	s.isBaseline = scope.paths == nil && scope.onlyChanges && t.top.reach != listed
	if s.isBaseline {
		s.known = t.loadSums()
	}
	st, err := posix.StatOf(t.dir)
	if err != nil {
		return nil, err
	}
	top := finding{node: t.top, reach: t.top.reach}
	s.observe(&top, st)
	if scope.paths == nil {
		t.watcher.Poll()
		s.renewMark(&top)
		if scope.notified {
			s.due = t.dueFolders()
		}
	}
	dir, err := t.root.Open(".")
	if err != nil && closed.open("", top.now.Mode) {
		dir, err = t.root.Open(".")
	}
	if err != nil {
		return nil, err
	}
	s.knownOpaque = sync.OnceValue(t.opaqueFolders)
	s.group.SetLimit(runtime.GOMAXPROCS(0) - 1)
	err = s.folder(ctx, dir, top, selectPaths(scope.paths), walk.RulesOf(t.dir))
	groupErr := s.group.Wait()
	return s, cmp.Or(err, groupErr)
}

// renewMark gives a folder a new mark, unless it is unchanged and its own still holds.
func (s *scanner) renewMark(f *finding) {
	f.mark = f.node.mark
	if !f.mark.Holds() || !f.unchanged() {
		f.mark = s.mark(f.path)
	}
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
	complete := f.reach == fresh || f.reach == listed // so an entry that the tree lacks is new
	names, err := s.namesIn(dir, &f, only)
	if err != nil {
		return err
	}
	if s.entries.Add(int64(len(names))) > maxEntries {
		return errTooMany
	}
	if !f.unchanged() {
		s.report(f)
	}
	fd := posix.File(dir.Fd())
	var clean []*node
	for _, name := range names {
		n := f.node.child(name)
		st, err := fd.Lstat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist) && n != nil:
			s.gone(f.path.join(name), f.node, n)
			continue
		case err != nil: // what can't be looked at is taken to be as it was
			continue
		case only == nil && n != nil && s.canPassOver(&f, n, st):
			continue
		case n == nil && s.isSkipped(f.path, name):
			continue
		}
		firstSight := n == nil && !complete
		if firstSight && s.isBaseline && f.reach == listed {
			if n := s.cleanFile(fd, f.path, name, st); n != nil {
				clean = append(clean, n)
				continue
			}
		}
		child := finding{path: f.path.join(name), parent: f.node, node: n, kept: f.kept[name], firstSight: firstSight}
		if n == nil {
			child.node = newNode(name)
		}
		s.observe(&child, st)
		if err := s.entry(ctx, fd, child, &f, only[name], rules); err != nil {
			return err
		}
	}
	f.node.adopt(clean)
	return nil
}

// namesIn returns the names to look at in a folder, which it lists if it must.
func (s *scanner) namesIn(dir *os.File, f *finding, only selection) (names []string, err error) {
	switch {
	case only != nil:
		f.unsure = true // it has not been listed
		return slices.Collect(maps.Keys(only)), nil
	case f.reach == opaque:
		names = slices.Collect(maps.Keys(f.kept))
	case f.reach != listed || !f.unchanged():
		if names, err = dir.Readdirnames(-1); err != nil {
			return nil, err
		}
		f.reach = listed
	}
	names = slices.DeleteFunc(names, func(name string) bool { return f.node.child(name) != nil })
	names = slices.Grow(names, len(f.node.children))
	for _, child := range f.node.children {
		names = append(names, child.name)
	}
	return names, nil
}

// canPassOver reports whether an entry is as the tree has it, with nothing due beneath it.
func (s *scanner) canPassOver(parent *finding, n *node, st posix.Stat) bool {
	switch {
	case n.unsure || n.stamp != st.Stamp || st.IsRecent(s.started):
		return false
	case !st.Mode.IsDir():
		return true
	case s.due == nil || s.due[parent.path.join(n.name)]:
		return false
	}
	s.partial.Store(true)
	return true
}

func (s *scanner) isSkipped(dir Path, name string) bool {
	return slices.ContainsFunc(s.skip, func(skip Path) bool { return skip.base() == name && skip.parent() == dir })
}

// observe fills in a finding from what is on the disk.
func (s *scanner) observe(f *finding, st posix.Stat) {
	f.now = describe(st)
	f.stamp = st.Stamp
	f.links = st.Links
	f.unsure = st.IsRecent(s.started)
}

// entry scans what has been observed in the folder parent, which is open as fd.
func (s *scanner) entry(ctx context.Context, fd posix.File, f finding, parent *finding, only selection, rules *walk.Rules) error {
	name := f.node.name
	if f.now.Kind != Folder {
		for _, child := range f.node.children {
			s.gone(f.path.join(child.name), f.node, child)
		}
		f.ignored = only == nil && s.isIgnored(&f, parent, rules)
		s.report(f)
		return nil
	}

	s.decideReach(&f, parent, only == nil, rules)
	if only == nil {
		s.renewMark(&f)
	}
	if f.reach == opaque && only == nil && len(f.node.children) == 0 && len(f.kept) == 0 {
		if !f.unchanged() {
			s.report(f)
		}
		return nil
	}
	sub, err := openFolder(fd, name, f.now.Mode)
	// A folder that was closed before we came is left so, unless a path in it is named.
	if err != nil && (f.reach != unlisted || len(only) > 0) && s.closed.open(f.path, f.now.Mode) {
		sub, err = openFolder(fd, name, f.now.Mode)
	}
	if err != nil {
		f.unsure = true
		if f.reach < listed {
			f.now.Unsaved = "it could not be listed: " + err.Error()
		}
		s.report(f)
		return nil
	}
	return s.descend(ctx, sub, f, only, rules.Enter(name))
}

func (s *scanner) isIgnored(f, parent *finding, rules *walk.Rules) bool {
	return !s.index.has(f.path) && (parent.reach == opaque || rules.Ignores(f.path.base(), f.now.Kind == Folder))
}

// decideReach fills in how much of a folder is watched. Only a scan of everything
// can make a folder opaque, and only one that has not been listed.
func (s *scanner) decideReach(f, parent *finding, everything bool, rules *walk.Rules) {
	f.reach = f.node.reach
	if f.node.kind() != Folder && !f.firstSight {
		f.reach = fresh
	}
	why := f.node.opacity()
	f.ignored = everything && f.node.ignored
	if everything && f.reach < listed {
		f.ignored = s.isIgnored(f, parent, rules)
		why = s.opacityOf(f, parent)
		if why.reason != "" {
			f.reach = opaque
		}
		if why.rebuildable && parent.reach != opaque {
			f.kept = selectPaths(dataIn(s.absolute(f.path)))
		}
	}
	if f.reach == opaque {
		f.now.Unsaved = why.reason
		f.now.Rebuildable = why.rebuildable
		f.ignored = f.path.base() != ".git"
	}
}

// openFolder opens a folder in the folder fd, unless its entries are out of reach.
func openFolder(fd posix.File, name string, mode fs.FileMode) (*os.File, error) {
	if mode&0o111 != 0o111 {
		if err := fd.CheckEnter(name); err != nil {
			return nil, err
		}
	}
	sub, err := fd.OpenFolder(name)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(sub), name), nil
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

// gone reports a path that is missing, with all that the tree has beneath it.
func (s *scanner) gone(path Path, parent, n *node) {
	s.report(finding{path: path, parent: parent, node: n, ignored: n.ignored})
	for _, child := range n.children {
		s.gone(path.join(child.name), n, child)
	}
}

// describe returns a version without its contents.
func describe(st posix.Stat) Version {
	v := Version{Mode: st.Mode &^ fs.ModeType, Touched: st.Changed}
	switch st.Mode.Type() {
	case 0:
		v.Kind = Regular
		v.Size = st.Size
		v.Modified = st.Modified
	case fs.ModeDir:
		v.Kind = Folder
	case fs.ModeSymlink:
		v.Kind = Symlink
		v.Mode = 0
	default:
		v.Kind = Special
		v.Unsaved = "it is a socket, pipe or device"
	}
	return v
}
