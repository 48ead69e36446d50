package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/git"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/sys/tempdir"
)

// A RefMove is a change that a command made to HEAD, or to a ref such as a branch or a tag.
type RefMove struct {
	// Ref is HEAD, or a full name such as refs/heads/main.
	Ref string `json:"ref"`
	// From and To are each the name of an object or of a ref, and are empty where Ref did not exist.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// OffersGit reports whether [Command.Git] has any effect. It has none on macOS, in a copy, for a
// repository of an unusual layout, or where the config itself names the git folder in Writable or ReadOnly.
func (s *Sandbox) OffersGit() bool {
	repository, found := s.repository()
	if runtime.GOOS != "linux" || s.config.Origin != "" || found && !repository.CanMirror() {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(s.config.Writable, s.config.ReadOnly), func(path string) bool {
		return realpath.Within(realpath.Of(path), repository.GitDir)
	})
}

// repository returns the one that the workspace is in or, with false, the one that git init
// would make. The GitDir of a checkout is empty if its .git can't be believed.
func (s *Sandbox) repository() (_ git.Repository, found bool) {
	r := git.Repository{Runner: s.gitRunner()}
	for dir := s.config.Workspace; dir != "/" && dir != s.userHome; dir = filepath.Dir(dir) {
		dotGit := filepath.Join(dir, ".git")
		if dirs.Exists(dotGit) && !slices.ContainsFunc(s.guards, func(g *guard) bool { return g.wouldSetAside(dotGit) }) {
			r.Dir = dir
			r.GitDir, r.Worktree = gitDirOf(dotGit)
			return r, true
		}
	}
	r.GitDir = filepath.Join(s.config.Workspace, ".git")
	return r, false
}

func (s *Sandbox) gitRunner() git.Runner {
	return git.Runner{Dir: s.config.Workspace, Writable: append(s.config.writable(), s.config.project())}
}

// gitDirOf returns the git folder that a .git is or names, and the subfolder of a linked worktree.
// A file can name any folder, so it counts only if that names it back, or belongs to a checkout above.
func gitDirOf(dotGit string) (gitDir, worktree string) {
	if dirs.IsFolder(dotGit) && realpath.Of(dotGit) == dotGit {
		return dotGit, ""
	}
	named := pointee(dotGit)
	if worktrees := filepath.Dir(named); filepath.Base(worktrees) == "worktrees" && pointee(filepath.Join(named, "gitdir")) == dotGit {
		return filepath.Dir(worktrees), "worktrees/" + filepath.Base(named)
	}
	if checkout, _, ok := strings.Cut(named, "/.git/modules/"); ok && realpath.Within(dotGit, checkout) {
		return named, ""
	}
	return "", ""
}

// runInRepository runs a command. If it may write to git, it gets a mirror of the git
// folder, and what it does there is stored once it has ended.
func (s *Sandbox) runInRepository(ctx context.Context, p *plan, protected []rule, command Command) (exit Exit, err error) {
	if repository, found := s.repository(); command.Git && found && s.OffersGit() {
		mirror, mirrorErr := newMirror(repository, &exit)
		if mirrorErr != nil {
			return exit, fmt.Errorf("the command did not run, since the git folder could not be copied for it: %w", mirrorErr)
		}
		defer func() {
			if storeErr := exit.store(mirror); storeErr != nil {
				err = errors.Join(err, storeErr)
			}
		}()
		protected = append(protected, s.mirrorRules(repository, mirror)...)
	}
	ended, err := s.runCovered(ctx, p, protected, command)
	exit.Code = ended.Code
	exit.Strays = ended.Strays
	return exit, err
}

// newMirror makes a mirror. It first stores those that a killed process has left, and notes that in exit.
func newMirror(repository git.Repository, exit *Exit) (*git.Mirror, error) {
	parent, err := dirs.State("git")
	if err != nil {
		return nil, err
	}
	for _, mirror := range repository.Abandoned(parent) {
		if err := exit.store(mirror); err != nil {
			return nil, fmt.Errorf("an earlier command was cut short, and %w. Run this one again", err)
		}
	}
	return repository.NewMirror(parent)
}

// mirrorRules put a mirror in the place of the git folder.
func (s *Sandbox) mirrorRules(repository git.Repository, mirror *git.Mirror) []rule {
	rules := []rule{{path: repository.GitDir, access: lasting, target: mirror.Dir}}
	for name, source := range mirror.Borrowed {
		if !slices.Contains(s.config.folders(), source) { // a bare repository may hold its worktrees
			rules = append(rules, rule{path: filepath.Join(repository.GitDir, name), access: replaced, target: source})
		}
	}
	return rules
}

// store closes a mirror, and notes what came of it.
func (e *Exit) store(mirror *git.Mirror) error {
	outcome, err := mirror.Close()
	if err != nil {
		return fmt.Errorf("none of the command's changes to git's HEAD, refs and index were stored, though those to files stand: %w", err)
	}
	e.addMoves(outcome.Moves)
	e.Orphaned = append(e.Orphaned, outcome.Orphaned...)
	for _, name := range outcome.Dropped {
		e.Dropped = append(e.Dropped, ".git/"+name)
	}
	return nil
}

func (e *Exit) addMoves(moves []git.Move) {
	for _, move := range moves {
		e.Moved = append(e.Moved, RefMove(move))
	}
}

// settleNewRepository deals with a .git that a command made in the workspace, and that has been
// set aside. If the command may write to git, a new repository takes over its history. Otherwise
// it stays where it is, unless it is empty.
func (s *Sandbox) settleNewRepository(command Command, exit *Exit) (err error) {
	i := slices.IndexFunc(exit.SetAside, func(name string) bool { return strings.HasPrefix(name, ".git"+setAsideMark) })
	if i < 0 {
		return nil
	}
	made := filepath.Join(s.config.Workspace, exit.SetAside[i])
	if realpath.Of(made) != made || !exists(filepath.Join(made, "HEAD")) {
		return nil
	}
	adopted := false
	if repository, found := s.repository(); command.Git && !found && s.OffersGit() {
		err = s.adopt(repository, made, exit)
		adopted = err == nil
	}
	switch {
	case adopted:
	case holdsFiles(filepath.Join(made, "objects")):
		return err
	case !command.Git && slices.ContainsFunc(s.guards, (*guard).isBusy): // the user may have made it beside a job
		return err
	default:
		exit.Dropped = append(exit.Dropped, ".git")
	}
	exit.SetAside = slices.Delete(exit.SetAside, i, i+1)
	return errors.Join(err, tempdir.RemoveAll(made))
}

// adopt makes the repository. A command that is still running has no mount to keep
// it from the new hooks, so there may be none.
func (s *Sandbox) adopt(repository git.Repository, made string, exit *Exit) error {
	workspace := s.guards[slices.Index(s.config.folders(), s.config.Workspace)]
	err := workspace.whileIdle(func() error {
		moves, err := repository.Adopt(made)
		exit.addMoves(moves)
		return err
	})
	if err != nil {
		return fmt.Errorf("the new repository was not kept: %w", err)
	}
	return nil
}

// holdsFiles reports whether there is, or may be, anything but folders beneath dir.
func holdsFiles(dir string) bool {
	err := filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			return os.ErrExist
		}
		return err
	})
	return err != nil
}
