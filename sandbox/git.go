package sandbox

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// repositories returns what git needs to see besides the workspace: the
// checkouts around it, and the main repository of a linked worktree.
func repositories(workspace, home string) (paths []string) {
	for dir := workspace; dir != "/" && dir != home; dir = filepath.Dir(dir) {
		dotGit := filepath.Join(dir, ".git")
		if !exists(dotGit) {
			continue
		}
		if dir != workspace {
			if len(paths) > 0 || exists(filepath.Join(workspace, ".git")) {
				paths = append(paths, dotGit) // it may hold a submodule's history
			} else {
				paths = append(paths, dir) // without the rest, git would think it deleted
			}
		}
		// A .git file can name any folder, so believe it only if that folder names it back.
		if gitDir := pointee(dotGit); gitDir != "" && pointee(filepath.Join(gitDir, "gitdir")) == dotGit {
			if worktrees := filepath.Dir(gitDir); filepath.Base(worktrees) == "worktrees" {
				paths = append(paths, filepath.Dir(worktrees))
			}
		}
	}
	return paths
}

// pointee returns the real path that one of git's one-line files names, or "".
func pointee(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 8192 {
		return ""
	}
	data, _ := os.ReadFile(file)
	path := strings.TrimSpace(strings.TrimPrefix(string(data), "gitdir:"))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return realpath.Of(path)
}
