package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/process"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// A guard keeps the protected names as they are. A file or folder is mounted
// read-only. A symlink cannot be, and a missing name would need a mount point in
// the user's workspace, so those two are put right after each command.
type guard struct {
	workspace string
	exempt    []string // the paths that the config makes writable by name

	mu      sync.Mutex
	running int
	// These are taken when no command is running, so that none can have had a hand
	// in them. Until that is so again, the rules only grow.
	rules      []rule
	links      map[string]string // what each unmountable path links to, or "" if it is missing
	nested     nestedRepositories
	submodules submodules
	revoke     func()
}

func newGuard(workspace string, writable []string) *guard {
	return &guard{
		workspace:  workspace,
		exempt:     writable,
		nested:     nestedRepositories{workspace: workspace},
		submodules: newSubmodules(workspace, writable),
	}
}

// setAsideMark follows the name of what has been moved out of the way.
const setAsideMark = ".set-aside-"

// setAsideScript does the work of leave if we are killed first. Its arguments are
// pairs of a path and what it should link to.
const setAsideScript = `while [ $# -gt 0 ]; do
if [ -z "$2" ] || [ "$(readlink "$1")" != "$2" ]; then mv "$1" "$1.set-aside-$$"; [ -z "$2" ] || ln -s -- "$2" "$1"; fi; shift 2; done`

// enter returns the rules for a command that is about to run. Unless it fails, the caller must
// call leave once the command has ended.
func (g *guard) enter(ctx context.Context, holdsNoRepository func(dir string) bool) ([]rule, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.running > 0 && len(g.intruders()) > 0 { // a new search would take it for the user's
		g.running++
		return slices.Concat(g.rules, g.submodules.rules()), nil
	}
	repositories, err := g.nested.find(ctx, holdsNoRepository)
	if err != nil {
		return nil, err
	}
	if g.running == 0 {
		g.begin()
	}
	g.running++
	for _, path := range slices.Concat(repositories, g.submodules.find(ctx, repositories)) {
		g.protectName(path)
	}
	return slices.Concat(g.rules, g.submodules.rules()), nil
}

// intruders returns each .git that a command has put where git or the user expects one of the user's.
func (g *guard) intruders() []string {
	return slices.Concat(g.nested.replaced(), g.submodules.intruders())
}

// begin takes in the names at the top of the workspace, while no command is running.
func (g *guard) begin() {
	g.rules = nil
	clear(g.submodules.vacant)
	g.links = map[string]string{}
	var pairs []string
	for _, name := range dirs.ProtectedNames() {
		path := filepath.Join(g.workspace, name)
		link, err := os.Readlink(path)
		unmountable := err == nil || errors.Is(err, os.ErrNotExist)
		if unmountable && !slices.Contains(g.exempt, path) {
			g.links[path] = link
			pairs = append(pairs, path, link)
		}
		g.protectName(path)
	}
	g.revoke = process.RunIfKilled(setAsideScript, pairs...)
}

// protectName protects a path, unless it is exempt. The history and the hooks of a .git may be kept elsewhere in the workspace.
func (g *guard) protectName(path string) {
	if slices.Contains(g.exempt, path) {
		return
	}
	g.protect(path)
	if filepath.Base(path) == ".git" {
		g.protect(pointee(path))
		g.protect(filepath.Join(path, "hooks"))
	}
}

// protect makes what path leads to read-only, if that is inside the workspace.
func (g *guard) protect(path string) {
	target := realpath.Of(path)
	r := rule{path: target, access: readOnly}
	if path != "" && target != g.workspace && realpath.Within(target, g.workspace) && exists(target) && !slices.Contains(g.rules, r) {
		g.rules = append(g.rules, r)
	}
}

// leave undoes what a command did to unmountable names. It deletes nothing, and returns the
// new names of what it moved out of the way. See [Command.InBackground].
func (g *guard) leave(inBackground bool) (setAside []string, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running--
	if g.running == 0 {
		defer g.revoke()
	}
	if !inBackground {
		defer func() { g.nested.idle = time.Now() }()
	}
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(g.links)), g.intruders()) {
		if slices.Contains(g.exempt, path) {
			continue
		}
		before := g.links[path]
		moved, restoreErr := restore(path, before)
		if errors.Is(restoreErr, os.ErrPermission) && os.Chmod(g.workspace, 0o700) == nil { // the command locked the folder
			moved, restoreErr = restore(path, before)
		}
		if moved != "" {
			setAside = append(setAside, moved)
		}
		if restoreErr != nil {
			err = errors.Join(err, fmt.Errorf("a command may have changed %s, so look at it before using it: %w", path, restoreErr))
		}
	}
	return setAside, err
}

// wouldSetAside reports whether a running command may have made what is at a path.
func (g *guard) wouldSetAside(path string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	link, unmountable := g.links[path]
	return g.running > 0 && unmountable && link == ""
}

// isBusy reports whether a command is running.
func (g *guard) isBusy() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.running > 0
}

// whileIdle calls f if no command is running, and lets none start until it returns.
func (g *guard) whileIdle(f func() error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.running > 0 {
		return errors.New("another command is running; stop that one, and then try again")
	}
	return f()
}

// restore makes path a symlink to link, or missing if link is empty, and returns
// the new name of whatever was in the way.
func restore(path, link string) (moved string, err error) {
	now, err := os.Readlink(path)
	missing := errors.Is(err, os.ErrNotExist)
	if now == link && (err == nil || missing) {
		return "", nil
	}
	if !missing {
		moved = path + setAsideMark + rand.Text()[:6]
		if err := os.Rename(path, moved); err != nil {
			return "", err
		}
	}
	if link == "" {
		return moved, nil
	}
	return moved, os.Symlink(link, path)
}
