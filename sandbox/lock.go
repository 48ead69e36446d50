package sandbox

import (
	"path/filepath"
	"slices"

	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// A Lock makes a file or folder read-only to one command, which also can't remove or move a folder
// above it. Unless it is Fixed, it has no effect on what the config names in Writable.
type Lock struct {
	// Path is a real path, in the workspace or an added folder.
	Path string
	// Except lists real paths beneath it that stay writable.
	Except []string
	// Reason says why, for whoever has to explain a command's failure.
	Reason string
	// Fixed says that it has no exceptions, and that no call of a shell tool can ask to take it off.
	Fixed bool
}

// lockRules returns the rules that enforce locks. They only take away access that
// base gives, so no lock can show what is hidden or open what is read-only.
func (s *Sandbox) lockRules(base []rule, locks []Lock) []rule {
	var pins, locked, open []rule
	isWritable := func(path string) bool {
		a := accessTo(path, base)
		return (a == writable || a == pinned) && realpath.Of(path) == path
	}
	isFixed := func(path string) bool {
		return slices.ContainsFunc(locks, func(lock Lock) bool { return lock.Fixed && realpath.Within(path, lock.Path) })
	}
	pin := func(dir string) {
		for ; isWritable(dir) && isWritable(filepath.Dir(dir)) && dir != "/"; dir = filepath.Dir(dir) {
			pins = append(pins, rule{path: dir, access: pinned})
		}
	}
	// One folder may hold another, which has to stay where it is known.
	for _, dir := range s.config.folders() {
		if realpath.Within(filepath.Dir(dir), s.config.folders()...) {
			pin(dir)
		}
	}
	for _, lock := range locks {
		if !isWritable(lock.Path) || !lock.Fixed && !s.config.lockable(lock.Path) {
			continue
		}
		pin(filepath.Dir(lock.Path))
		locked = append(locked, rule{path: lock.Path, access: readOnly})
		for _, path := range slices.Concat(lock.Except, s.config.writable()) {
			if path != lock.Path && realpath.Within(path, lock.Path) && isWritable(path) && !isFixed(path) {
				open = append(open, rule{path: path, access: writable})
			}
		}
	}
	return slices.Concat(pins, open, locked) // of two rules for one path, the later counts
}

// lockable reports whether the nearest writable path at or above path is the
// workspace or an added folder, and not one that the config names in Writable.
func (c Config) lockable(path string) bool {
	writable := c.writable()
	for !slices.Contains(writable, path) && path != "/" {
		path = filepath.Dir(path)
	}
	return slices.Contains(c.folders(), path)
}
