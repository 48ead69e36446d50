package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/sys/walk"
)

const (
	// maxNested keeps the mounts within what bubblewrap takes.
	maxNested = 1000
	// recheckAfter spares a burst of commands a look at every folder before each.
	recheckAfter = time.Second
)

// nestedRepositories knows the .git of each repository and submodule below the top of a
// workspace. Those that commands made are left out: they hold none of the user's
// history, and the next command may need to remove them.
type nestedRepositories struct {
	workspace string
	found     map[string]fs.FileInfo
	made      []fs.FileInfo
	// folders has the times of those that were searched, which change when a .git
	// comes or goes. A time that is too recent to tell by is zero.
	folders map[string]time.Time
	// spared has the folders that were not searched, since the caller knew them to hold none.
	spared  []string
	checked time.Time
	idle    time.Time // when a command last ended that was not in the background
}

// find returns the path of each .git to protect from the next command. It searches the
// workspace again only if a folder has changed. HoldsNone is [Command.HoldsNoRepository].
func (n *nestedRepositories) find(ctx context.Context, holdsNone func(dir string) bool) ([]string, error) {
	if holdsNone == nil {
		holdsNone = func(string) bool { return false }
	}
	if time.Since(n.checked) > recheckAfter || len(n.moved()) > 0 {
		mayHoldOne := func(dir string) bool { return !holdsNone(dir) }
		if n.foldersChanged() || slices.ContainsFunc(n.spared, mayHoldOne) {
			if err := n.search(ctx, holdsNone); err != nil {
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

// moved returns the paths where a .git that was found is gone, or has been replaced.
func (n *nestedRepositories) moved() (paths []string) {
	for dotGit, before := range n.found {
		if !isAt(dotGit, before) {
			paths = append(paths, dotGit)
		}
	}
	return paths
}

func (n *nestedRepositories) foldersChanged() bool {
	for dir, then := range n.folders {
		if info, err := os.Lstat(dir); err != nil || !info.ModTime().Equal(then) {
			return true
		}
	}
	return n.folders == nil
}

// search walks the workspace, and replaces all that is known. On an error it changes nothing.
func (n *nestedRepositories) search(ctx context.Context, holdsNone func(dir string) bool) error {
	var mu sync.Mutex
	var spared []string
	var made []fs.FileInfo
	found := map[string]fs.FileInfo{}
	folders := map[string]time.Time{}
	known := slices.Collect(maps.Values(n.found))
	started := time.Now()
	look := func(dir string) {
		dotGit := filepath.Join(dir, ".git")
		info, err := os.Lstat(dir)
		git, gitErr := os.Lstat(dotGit)
		mu.Lock()
		defer mu.Unlock()
		folders[dir] = time.Time{}
		if err == nil && started.Sub(info.ModTime()) > posix.ClockTick {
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
		dir := filepath.Join(n.workspace, e.Path)
		if holdsNone(dir) {
			mu.Lock()
			defer mu.Unlock()
			spared = append(spared, dir)
			return fs.SkipDir
		}
		look(dir)
		// People keep clones at the top of an ignored folder. For those deeper down, the caller can give Locks.
		if e.InIgnoredFolder() {
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		return err
	}
	for dotGit := range n.found { // a command may have edited the ignore rules
		look(filepath.Dir(dotGit))
	}
	n.found = found
	n.made = made
	n.folders = folders
	n.spared = spared
	return nil
}

// madeByCommand reports whether a .git last changed while commands ran, or is known to be
// theirs and has not changed since.
func (n *nestedRepositories) madeByCommand(git fs.FileInfo) bool {
	changed := git.ModTime()
	return !changed.After(n.idle) && (changed.After(n.checked.Add(-posix.ClockTick)) || slices.ContainsFunc(n.made, sameAs(git)))
}

// replaced returns the paths where a command has put a .git of its own, which it can do by moving
// the folder around the first away. One that was found elsewhere is the user's, and so is one
// outside the workspace, to which a link may lead.
func (n *nestedRepositories) replaced() []string {
	return slices.DeleteFunc(n.moved(), func(dotGit string) bool {
		now, err := os.Lstat(dotGit)
		isInside := realpath.Within(realpath.Of(filepath.Dir(dotGit)), n.workspace)
		return err != nil || !isInside || slices.ContainsFunc(slices.Collect(maps.Values(n.found)), sameAs(now))
	})
}

func sameAs(a fs.FileInfo) func(fs.FileInfo) bool {
	return func(b fs.FileInfo) bool { return os.SameFile(a, b) }
}
