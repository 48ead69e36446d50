package changes

import (
	"context"
	"crypto/rand"
	"hash/maphash"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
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
	shared cover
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

// promise returns the id for [Record.Survey], if there are packages to watch.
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

var surveySeed = maphash.MakeSeed()

// A surveyor walks one folder, on every processor.
type surveyor struct {
	group errgroup.Group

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
	s.group.SetLimit(runtime.GOMAXPROCS(0) - 1)
	if dir, err := t.root.Open(string(path)); err == nil { // nor can a command list it
		s.folder(ctx, dir, path, t.find(path), false)
	}
	_ = s.group.Wait() // no part returns an error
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

// folder surveys an open folder, and closes it. Known is its node, if the tree has one.
func (s *surveyor) folder(ctx context.Context, dir *os.File, path Path, known *node, inCache bool) {
	defer dir.Close()
	names, _ := dir.Readdirnames(-1) // what can't be listed is taken to be empty
	fd := int(dir.Fd())
	for _, name := range names {
		var watched *node
		if known != nil {
			watched = known.children[name]
		}
		var st unix.Stat_t
		if ctx.Err() != nil || watched != nil && watched.reach != opaque || unix.Fstatat(fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
			continue
		}
		child := path.join(name)
		v := describe(&st)
		if v.Kind != Folder {
			s.count(child, v, &st, inCache)
			continue
		}
		sub, err := openFolder(fd, name, v.Mode)
		if err != nil {
			continue
		}
		descend := func() error {
			s.folder(ctx, os.NewFile(uintptr(sub), name), child, watched, inCache || slices.Contains(cachesAmongPackages, name))
			return nil
		}
		if !s.group.TryGo(descend) {
			_ = descend()
		}
	}
}

func (s *surveyor) count(path Path, v Version, st *unix.Stat_t, inCache bool) {
	v.Touched = 0 // a link that another project makes to the file changes it
	hash := maphash.Comparable(surveySeed, File{path, v})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files++
	s.sum += hash
	if !inCache {
		s.sumOutsideCaches += hash
	}
	if v.Kind == Regular && st.Nlink > 1 && s.linked != nil {
		s.linked.add(inodeOf(st), path)
	}
}
