package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/sandbox"
)

// wantAllowed runs each script under the locks, and checks whether it succeeds.
func wantAllowed(t *testing.T, box *sandbox.Sandbox, locks []sandbox.Lock, scripts map[string]bool) {
	t.Helper()
	for script, want := range scripts {
		var out strings.Builder
		exit, err := box.Run(t.Context(), sandbox.Command{Args: []string{"sh", "-ec", script}, Stdout: &out, Stderr: &out, Locks: locks})
		if err != nil || (exit.Code == 0) != want {
			t.Errorf("%s: got %+v, %v, %q", script, exit, err, out.String())
		}
	}
}

func TestLocks(t *testing.T) {
	home, project := newUser(t)
	outside(t, project, "mkdir -p a/b data/src data/mine .git; touch a/b/big data/x data/mine/big ../secret; ln -s ../secret link")
	box := open(t, sandbox.Config{Workspace: project, Writable: []string{project + "/data/mine"}})
	wantAllowed(t, box, []sandbox.Lock{
		{Path: project + "/a/b/big"},
		{Path: project + "/data", Except: []string{project + "/data/src"}},
		{Path: project + "/data/mine/big"},
		{Path: project + "/link"},
		{Path: home + "/secret"},
	}, map[string]bool{
		"echo >a/b/big": false, "rm a/b/big": false, "mv a/b a/c": false, "mv a c": false, "ln a/b/big c": false,
		"touch data/new": false, "cat link": false,
		"cat a/b/big": true, "touch a/b/new data/src/new": true, "rm data/mine/big": true,
	})
	wantAllowed(t, box, []sandbox.Lock{{Path: project, Except: []string{project + "/.git", home}}}, map[string]bool{
		"touch new": false, "touch .git/new": false, "cat ../secret": false, "touch $HOME/new data/mine/new": true,
	})
	wantAllowed(t, box, []sandbox.Lock{{Path: project + "/data", Fixed: true}, {Path: project, Except: []string{project + "/data/src", project + "/a"}}}, map[string]bool{
		"touch data/src/other": false, "touch data/mine/other": false, "touch a/other": true,
	})
	wantAllowed(t, box, []sandbox.Lock{{Path: project + "/data/mine/new", Fixed: true}}, map[string]bool{
		"rm data/mine/new": false, "mv data moved": false, "touch data/mine/other": true,
	})
	inside(t, box, "rm -r a")
}

func TestAddedFolders(t *testing.T) {
	home, project := newUser(t)
	outside(t, home, "mkdir -p lib/.git project/app/web .local/state/astralis/undo")
	box := open(t, sandbox.Config{Workspace: project + "/app/web", Added: []string{home + "/lib", project}})
	wantAllowed(t, box, nil, map[string]bool{
		"touch ../new ../../../lib/new": true, "touch ../../../lib/.git/new": false, "mv ../../app ../../moved": false,
	})
	wantAllowed(t, box, []sandbox.Lock{{Path: project}}, map[string]bool{"touch new": true, "touch ../new": false})

	_, exit := try(t, box, "echo {} >../../../lib/astralis.config.json")
	if _, err := os.Stat(home + "/lib/astralis.config.json"); err == nil || len(exit.SetAside) != 1 || !filepath.IsAbs(exit.SetAside[0]) {
		t.Errorf("a new config: got %+v", exit)
	}

	for _, dir := range []string{home, "/", "/usr/lib", "lib", home + "/missing", home + "/lib/.git", home + "/.local/state/astralis/undo"} {
		if _, err := sandbox.New(sandbox.Config{Workspace: project, Added: []string{dir}}); err == nil {
			t.Errorf("%s was added", dir)
		}
	}
}
