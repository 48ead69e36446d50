package sandbox

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/git"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// submodules keeps commands from making a repository where a submodule is not checked out.
// The user's git status would enter it, and run what its config names.
type submodules struct {
	workspace string
	writable  []string
	listings  map[string]listing     // by the .git of the repository that has them
	dotGits   map[string]fs.FileInfo // the last that each folder held as the user's
	// vacant has the folders with no .git, each as it was mounted, or with nil if it could not be.
	vacant map[string]fs.FileInfo
}

// A listing has the folders of the submodules in an index.
type listing struct {
	index   fs.FileInfo
	folders []string
}

func newSubmodules(workspace string, writable []string) submodules {
	return submodules{workspace, writable, map[string]listing{}, map[string]fs.FileInfo{}, map[string]fs.FileInfo{}}
}

// find takes in the submodules of the workspace's repository and of the nested ones, and returns
// the .git of those that are checked out. It must not be called while there are intruders.
func (s *submodules) find(ctx context.Context, nested []string) (checkedOut []string) {
	for _, repository := range append(slices.Clip(nested), filepath.Join(dirs.Repository(s.workspace), ".git")) {
		for _, folder := range s.list(ctx, repository) {
			if !realpath.Within(folder, s.workspace) || slices.Contains(s.writable, folder) {
				continue
			}
			dotGit := filepath.Join(folder, ".git")
			if info, err := os.Lstat(dotGit); err == nil && isReal(folder) {
				s.dotGits[folder] = info
				delete(s.vacant, folder)
				checkedOut = append(checkedOut, dotGit)
			} else if _, known := s.vacant[folder]; !known {
				s.vacant[folder] = nil
				if isReal(folder) && len(s.vacant) <= maxNested {
					s.vacant[folder], _ = os.Lstat(folder) // it may be missing
				}
			}
		}
	}
	return checkedOut
}

// list returns the folders of a repository's submodules. To spare large repositories, it reads
// the index only if that has changed, and there is or has been a .gitmodules.
func (s *submodules) list(ctx context.Context, dotGit string) []string {
	top := filepath.Dir(dotGit)
	last, known := s.listings[dotGit]
	if !known && !dirs.Exists(filepath.Join(top, ".gitmodules")) {
		return nil
	}
	index, err := os.Stat(filepath.Join(dotGit, "index"))
	if gitDir := pointee(dotGit); gitDir != "" {
		index, err = os.Stat(filepath.Join(gitDir, "index"))
	}
	if err != nil || os.SameFile(index, last.index) && index.ModTime().Equal(last.index.ModTime()) {
		return last.folders
	}
	folders, err := git.Runner{Dir: top, Writable: s.writable}.Submodules(ctx)
	if err != nil {
		return last.folders
	}
	s.listings[dotGit] = listing{index, folders}
	return folders
}

// rules make the vacant folders read-only.
func (s *submodules) rules() (rules []rule) {
	for folder, info := range s.vacant {
		if isAt(folder, info) {
			rules = append(rules, rule{path: folder, access: readOnly})
		}
	}
	return rules
}

// intruders returns each .git that a command may have put in a vacant folder, which it can do if that was
// missing, or by moving the one above it away. Only the user can have filled one that is read-only.
func (s *submodules) intruders() (paths []string) {
	for folder, info := range s.vacant {
		dotGit := filepath.Join(folder, ".git")
		if dirs.Exists(dotGit) && isReal(folder) && !isAt(folder, info) && !isAt(dotGit, s.dotGits[folder]) {
			paths = append(paths, dotGit)
		}
	}
	return paths
}

// isReal reports whether no part of a path is a link.
func isReal(path string) bool { return realpath.Of(path) == path }

// isAt reports whether the given file is at a path.
func isAt(path string, file fs.FileInfo) bool {
	now, err := os.Lstat(path)
	return err == nil && os.SameFile(file, now)
}
