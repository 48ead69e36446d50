package changes

import (
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
)

// closedFolders lets us into folders whose modes shut their own owner out, and puts
// the modes back. Otherwise a command could hide its changes with a chmod.
type closedFolders struct {
	tree *tree

	mu    sync.Mutex
	modes map[Path]fs.FileMode // to leave them with
}

func (t *tree) closedFolders() *closedFolders {
	return &closedFolders{tree: t, modes: map[Path]fs.FileMode{}}
}

// open gives the owner all rights to a folder, and reports whether that changed its mode.
func (c *closedFolders) open(path Path, mode fs.FileMode) bool {
	if mode&0o700 == 0o700 || c.tree.chmod(path, mode|0o700) != nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.modes[path] = mode
	return true
}

// close sets the modes, innermost first, and returns the failures.
func (c *closedFolders) close() map[Path]error {
	failures := map[Path]error{}
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(c.modes))) {
		if err := c.tree.chmod(path, c.modes[path]); err != nil {
			failures[path] = err
		}
	}
	return failures
}

func (t *tree) chmod(path Path, mode fs.FileMode) error {
	if path == "" {
		return os.Chmod(t.dir, mode) // the root can't reach itself if it is closed
	}
	return t.root.Chmod(string(path), mode)
}
