package git

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
)

// Branch returns the branch that dir has checked out, or the start of the commit's id
// if HEAD is detached. It is empty outside a repository, and in one that keeps its refs
// in a reftable. It runs no program, and the name is not yet safe for a terminal.
func Branch(dir string) string {
	top := dirs.Repository(dir)
	gitDir := filepath.Join(top, ".git")
	if linked, ok := strings.CutPrefix(readLine(gitDir), "gitdir: "); ok { // a worktree or a submodule
		gitDir = linked
		if !filepath.IsAbs(linked) {
			gitDir = filepath.Join(top, linked)
		}
	}
	head := readLine(filepath.Join(gitDir, "HEAD"))
	if isID(head) {
		return head[:7]
	}
	if name, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok && name != ".invalid" {
		return name
	}
	return ""
}

// readLine returns the text of one of git's one-line files, or nothing for anything else.
func readLine(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 8192 {
		return ""
	}
	data, _ := os.ReadFile(file) // one that can't be read says nothing
	return strings.TrimSpace(string(data))
}
