package eval

import (
	"io/fs"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/sandbox"
)

func TestEachBundledCheckFailsUntilItsFix(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	cases, leftOut, err := bundledCases(agentSubject())
	if err != nil || len(cases)+len(leftOut) != 10 {
		t.Fatal(len(cases), leftOut, err)
	}
	for _, why := range leftOut {
		t.Run("left out", func(t *testing.T) { need.Missing(t, why) })
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			confinement := sandbox.Config{Workspace: t.TempDir(), Writable: []string{goCache}, Env: map[string]string{"GOCACHE": goCache}}
			if box, err := sandbox.New(confinement); err != nil {
				t.Fatal(err)
			} else if err := box.Check(); err != nil {
				need.Missing(t, err)
			}
			if _, err := fs.Stat(c.Folder, "fix"); err == nil {
				t.Fatal("a model would be given the fix")
			}
			if err := copyInto(confinement.Workspace, c.Folder, "."); err != nil {
				t.Fatal(err)
			}
			if v, err := c.check(t.Context(), confinement, DefaultCheckTimeout); err != nil || !strings.HasPrefix(v.Failure, "the check exited with 1") {
				t.Fatalf("before the fix: %+v, %v", v, err)
			}
			applyFix(t, c.Name, confinement.Workspace)
			if v, err := c.check(t.Context(), confinement, DefaultCheckTimeout); err != nil || v.Failure != "" {
				t.Fatalf("after the fix: %+v, %v", v, err)
			}
		})
	}
}

// goCache is shared with the sandbox, whose own would start cold.
var goCache = func() string {
	out, _ := exec.Command("go", "env", "GOCACHE").Output()
	return strings.TrimSpace(string(out))
}()

func applyFix(t *testing.T, name, dir string) {
	archive, err := txtar.ParseFile("tasks/" + name + ".txtar")
	if err != nil {
		t.Fatal(err)
	}
	all, err := txtar.FS(archive)
	if err != nil {
		t.Fatal(err)
	}
	fix, _ := fs.Sub(all, "fix")
	err = fs.WalkDir(fix, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return copyInto(dir, fix, name)
	})
	if err != nil {
		t.Fatal(err)
	}
}
