// Package tempdir makes folders that outlast neither a kill nor, for long, a power cut.
package tempdir

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/astralis-go/astralis/internal/sys/filelock"
	"github.com/astralis-go/astralis/internal/sys/process"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

const lockName = "lock"

// New makes a private folder in parent, and returns its real path. It is removed if this process
// dies before remove is called. The name "lock" in it is taken, and parent must hold nothing else.
func New(parent string) (dir string, remove func(), err error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", nil, err
	}
	removeAbandoned(parent)
	if dir, err = os.MkdirTemp(realpath.Of(parent), ""); err != nil {
		return "", nil, err
	}
	revoke := process.RunIfKilled(`chmod -R u+rwx "$1"; rm -rf -- "$1"`, dir)
	unlock, err := filelock.TryAcquire(filepath.Join(dir, lockName))
	remove = func() {
		_ = RemoveAll(dir) // a later call of New tries again
		unlock()
		revoke()
	}
	if err != nil {
		remove()
		return "", nil, err
	}
	return dir, remove, nil
}

// removeAbandoned removes the folders that a power cut has left. A new one may not be locked yet.
func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		unlock, err := filelock.TryAcquire(filepath.Join(dir, lockName))
		if err == nil {
			_ = RemoveAll(dir) // it only saves space
		}
		unlock()
	}
}

// RemoveAll also removes read-only folders, such as Go's downloaded modules.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = os.Chmod(dir, 0o700) // any failure here shows in the removal
	if root, err := os.OpenRoot(dir); err == nil {
		defer root.Close()
		_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = root.Chmod(name, 0o700)
			}
			return nil
		})
	}
	return os.RemoveAll(dir)
}
