package changes

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"hash/fnv"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/astralis-go/astralis/internal/sys/posix"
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
	// shared are the files that have a name elsewhere, which a write would change too.
	shared lockSet
	// linkedToTree are the names, in the folder, of files that the tree has saved under another.
	linkedToTree links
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

// refresh surveys the folders that have no survey, and the others too once theirs have expired.
func (s *surveys) refresh(ctx context.Context) error {
	expired := time.Now().After(s.expires)
	saved := s.tree.savedLinks()
	files := 0
	for path := range s.tree.rebuildable {
		if expired || s.latest[path] == nil {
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
	now, err := s.tree.survey(ctx, path, saved)
	if err != nil {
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

// A surveyor walks one folder, on every processor.
type surveyor struct {
	group errgroup.Group
	// incomplete says that something could not be looked at. It counts as empty.
	incomplete atomic.Bool

	mu sync.Mutex
	survey
	linked links
}

// survey surveys a folder. Saved are the tree's savedLinks, or nil if no command follows and so links don't matter.
func (t *tree) survey(ctx context.Context, path Path, saved links) (*survey, error) {
	s := new(surveyor)
	if saved != nil {
		s.linked = links{}
	}
	s.walk(ctx, t, path, t.find(path))
	result := s.survey
	result.shared = t.lockShared(path, s.linked.sharedWithout(saved))
	result.linkedToTree = links{}
	for file, names := range s.linked {
		if saved[file] != nil {
			result.linkedToTree[file] = names
		}
	}
	return &result, ctx.Err()
}

// fingerprint returns a text that changes with any file in a folder, watched or not.
// It reports false if the folder could not be looked through.
func (t *tree) fingerprint(ctx context.Context, path Path) (string, bool) {
	var s surveyor
	s.walk(ctx, t, path, nil)
	return strconv.FormatUint(s.sum, 16), !s.incomplete.Load() && ctx.Err() == nil
}

// walk surveys a folder, less what its node in the tree watches. Known may be nil.
func (s *surveyor) walk(ctx context.Context, t *tree, path Path, known *node) {
	dir, err := t.root.Open(string(path))
	if err != nil {
		s.incomplete.Store(true)
		return
	}
	s.group.SetLimit(runtime.GOMAXPROCS(0) - 1)
	s.folder(ctx, dir, path, known, false)
	_ = s.group.Wait() // no part returns an error
}

// folder surveys an open folder, and closes it. Known is its node, if the tree has one.
func (s *surveyor) folder(ctx context.Context, dir *os.File, path Path, known *node, inCache bool) {
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	if err != nil {
		s.incomplete.Store(true)
	}
	fd := posix.File(dir.Fd())
	for _, name := range names {
		var watched *node
		if known != nil {
			watched = known.children[name]
		}
		if ctx.Err() != nil || watched != nil && watched.reach != opaque {
			continue
		}
		child := path.join(name)
		st, err := fd.Lstat(name)
		if err == nil && !st.Mode.IsDir() {
			s.count(child, st, inCache)
			continue
		}
		sub, err := openFolder(fd, name, st.Mode)
		if err != nil {
			s.incomplete.Store(true)
			continue
		}
		descend := func() error {
			s.folder(ctx, sub, child, watched, inCache || slices.Contains(cachesAmongPackages, name))
			return nil
		}
		if !s.group.TryGo(descend) {
			_ = descend()
		}
	}
}

// count adds a file to the sums, which are the same in any order and in any process.
// They leave out its change time, which moves when another project links to the file.
func (s *surveyor) count(path Path, st posix.Stat, inCache bool) {
	v := describe(st)
	data := make([]byte, 0, 256)
	data = binary.AppendVarint(data, int64(st.Mode))
	data = binary.AppendVarint(data, v.Size)
	data = binary.AppendVarint(data, v.Modified)
	hash := fnv.New64a()
	hash.Write(append(data, path...))

	s.mu.Lock()
	defer s.mu.Unlock()
	s.files++
	s.sum += hash.Sum64()
	if !inCache {
		s.sumOutsideCaches += hash.Sum64()
	}
	if v.Kind == Regular && st.Links > 1 && s.linked != nil {
		s.linked.add(inode{st.Inode, st.Links}, path)
	}
}
