// Package walk visits a tree of files in parallel, honouring its ignore files.
//
// Each folder is opened from its parent's descriptor and no symbolic link is
// followed, so a walk can't be led out of the tree, even while the tree changes.
package walk

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// Options adjusts a walk. The zero value visits all that is not ignored.
type Options struct {
	// Start is the folder to begin in, as a clean path relative to the root with
	// no links in it. The ignore files above it apply, unless they ignore Start itself.
	Start string
	// VisitIgnored passes ignored entries to visit too, and enters such folders
	// unless visit skips them.
	VisitIgnored bool
	// Everything visits entries named .git too, and reads no ignore file.
	Everything bool
	// Unreadable, if set, is told of each folder that could not be listed. The
	// walk goes on without it. Calls may be concurrent.
	Unreadable func(path string, err error)
}

// An Entry is a file, folder or link that a walk has met.
type Entry struct {
	// Path is relative to the root, with forward slashes.
	Path string
	// Type has the type bits of the mode. It is zero for a regular file.
	Type fs.FileMode
	// Ignored is true if an ignore file covers the entry or a folder above it.
	Ignored bool

	parent *folder
}

// Name returns the last element of the path.
func (e Entry) Name() string { return path.Base(e.Path) }

// InIgnoredFolder reports whether the folder that holds the entry is ignored.
func (e Entry) InIgnoredFolder() bool { return e.parent.ignored }

// Lstat describes the entry itself, not the target of a link. It may be called only during the visit.
func (e Entry) Lstat() (posix.Stat, error) { return e.parent.fd.Lstat(e.Name()) }

// Open opens a regular file for reading. It may be called only during the visit.
func (e Entry) Open() (posix.File, error) { return e.parent.fd.Open(e.Name()) }

// Walk calls visit for everything below the start, except entries named .git.
// Calls are concurrent and in no order, but a folder comes before its contents.
// If visit returns [fs.SkipDir] the entry is not entered, [fs.SkipAll] ends the
// walk, and any other error ends it with that error.
func Walk(ctx context.Context, root string, opts Options, visit func(Entry) error) error {
	root = withSlash(realpath.Of(root))
	start, err := openStart(root, opts.Start)
	if err != nil {
		return err
	}
	if !opts.Everything {
		start.rules = rulesAbove(root, start.dir.Name())
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &walker{root: root, opts: opts, visit: visit, ctx: ctx, stop: stop}
	w.jobs.SetLimit(min(runtime.GOMAXPROCS(0), maxWorkers))
	if err := w.list(start); err != nil {
		return err
	}
	_ = w.jobs.Wait() // a failure is the cause of ctx
	if err := context.Cause(ctx); !errors.Is(err, fs.SkipAll) {
		return err
	}
	return nil
}

const (
	maxWorkers = 12 // more only contend in the kernel
	batchSize  = 32 // entries to a job, so that one large folder is shared out
)

// A folder is open for as long as jobs refer to it.
type folder struct {
	dir     *os.File // its Name is a real path that ends in a slash
	fd      posix.File
	rules   *ruleSet
	ignored bool
	jobs    atomic.Int32
}

// openStart opens the folder that a walk begins in, a name at a time from the root.
func openStart(root, start string) (*folder, error) {
	dir, err := os.Open(root)
	if err != nil {
		return nil, err
	}
	f := &folder{dir: dir, fd: posix.File(dir.Fd())}
	for name := range strings.SplitSeq(path.Clean(start), "/") {
		if name == "." {
			break
		}
		parent := f
		f, err = parent.enter(name)
		parent.dir.Close()
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

// enter opens a subfolder, which starts with the same ignore rules.
func (f *folder) enter(name string) (*folder, error) {
	if name == ".." {
		return nil, &fs.PathError{Op: "open", Path: f.dir.Name() + name, Err: fs.ErrInvalid}
	}
	fd, err := f.fd.OpenFolder(name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: f.dir.Name() + name, Err: err}
	}
	dir := os.NewFile(uintptr(fd), f.dir.Name()+name+"/")
	return &folder{dir: dir, fd: fd, rules: f.rules}, nil
}

func (f *folder) release() {
	if f.jobs.Add(-1) == 0 {
		f.dir.Close()
	}
}

type walker struct {
	root  string
	opts  Options
	visit func(Entry) error
	ctx   context.Context
	stop  context.CancelCauseFunc
	jobs  errgroup.Group
}

// share does a job that needs the folder to stay open: on another goroutine if there is room
// for one, and else before it returns.
func (w *walker) share(f *folder, job func()) {
	f.jobs.Add(1)
	run := func() error {
		defer f.release()
		job()
		return nil
	}
	if !w.jobs.TryGo(run) {
		_ = run()
	}
}

func (w *walker) descend(e Entry) {
	if w.ctx.Err() != nil {
		return
	}
	f, err := e.parent.enter(e.Name())
	if err == nil {
		f.ignored = e.Ignored
		err = w.list(f)
	}
	if err != nil && w.opts.Unreadable != nil {
		w.opts.Unreadable(e.Path, err)
	}
}

// list reads the entries and the ignore rules of a folder, and visits the entries.
func (w *walker) list(f *folder) error {
	f.jobs.Add(1)
	defer f.release()
	entries, err := f.dir.ReadDir(-1)
	if err != nil {
		return err
	}
	if !w.opts.Everything && !f.ignored && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return bearsOnRules(e.Name()) }) {
		f.rules = f.rules.enter(f.dir.Name())
	}
	for batch := range slices.Chunk(entries, batchSize) {
		w.share(f, func() { w.visitAll(f, batch) })
	}
	return nil
}

// visitAll visits some entries of a folder, and only then enters the subfolders. So a visitor
// that takes only so many entries does not spend them all before it has seen those near the top.
func (w *walker) visitAll(f *folder, entries []fs.DirEntry) {
	var subfolders []Entry
	for _, entry := range entries {
		if w.ctx.Err() != nil {
			return
		}
		name := f.dir.Name() + entry.Name()
		e := Entry{Path: name[len(w.root):], Type: entry.Type(), Ignored: f.ignored || f.rules.ignores(name, entry.IsDir()), parent: f}
		if entry.Name() == ".git" && !w.opts.Everything || e.Ignored && !w.opts.VisitIgnored {
			continue
		}
		if err := w.visit(e); err == nil && entry.IsDir() {
			subfolders = append(subfolders, e)
		} else if err != nil && !errors.Is(err, fs.SkipDir) {
			w.stop(err)
		}
	}
	for _, e := range subfolders {
		w.share(f, func() { w.descend(e) })
	}
}
