package git_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/astralis-go/astralis/internal/sys/git"
)

func TestBranch(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"a/b":     {".git/HEAD": "ref: refs/heads/a/b\r\n"},
		"linked":  {".git": "gitdir: other\n", "other/HEAD": "ref: refs/heads/linked\n"},
		"0123456": {".git/HEAD": "0123456789012345678901234567890123456789\n"},
		"":        {".git/HEAD": "ref: refs/heads/.invalid\n"},
	} {
		top := t.TempDir()
		files["sub/file"] = ""
		for name, text := range files {
			path := filepath.Join(top, name)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got := git.Branch(filepath.Join(top, "sub")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
