package tool

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/sandbox"
)

// maxLocksListed bounds the list of locks in a note.
const maxLocksListed = 10

// UnlockQuestion returns what to ask a person about a call that has Unlock.
func (in BashArgs) UnlockQuestion() string {
	var names []string
	for _, path := range in.Unlock {
		path = filepath.Clean(path)
		if path == "." {
			names = append(names, "anything in the workspace")
		} else {
			names = append(names, fmt.Sprintf("%q", path))
		}
	}
	return fmt.Sprintf("Let this command change or delete %s? There is no copy, so undo won't cover that. It stays in the sandbox.", strings.Join(names, ", "))
}

// unlock returns locks without those at or beneath the named paths. A path that is
// inside a locked folder becomes an exception to it. Links are not followed, so
// that no more is unlocked than the question named.
func unlock(locks []sandbox.Lock, names []string, workspace string) []sandbox.Lock {
	locks = slices.Clone(locks)
	for _, name := range names {
		path := filepath.Clean(name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(workspace, path)
		}
		locks = slices.DeleteFunc(locks, func(lock sandbox.Lock) bool { return realpath.Within(lock.Path, path) })
		for i, lock := range locks {
			if realpath.Within(path, lock.Path) {
				locks[i].Except = append(slices.Clip(lock.Except), path)
			}
		}
	}
	return locks
}

// unlockable leaves out the locks on repositories, which the sandbox protects anyway.
func unlockable(locks []sandbox.Lock) []sandbox.Lock {
	return slices.DeleteFunc(slices.Clone(locks), func(lock sandbox.Lock) bool { return filepath.Base(lock.Path) == ".git" })
}

// namedIn returns the locks whose last name is in a command or its output.
func namedIn(text string, locks []sandbox.Lock) []sandbox.Lock {
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n/:;,'\"`‘’()", r) })
	return slices.DeleteFunc(slices.Clone(locks), func(lock sandbox.Lock) bool { return !slices.Contains(words, filepath.Base(lock.Path)) })
}

// lockNote tells a model what is locked, why, and how to ask for it.
func (sh shell) lockNote(locks []sandbox.Lock) string {
	var paths, entries []string
	for _, lock := range locks[:min(len(locks), maxLocksListed)] {
		path := relativeTo(sh.box.Workspace(), lock.Path)
		paths = append(paths, path)
		entries = append(entries, fmt.Sprintf("%q (%s)", path, lock.Reason))
	}
	if more := len(locks) - maxLocksListed; more > 0 {
		entries = append(entries, fmt.Sprintf("and %d more", more))
	}
	return fmt.Sprintf("Locked, since undo could not bring them back: %s. They are read-only, and the folders above them can't be moved or removed. "+
		`If the task needs them changed, call again with those paths, or a folder above them, in unlock, as in "unlock":[%q]. The user is asked.`,
		strings.Join(entries, ", "), paths[0])
}
