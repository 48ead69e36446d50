package git

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/filelock"
)

// A Repository is one worktree of a repository. Its Runner's Dir is the top of that worktree.
type Repository struct {
	Runner
	// GitDir is the real path of the git folder that all worktrees share.
	GitDir string
	// Worktree is the subfolder of GitDir that belongs to a linked worktree, or "".
	Worktree string
}

// CanMirror reports whether the git folder has the usual layout, with refs as files.
func (r Repository) CanMirror() bool {
	isFolder := func(name string) bool {
		info, err := os.Lstat(filepath.Join(r.GitDir, name))
		return err == nil && info.IsDir()
	}
	return isFolder("objects") && isFolder("refs") && !isFolder("reftable") && !dirs.Exists(filepath.Join(r.GitDir, "commondir"))
}

// A Mirror is a copy of a git folder, for one command to find in that folder's place.
// It holds no objects, and borrows those of the original.
type Mirror struct {
	// Dir is the copy.
	Dir string
	// Borrowed maps paths in the copy to the folders that must be mounted there, read-only.
	Borrowed map[string]string

	repository Repository
	home       string // holds Dir, and a second copy to compare it with
	unlock     func()
}

const (
	// original is where the git folder itself shows in a mirror.
	original = "original"
	// The subfolders of a mirror's home. That of the second copy exists once both are whole.
	workingCopy, secondCopy = "git", "before"
	// ownNames are what a mirror has of its own, or does without, besides the mirrored files.
	ownNames = original + " config objects refs logs packed-refs rebase-merge sequencer lfs rr-cache MERGE_RR TAG_EDITMSG gc.pid gc.log"
	// mirrorSettings keep all of the index in one file, and LFS's objects in the mirror.
	mirrorSettings = "\n[core]\n\tsplitIndex = false\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n[lfs]\n\tstorage = lfs\n"
)

// NewMirror makes a mirror in the folder parent. The caller must call [Mirror.Close].
func (r Repository) NewMirror(parent string) (*Mirror, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	m, err := r.claim(filepath.Join(parent, r.mirrorPrefix()+rand.Text()))
	if err != nil {
		return nil, err
	}
	if err := m.fill(); err != nil {
		m.remove()
		return nil, err
	}
	return m, nil
}

// Abandoned returns the repository's mirrors in parent whose process died before it
// closed them. The caller must close each.
func (r Repository) Abandoned(parent string) (mirrors []*Mirror) {
	entries, _ := os.ReadDir(parent) // there may be none
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), r.mirrorPrefix()) {
			continue
		}
		m, err := r.claim(filepath.Join(parent, entry.Name()))
		switch {
		case err != nil: // it is in use
		case dirs.Exists(filepath.Join(m.home, secondCopy)):
			mirrors = append(mirrors, m)
		default:
			m.remove()
		}
	}
	return mirrors
}

func (r Repository) mirrorPrefix() string { return dirs.Key(r.Dir) + "-" }

// claim returns the mirror in home, unless someone else has it.
func (r Repository) claim(home string) (*Mirror, error) {
	unlock, err := filelock.TryAcquire(home + ".lock")
	if err != nil {
		return nil, err
	}
	return &Mirror{Dir: filepath.Join(home, workingCopy), repository: r, home: home, unlock: unlock}, nil
}

// fill makes both copies.
func (m *Mirror) fill() error {
	source, err := m.repository.open(m.repository.GitDir)
	if err != nil {
		return err
	}
	defer source.Close()
	s, err := source.read()
	if err != nil {
		return err
	}
	config, err := os.ReadFile(filepath.Join(m.repository.GitDir, "config"))
	if unlessMissing(err) != nil {
		return err
	}
	draft := filepath.Join(m.home, "draft")
	for _, dir := range []string{m.Dir, draft} {
		if err := m.repository.writeCopy(dir, s, string(config)+mirrorSettings); err != nil {
			return err
		}
	}
	if err := m.borrow(); err != nil {
		return err
	}
	return os.Rename(draft, filepath.Join(m.home, secondCopy))
}

// writeCopy makes a git folder whose objects are those of the original.
func (r Repository) writeCopy(dir string, s state, config string) error {
	if err := os.MkdirAll(filepath.Join(dir, "refs"), 0o700); err != nil {
		return err
	}
	f, err := r.open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	objects := filepath.Join(r.GitDir, original, "objects")
	return errors.Join(f.write(s), f.writeFile("config", config), f.writeFile("objects/info/alternates", objects+"\n"))
}

// borrow shows in the copy all else that the git folder holds, such as hooks.
func (m *Mirror) borrow() error {
	gitDir := m.repository.GitDir
	m.Borrowed = map[string]string{original: gitDir}
	for file, kind := range m.repository.others(gitDir) {
		source := filepath.Join(gitDir, file)
		if kind.IsDir() || kind.IsRegular() {
			m.Borrowed[file] = source
		} else if target, err := os.Readlink(source); err == nil { // a mount would show what it leads to
			if err := os.Symlink(target, filepath.Join(m.Dir, file)); err != nil {
				return err
			}
		}
	}
	return nil
}

// others returns the type of each entry of a git folder that a mirror has no version of, by its path.
func (r Repository) others(dir string) map[string]fs.FileMode {
	levels := []string{"."}
	if r.Worktree != "" {
		levels = append(levels, path.Dir(r.Worktree), r.Worktree)
	}
	found := map[string]fs.FileMode{}
	for _, level := range levels {
		entries, _ := os.ReadDir(filepath.Join(dir, level)) // what can't be listed is not shown
		for _, entry := range entries {
			name := entry.Name()
			file := path.Join(level, name)
			isOwn := among(name, ownNames) || among(name, topFiles) || strings.HasSuffix(name, ".lock") || slices.Contains(levels, file)
			isMainHead := r.Worktree != "" && file == head // it says which branch is taken
			if !isOwn || isMainHead {
				found[file] = entry.Type()
			}
		}
	}
	return found
}

// Close stores in the repository what the command did to the mirror, and removes the mirror.
// No process may be using it. With an error, the repository has only gained objects.
func (m *Mirror) Close() (Outcome, error) {
	defer m.remove()
	return m.repository.store(m.Dir, filepath.Join(m.home, secondCopy))
}

func (m *Mirror) remove() {
	// What is left of a mirror that is half removed must not pass for a command's work.
	_ = os.Rename(filepath.Join(m.home, secondCopy), filepath.Join(m.home, "done"))
	_ = os.RemoveAll(m.home) // the next look for abandoned mirrors tries again
	_ = os.Remove(m.home + ".lock")
	m.unlock()
}

// Adopt makes a new repository, with git's own config and hooks, and stores in it the
// history from the git folder at made, which a command has created.
func (r Repository) Adopt(made string) ([]Move, error) {
	if err := os.Mkdir(r.GitDir, 0o777); err != nil {
		return nil, err
	}
	var outcome Outcome
	_, err := r.run(nil, "-c", "init.defaultRefFormat=files", "init", "--quiet")
	if err == nil {
		outcome, err = r.store(made, r.GitDir)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(r.GitDir))
	}
	// No HEAD was there before.
	return slices.DeleteFunc(outcome.Moves, func(m Move) bool { return m.Ref == head }), nil
}
