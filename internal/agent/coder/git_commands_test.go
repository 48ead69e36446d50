package coder

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/astralis-go/astralis/internal/sys/realpath"
)

func TestPlainlyWritesGit(t *testing.T) {
	top := realpath.Of(t.TempDir())
	for _, dir := range []string{"project/.git", "project/sub", "project/clone/.git", "new"} {
		if err := os.MkdirAll(filepath.Join(top, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	check := func(workspace string, want bool, lines ...string) {
		for _, line := range lines {
			if plainlyWritesGit(line, filepath.Join(top, workspace)) != want {
				t.Errorf("in %s, %q is not %v", workspace, line, want)
			}
		}
	}
	check("project", true, "git stash", "go test && git add -A", `git commit -m "$(cat msg)"`, "A=b git -c a=b --no-pager tag v1",
		"cd sub && git switch -c x", "cd "+top+"/project; git branch -D x", "git -C sub rebase main", "git apply --index p")
	check("project", false, "git", "git -C", "git status | grep add", "git stash list", "git branch -a", "git tag --list 'v*'",
		"git branch --contains x", "git commit --help", "echo git add", "git apply p", "git init",
		"cd clone && git add .", "cd $DIR && git add .", "git clone a b && git -C b switch x", "git --git-dir=/x add .")
	check("project/sub", true, "git add .")
	check("new", true, "git init", "git init -q -b main .")
	check("new", false, "git add .", "git init other", "cd /tmp && git init")
}
