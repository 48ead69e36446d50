package realpath_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// tree makes a folder with a file and links of every kind, and returns its real path.
func tree(t *testing.T) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(root+"/a/b", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(root+"/a/file", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{
		"deep": "a/b", "dangling": "deep/../gone", "chain": root + "/dangling", "loop": "loop",
	} {
		if err := os.Symlink(target, root+"/"+link); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestResolve(t *testing.T) {
	root := tree(t)
	long := strings.Repeat("x", 300)
	for _, c := range []struct{ path, want, failure string }{
		{"a/file", "a/file", ""},
		{"deep/", "a/b", ""},
		{"deep/new/newer", "a/b/new/newer", ""},
		{"deep/../file", "a/file", ""},
		{"deep/../new", "a/new", ""},
		{"a/file/beneath", "a/file/beneath", ""},
		{"dangling", "a/gone", "leads nowhere"},
		{"chain/new", "a/gone/new", "leads nowhere"},
		{"loop", "loop", "leads nowhere"},
		{"loop/new", "loop/new", "can't be resolved"},
		{"deep/" + long, "a/b/" + long, "can't be resolved"},
	} {
		got, err := realpath.Resolve(root + "/" + c.path)
		if got != root+"/"+c.want || (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%s gives %s, %v; want %s, %q", c.path, got, err, c.want, c.failure)
		}
	}
	t.Chdir(root + "/deep")
	if got := realpath.Of("new"); got != root+"/a/b/new" {
		t.Errorf("a relative path gives %s", got)
	}
	if got := realpath.Of("/no-such-folder/new"); got != "/no-such-folder/new" {
		t.Errorf("a path of which only the root exists gives %s", got)
	}
}

func TestWithin(t *testing.T) {
	for folder, want := range map[string]bool{"/a/bc": true, "/a": true, "/": true, "/a/b": false, "/a/bc/d": false, "": false} {
		if realpath.Within("/a/bc", "/other", folder) != want {
			t.Errorf("in %q: want %v", folder, want)
		}
	}
}

func TestSame(t *testing.T) {
	t.Chdir(tree(t))
	if !realpath.Same("deep", "a/b") || realpath.Same("a", "a/b") || realpath.Same("gone", "gone") {
		t.Error("only a link and its target are the same")
	}
}
