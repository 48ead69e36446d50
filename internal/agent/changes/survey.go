package changes

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"hash/fnv"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/astralis-go/astralis/internal/sys/walk"
	"github.com/astralis-go/astralis/internal/sys/watch"
)

// surveyLife is how long the surveys are taken to hold, for each file in them. It is
// many times what looking at a file costs, so that they take little of a run's time.
const surveyLife = 50 * time.Microsecond

// A survey is one look at all that is in a rebuildable folder, less what the tree watches there.
type survey struct {
	files int
	// These sums change with the name, size, mode or time of any file. The second
	// leaves out the caches that tools keep among packages.
	sum, sumOutsideCaches uint64
	// incomplete says that something could not be looked at. It counts as empty.
	incomplete bool
	// shared are the files that have a name elsewhere, which a write would change too.
	shared lockSet
	// linkedToTree are the names, in the folder, of files that the tree has saved under another.
	linkedToTree links
	// marks has one for each of its folders, unless it is small.
	marks []watch.Mark
}

// holds reports whether notifications show that nothing in the folder has changed.
func (s *survey) holds() bool {
	return len(s.marks) > 0 && !slices.ContainsFunc(s.marks, func(m watch.Mark) bool { return !m.Holds() })
}

// surveys notice what a tree does not: changes deep in rebuildable folders, and hard links there.
type surveys struct {
	tree *tree
	// id is the Call of the record of their changes. Promised says that another record names it.
	id       string
	promised bool

	latest  map[Path]*survey
	expires time.Time
	// changed has the folders that have changed since they were first seen, each with [Change.Lost].
	changed map[Path]bool
}

func newSurveys(t *tree) *surveys {
	return &surveys{tree: t, id: rand.Text()[:16], latest: map[Path]*survey{}, changed: map[Path]bool{}}
}

// restart leaves behind the changes so far, which have been recorded.
func (s *surveys) restart() {
	s.id = rand.Text()[:16]
	s.promised = false
	clear(s.changed)
}

// refresh surveys the folders that have no survey, and those that may have changed once theirs have expired.
func (s *surveys) refresh(ctx context.Context) error {
	s.tree.watcher.Poll()
	expired := time.Now().After(s.expires)
	saved := s.tree.savedLinks()
	files := 0
	for path := range s.tree.rebuildable {
		if last := s.latest[path]; last == nil || expired && !last.holds() {
			if err := s.take(ctx, path, saved); err != nil {
				return err
			}
		}
		files += s.latest[path].files
	}
	if expired {
		s.expires = time.Now().Add(time.Duration(files) * surveyLife)
	}
	return nil
}

// promise returns the id for [Record.Survey] if there are packages to watch, and else "".
// [Tracker.Finish] must then give a record with that id, even one with no changes.
func (s *surveys) promise() string {
	for path := range s.latest {
		if holdsPackages(path) {
			s.promised = true
			return s.id
		}
	}
	return ""
}

// take surveys a folder, and notes how it differs from the last time.
func (s *surveys) take(ctx context.Context, path Path, saved links) error {
	now := s.tree.survey(ctx, path, saved)
	if err := ctx.Err(); err != nil {
		return err
	}
	if last := s.latest[path]; last != nil && last.sum != now.sum {
		packagesChanged := holdsPackages(path) && last.sumOutsideCaches != now.sumOutsideCaches
		s.changed[path] = s.changed[path] || packagesChanged || 2*now.files <= last.files
	}
	s.latest[path] = now
	return nil
}

// suspend ends the surveys of those of the paths that have one, before a call that
// names a file inside. The tree watches that file from then on, so the sums would differ.
func (s *surveys) suspend(ctx context.Context, paths []Path) {
	for _, path := range paths {
		if s.latest[path] != nil {
			_ = s.take(ctx, path, nil) // the call does not start either, if ctx has ended
			delete(s.latest, path)
		}
	}
}

// changes takes a last look, and returns a change for each folder that has had one.
func (s *surveys) changes(ctx context.Context) (changes []Change, _ error) {
	for path := range s.tree.rebuildable {
		if s.latest[path] != nil {
			if err := s.take(ctx, path, nil); err != nil {
				return nil, err
			}
		}
		if lost, changed := s.changed[path]; changed {
			v := s.tree.version(path)
			changes = append(changes, Change{Path: path, Before: v, After: v, Ignored: true, Lost: lost})
		}
	}
	return changes, nil
}

// survey surveys a rebuildable folder. Saved are the tree's savedLinks, or nil if no
// command follows, and so links don't matter.
func (t *tree) survey(ctx context.Context, path Path, saved links) *survey {
	var linked links
	var watcher *watch.Watcher
	if saved != nil {
		linked = links{}
		if t.watcher != nil && !isSmall(t.absolute(path)) {
			watcher = t.watcher
		}
	}
	known := t.find(path)
	s := t.sumUp(ctx, path, known != nil && len(known.children) > 0, linked, watcher)
	s.shared = t.lockShared(path, linked.sharedWithout(saved))
	s.linkedToTree = links{}
	for file, names := range linked {
		if saved[file] != nil {
			s.linkedToTree[file] = names
		}
	}
	return s
}

// sumUp fills in the count and the sums of a survey. Unless linked is nil, it adds
// to that the files which have several names. Unless watcher is nil, it fills in the marks.
func (t *tree) sumUp(ctx context.Context, folder Path, skipWatched bool, linked links, watcher *watch.Watcher) *survey {
	var s survey
	var mu sync.Mutex
	mark := func(dir Path) {
		if watcher != nil {
			m := watcher.MarkIfRoom(t.absolute(dir))
			mu.Lock()
			defer mu.Unlock()
			s.marks = append(s.marks, m)
		}
	}
	mark(folder)
	var incomplete atomic.Bool
	opts := walk.Options{Start: string(folder), Everything: true, Unreadable: func(string, error) { incomplete.Store(true) }}
	err := walk.Walk(ctx, t.dir, opts, func(e walk.Entry) error {
		path := Path(e.Path)
		if skipWatched {
			if n := t.find(path); n != nil && n.reach != opaque {
				return fs.SkipDir
			}
		}
		if e.Type.IsDir() {
			mark(path)
			return nil
		}
		st, err := e.Lstat()
		if err != nil {
			incomplete.Store(true)
			return nil
		}
		hash := hashOfFile(path, describe(st))
		inCache := isInCache(path[len(folder):])
		mu.Lock()
		defer mu.Unlock()
		s.files++
		s.sum += hash
		if !inCache {
			s.sumOutsideCaches += hash
		}
		if st.Mode.IsRegular() && st.Links > 1 && linked != nil {
			file := inode{st.Inode, st.Links}
			linked[file] = append(linked[file], path)
		}
		return nil
	})
	s.incomplete = err != nil || incomplete.Load()
	return &s
}

// hashOfFile is the same in every process. It leaves out the file's change time,
// which moves when another project makes a link to the file.
func hashOfFile(path Path, v Version) uint64 {
	data := make([]byte, 0, 256)
	data = binary.AppendVarint(data, int64(v.Mode))
	data = binary.AppendVarint(data, v.Size)
	data = binary.AppendVarint(data, v.Modified)
	data = append(data, v.Kind...)
	hash := fnv.New64a()
	hash.Write(append(data, path...))
	return hash.Sum64()
}

// isInCache reports whether a file lies in a folder that running a program writes to.
func isInCache(file Path) bool {
	for name := range strings.SplitSeq(string(file.parent()), "/") {
		if slices.Contains(cachesAmongPackages, name) {
			return true
		}
	}
	return false
}
