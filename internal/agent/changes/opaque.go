package changes

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/astralis-go/astralis/internal/sys/posix"
)

const (
	// An ignored folder is watched only if it is small, since each file costs every
	// command time. Once a scan has taken on maxIgnored files, small means fewFiles.
	maxInIgnoredFolder = 10_000
	maxIgnored         = 30_000
	fewFiles           = 200
	// smallSize is the most bytes in a small folder.
	smallSize = 32 << 20
)

// An opacity says why a folder's contents are not watched. The zero one means that they are.
type opacity struct {
	reason      string
	rebuildable bool
}

var (
	repositoryFolder  = opacity{reason: "it is a repository's history"}
	crowdedFolder     = opacity{reason: "it is ignored, and holds too many files"}
	rebuildableFolder = opacity{reason: "it holds packages, build output or a cache", rebuildable: true}
)

func (v Version) opacity() opacity { return opacity{v.Unsaved, v.Rebuildable} }

// opacityOf decides whether to watch the contents of a folder that has not been listed before.
func (s *scanner) opacityOf(f, parent *finding) opacity {
	dir := s.absolute(f.path)
	moved, wasOpaque := s.knownOpaque()[identityOf(f.stamp)]
	switch {
	case f.path.base() == ".git":
		return repositoryFolder
	case s.index.has(f.path):
		return opacity{}
	case parent.now.Rebuildable && isClone(dir):
		return s.watchIfRoom(dir)
	case parent.reach == opaque:
		return parent.now.opacity()
	case wasOpaque:
		return moved
	case isToolFolder(dir):
		// A small, new one that git would list is watched, so that undo removes it.
		if f.reach == fresh && !f.ignored && isSmall(dir) {
			return opacity{}
		}
		return rebuildableFolder
	case !f.ignored || parent.ignored: // only the top of an ignored folder is weighed
		return opacity{}
	case isOutputFolder(dir) && !isSmall(dir):
		return rebuildableFolder
	}
	return s.watchIfRoom(dir)
}

// watchIfRoom lets a folder of ignored data be watched if it is small enough, and counts its
// files against the scan's bound.
func (s *scanner) watchIfRoom(dir string) opacity {
	limit := min(max(maxIgnored-int(s.ignored.Load()), fewFiles), maxInIgnoredFolder)
	count := countEntries(dir, limit)
	if count > limit {
		return crowdedFolder
	}
	s.ignored.Add(int64(count))
	return opacity{}
}

// isSmall reports whether a folder costs little to save.
func isSmall(dir string) bool {
	var entries, size int64
	err := filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		entries++
		size += info.Size()
		if entries > fewFiles || size > smallSize {
			return errNoRoom
		}
		return nil
	})
	return err == nil
}

// countEntries counts what lies beneath dir, and stops soon after limit. It does
// not enter the folders that would not be watched.
func countEntries(dir string, limit int) int {
	file, err := os.Open(dir)
	if err != nil {
		return 0 // the scan finds that it can't be listed
	}
	entries, _ := file.ReadDir(limit + 1)
	file.Close()
	count := len(entries)
	for _, entry := range entries {
		if !entry.IsDir() || count > limit || entry.Name() == ".git" {
			continue
		}
		if sub := filepath.Join(dir, entry.Name()); !isToolFolder(sub) {
			count += countEntries(sub, limit-count)
		}
	}
	return count
}

// opaqueFolders returns the opaque folders by their identities.
func (t *tree) opaqueFolders() map[posix.Stamp]opacity {
	found := map[posix.Stamp]opacity{}
	for _, n := range t.folders {
		if n.reach == opaque {
			found[identityOf(n.stamp)] = n.opacity()
		}
	}
	return found
}

// crowdedFolders returns the folders of data that hold too much to watch.
func (t *tree) crowdedFolders() (paths []Path) {
	for path := range t.atRisk {
		if t.version(path).opacity() == crowdedFolder && t.version(path.parent()).Unsaved == "" {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// identityOf returns the part of a stamp that survives a rename.
func identityOf(s posix.Stamp) posix.Stamp { return posix.Stamp{Inode: s.Inode, Modified: s.Modified} }
