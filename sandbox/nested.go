package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/astralis-go/astralis/internal/sys/walk"
)

const (
	// maxNested keeps the mounts within what bubblewrap takes.
	maxNested = 1000
	// recheck spares a burst of commands a look at every folder before each.
	recheck = time.Second
	// tick is how far a file's time may lag behind the clock.
	tick = 20 * time.Millisecond
)

// nested knows the .git of each repository and submodule below the top of a
// workspace. Those that commands made are left out: they hold none of the user's
// history, and the next command may need to remove them.
type nested struct {
	workspace string
	found     map[string]fs.FileInfo
	made      []fs.FileInfo
	// folders has the times of those that were searched, which change when a .git
	// comes or goes. A time that is too recent to tell by is zero.
	folders map[string]time.Time
	checked time.Time
	idle    time.Time // when commands last ceased to run
}

// find returns their paths, before a command.
func (n *nested) find(ctx context.Context) ([]string, error) {
	if time.Since(n.checked) > recheck || n.moved() {
		if n.stale() {
			if err := n.search(ctx); err != nil {
				return nil, err
			}
		}
		n.checked = time.Now()
	}
	if len(n.found) > maxNested {
		return nil, fmt.Errorf("the sandbox can protect at most %d repositories, and %s holds %d: work in one of them", maxNested, n.workspace, len(n.found))
	}
	return slices.Collect(maps.Keys(n.found)), nil
}

func (n *nested) rest() { n.idle = time.Now() }

func (n *nested) moved() bool {
	for dotGit, before := range n.found {
		if now, err := os.Lstat(dotGit); err != nil || !os.SameFile(before, now) {
			return true
		}
	}
	return false
}

func (n *nested) stale() bool {
	for dir, then := range n.folders {
		if info, err := os.Lstat(dir); err != nil || !info.ModTime().Equal(then) {
			return true
		}
	}
	return n.folders == nil
}

func (n *nested) search(ctx context.Context) error {
	var mu sync.Mutex
	var made []fs.FileInfo
	found, folders, ignored := map[string]fs.FileInfo{}, map[string]time.Time{}, map[string]bool{}
	known, started := slices.Collect(maps.Values(n.found)), time.Now()
	look := func(dir string) {
		dotGit := filepath.Join(dir, ".git")
		info, err := os.Lstat(dir)
		git, gitErr := os.Lstat(dotGit)
		mu.Lock()
		defer mu.Unlock()
		if folders[dir] = (time.Time{}); err == nil && started.Sub(info.ModTime()) > tick {
			folders[dir] = info.ModTime()
		}
		switch {
		case gitErr != nil || dir == n.workspace:
		case !slices.ContainsFunc(known, sameAs(git)) && n.madeByCommand(git):
			made = append(made, git)
		default:
			found[dotGit] = git
		}
	}
	look(n.workspace)
	err := walk.Walk(ctx, n.workspace, walk.Options{VisitIgnored: true}, func(e walk.Entry) error {
		if !e.Type.IsDir() {
			return nil
		}
		look(filepath.Join(n.workspace, e.Path))
		// People keep clones at the top of an ignored folder. For those deeper down, the caller can give Locks.
		mu.Lock()
		defer mu.Unlock()
		if ignored[path.Dir(e.Path)] {
			return fs.SkipDir
		}
		ignored[e.Path] = e.Ignored
		return nil
	})
	if err != nil {
		return err
	}
	for dotGit := range n.found { // a command may have edited the ignore rules
		look(filepath.Dir(dotGit))
	}
	n.found, n.made, n.folders = found, made, folders
	return nil
}

func (n *nested) madeByCommand(git fs.FileInfo) bool {
	changed := git.ModTime()
	return !changed.After(n.idle) && (changed.After(n.checked.Add(-tick)) || slices.ContainsFunc(n.made, sameAs(git)))
}

// replaced returns the paths where a command has put another .git, which it can
// do by moving the folder around the first away.
func (n *nested) replaced() (paths []string) {
	for dotGit, before := range n.found {
		if now, err := os.Lstat(dotGit); err == nil && !os.SameFile(before, now) {
			paths = append(paths, dotGit)
		}
	}
	return paths
}

func sameAs(a fs.FileInfo) func(fs.FileInfo) bool {
	return func(b fs.FileInfo) bool { return os.SameFile(a, b) }
}
