package secrets

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/walk"
	"github.com/astralis-go/astralis/internal/sys/watch"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/internal/text/search"
	"github.com/astralis-go/astralis/tool"
)

const (
	maxEntries = 1_000_000
	// maxIgnoredEntries bounds the time spent deep in ignored folders, which can be vast.
	maxIgnoredEntries = 100_000
	// packageFolders names the folders that hold other people's packages, or what a build made.
	packageFolders = "node_modules site-packages vendor target .cache .gradle .tox __pycache__"

	// A refresh takes a system call for each folder. Where one is optional, each folder
	// uses up costPerFolder of an allowance that grows with time, to at most maxAllowance.
	costPerFolder = 50 * time.Microsecond
	maxAllowance  = 250 * time.Millisecond
	// A look at a folder costs about as much as a test of that many marks.
	marksPerLook = 100
	// fewFolders is how many are quicker to look at than to watch.
	fewFolders = 500
)

// A tree finds the files that hold secrets, and reads them again when they change.
// A new file changes its folder's time, so only such folders are listed again.
type tree struct {
	ctx     context.Context // ends its walks
	roots   []string        // the workspace first
	found   func([]redact.Secret)
	watcher *watch.Watcher

	refreshing sync.Mutex
	due        time.Time // when an optional refresh may next be made

	mu      sync.Mutex
	folders map[string]folder // by absolute path
	files   map[string]file   // likewise
}

type folder struct {
	stamp
	mark       watch.Mark
	root, path string // as a walk knows it
	ignored    bool
	isPackages bool // its subfolders are left out
}

type file struct {
	stamp
	parse parser
}

// A parser returns the secrets in one kind of file.
type parser func(name string, data []byte) []redact.Secret

// search goes through the roots for the first time.
func (t *tree) search() {
	for _, root := range t.roots {
		if git := walk.GitDir(walk.TopOfRepository(root)); git != "" {
			t.follow(filepath.Join(git, "config"), inGitConfig)
		}
		top := folder{root: root, path: "."}
		t.noteFolder(top)
		t.list(top)
	}
}

// follow reads a file now, unless it is as it was, and at each refresh that finds it changed.
func (t *tree) follow(name string, parse parser) {
	now := stampOf(name)
	t.mu.Lock()
	was := t.files[name]
	t.mu.Unlock()
	if was.stillHolds(now) {
		return
	}
	t.found(parse(name, readFile(name)))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.files[name] = file{now, parse}
}

// refreshIfDue is refresh, except that it takes only a small share of the time when
// it is called again and again in a large tree.
func (t *tree) refreshIfDue() {
	t.refreshing.Lock()
	defer t.refreshing.Unlock()
	now := time.Now()
	if now.Before(t.due) {
		return
	}
	if earliest := now.Add(-maxAllowance); t.due.Before(earliest) {
		t.due = earliest
	}
	t.due = t.due.Add(time.Duration(t.catchUp()) * costPerFolder)
}

func (t *tree) refresh() {
	t.refreshing.Lock()
	defer t.refreshing.Unlock()
	t.catchUp()
}

// catchUp reads the files and lists the folders that have changed. It returns what that cost, in looks.
func (t *tree) catchUp() int {
	t.watcher.Poll()
	t.mu.Lock()
	files := maps.Clone(t.files)
	cost := len(files) + len(t.folders)/marksPerLook
	t.mu.Unlock()
	for name, was := range files {
		t.follow(name, was.parse)
	}
	due := t.foldersWhere(func(_ string, f folder) bool { return !f.mark.Holds() })
	replaced := t.lookAt(due)
	if len(replaced) == 0 {
		return cost + len(due)
	}
	// The marks of the folders beneath those have gone with them.
	beneath := t.foldersWhere(func(name string, _ folder) bool { return isBeneath(name, replaced) })
	t.lookAt(beneath)
	return cost + len(due) + len(beneath)
}

func (t *tree) foldersWhere(test func(name string, f folder) bool) (names []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for name, f := range t.folders {
		if test(name, f) {
			names = append(names, name)
		}
	}
	return names
}

func isBeneath(name string, folders map[string]bool) bool {
	for end := range len(name) {
		if name[end] == '/' && folders[name[:end]] {
			return true
		}
	}
	return false
}

// lookAt lists those of the folders that have changed, and returns the ones that are gone or replaced.
func (t *tree) lookAt(names []string) (replaced map[string]bool) {
	replaced = map[string]bool{}
	for _, name := range names {
		was := t.folder(name)
		now := t.noteFolder(was)
		if now.Inode != was.Inode {
			replaced[name] = true
		}
		if !was.stillHolds(now) {
			t.list(was)
		}
	}
	return replaced
}

// list follows the files that hold secrets in a folder that has just been noted, and does the
// same in each subfolder that is new.
func (t *tree) list(top folder) {
	var entries, ignoredEntries atomic.Int64
	err := walk.Walk(t.ctx, top.root, walk.Options{Start: top.path, VisitIgnored: true}, func(e walk.Entry) error {
		if entries.Add(1) > maxEntries {
			return fs.SkipAll
		}
		ignored := e.Ignored || top.ignored
		overLimit := ignored && ignoredEntries.Add(1) > maxIgnoredEntries
		if !e.Type.IsDir() {
			if tool.IsSecret(e.Path) {
				t.follow(filepath.Join(top.root, e.Path), inFile)
			}
			return nil
		}
		name := filepath.Join(top.root, e.Path)
		parent := t.folder(filepath.Dir(name))
		known := t.folder(name).path != ""
		if known || parent.isPackages || parent.ignored && overLimit {
			return fs.SkipDir
		}
		t.noteFolder(folder{root: top.root, path: e.Path, ignored: ignored, isPackages: ignored && oneOf(e.Name(), packageFolders)})
		return nil
	})
	// What can't be listed can't be searched by a tool either. If it comes back, its parent changes.
	if err != nil && top.path != "." {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.folders, filepath.Join(top.root, top.path))
	}
}

// noteFolder notes how a folder stands, which must be done before it is listed.
func (t *tree) noteFolder(f folder) stamp {
	name := filepath.Join(f.root, f.path)
	if strings.HasSuffix(name, f.path) {
		f.path = name[len(name)-len(f.path):] // the two share their memory
	}
	if t.isLarge() {
		f.mark = t.watcher.Mark(name)
	}
	f.stamp = stampOf(name)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.folders[name] = f
	return f.stamp
}

func (t *tree) isLarge() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.folders) > fewFolders
}

// folder returns the zero folder for one that has not been noted.
func (t *tree) folder(name string) folder {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.folders[name]
}

// visit walks each root, leaving out what an earlier one covers.
// Calls are concurrent, and [fs.SkipAll] ends only the walk of one root.
func (t *tree) visit(opts walk.Options, visit func(walk.Entry) error) {
	for i, root := range t.roots {
		var entries atomic.Int64
		_ = walk.Walk(t.ctx, root, opts, func(e walk.Entry) error { // as in list
			switch {
			case entries.Add(1) > maxEntries:
				return fs.SkipAll
			case e.Type.IsDir() && slices.Contains(t.roots[:i], filepath.Join(root, e.Path)):
				return fs.SkipDir
			}
			return visit(e)
		})
	}
}

const maxFileSize = 1 << 20

// A stamp tells whether a file or a folder has changed.
type stamp struct {
	posix.Stamp      // zero if nothing is there
	sure        bool // any later change makes it differ
}

func stampOf(name string) stamp {
	now := time.Now()
	stat, _ := posix.StatOf(name)
	return stamp{stat.Stamp, !stat.IsRecent(now)}
}

// stillHolds reports whether nothing can have changed between s and now.
func (s stamp) stillHolds(now stamp) bool { return s.sure && s == now }

func isRegular(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// readFile returns the start of a file, or nothing.
func readFile(name string) []byte {
	// Some secret managers put a pipe there, and reading that would prompt the user.
	if !isRegular(name) {
		return nil
	}
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil // nor can a tool read it
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxFileSize))
	return data
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// textOf returns the start of a file that a walk has met, or "" if it is not text.
func textOf(e walk.Entry) string {
	const probe = 8 << 10
	if !e.Type.IsRegular() {
		return ""
	}
	file, err := e.Open()
	if err != nil {
		return "" // as above
	}
	defer file.Close()
	data := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(data)
	data.Reset()
	n, _ := data.ReadFrom(io.LimitReader(file, probe))
	if search.IsBinary(data.Bytes()) {
		return ""
	}
	if n == probe {
		_, _ = data.ReadFrom(io.LimitReader(file, maxFileSize-probe)) // what came is still worth a look
	}
	return data.String()
}
