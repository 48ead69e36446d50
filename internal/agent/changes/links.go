package changes

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/sandbox"
)

const (
	sharedFile   = "it has a hard link elsewhere, such as in a package store, which a write would change too"
	sharedFolder = "files in it have hard links elsewhere, such as in a package store, which a write would change too"
	// maxSharedMounts bounds the locks for the shared files of one rebuildable folder.
	maxSharedMounts = 16
)

// An inode is a file, whatever its name.
type inode struct {
	number uint64
	names  int // its count of hard links
}

// links has the known names of files that have more than one.
type links map[inode][]Path

func (l links) add(file inode, path Path) { l[file] = append(l[file], path) }

// sharedWithout returns, sorted, the names of the files that have a name which is neither in l nor in more.
func (l links) sharedWithout(more links) (paths []Path) {
	for file, names := range l {
		if len(names)+len(more[file]) < file.names {
			paths = append(paths, names...)
		}
	}
	slices.Sort(paths)
	return paths
}

// savedLinks returns the links among the files that undo can bring back.
func (t *tree) savedLinks() links {
	saved := links{}
	for path, file := range t.linked {
		if !t.version(path).isAtRisk() {
			saved.add(file, path)
		}
	}
	return saved
}

// lockShared returns locks that cover some files, which are sorted and lie at or beneath path.
// It locks a folder whole where locking its files would take too many mounts.
func (t *tree) lockShared(path Path, files []Path) lockSet {
	if len(files) == 0 {
		return lockSet{}
	}
	whole := lockSet{locks: []sandbox.Lock{{Path: t.absolute(path), Reason: sharedFile}}, mounts: 1}
	if files[0] == path {
		return whole
	}
	whole.locks[0].Reason = sharedFolder
	c := lockSet{mounts: 1}
	for len(files) > 0 {
		name, _, _ := strings.Cut(string(files[0][len(path)+1:]), "/")
		child := path.join(name)
		prefix := string(child) + "/"
		count := 1
		for count < len(files) && strings.HasPrefix(string(files[count]), prefix) {
			count++
		}
		part := t.lockShared(child, files[:count])
		files = files[count:]
		c.locks = append(c.locks, part.locks...)
		c.mounts += part.mounts
		if c.mounts > maxSharedMounts {
			return t.exceptCaches(whole)
		}
	}
	return c
}

// exceptCaches leaves the caches at the top of a locked folder of packages writable.
func (t *tree) exceptCaches(whole lockSet) lockSet {
	lock := &whole.locks[0]
	for _, name := range cachesAmongPackages {
		cache := filepath.Join(lock.Path, name)
		if info, err := os.Lstat(cache); err == nil && info.IsDir() {
			lock.Except = append(lock.Except, cache)
			whole.mounts++
		}
	}
	return whole
}
