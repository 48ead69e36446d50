package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// A Barrier is what the sandbox puts between a command and a path.
type Barrier int

// The barriers. Those of one command, such as a [Lock], are not among them.
const (
	NoBarrier Barrier = iota
	// Hidden is at a file that exists, but not for commands. Nothing can be written there either.
	Hidden
	// Unwritable is at any other path outside the folders that commands may change.
	Unwritable
	// Protected is at a name in those folders that stays read-only, such as .git.
	Protected
)

// Barrier returns what a command meets at a clean, absolute path, for explaining its failure.
func (s *Sandbox) Barrier(path string) Barrier {
	p, err := s.ready()
	if err != nil {
		return NoBarrier
	}
	// By a path in its private home, a command means the user's own file.
	if rest, ok := strings.CutPrefix(path, p.home+"/"); ok {
		if !exists(path) && exists(s.inUserHome(rest)) {
			return Hidden
		}
		return NoBarrier
	}
	path = realpath.Of(path)
	access := accessTo(path, p.guardedRules)
	// Even a hidden folder is there, though empty.
	leadsToMount := slices.ContainsFunc(p.guardedRules, func(r rule) bool { return realpath.Within(r.path, path) })
	switch {
	case access == writable || access == pinned:
		return s.barrierInWritable(path)
	case access != readOnly && !leadsToMount && exists(path):
		return Hidden
	case access == scratch, realpath.Within(path, "/dev", "/proc"):
		return NoBarrier
	}
	return Unwritable
}

func (s *Sandbox) barrierInWritable(path string) Barrier {
	for dir := path; !slices.Contains(s.config.writable(), dir) && dir != "/"; dir = filepath.Dir(dir) {
		if slices.Contains(dirs.ProtectedNames(), filepath.Base(dir)) && exists(dir) {
			return Protected
		}
	}
	return NoBarrier
}
