package sandbox_test

import (
	"path/filepath"
	"testing"

	"github.com/astralis-go/astralis/sandbox"
)

func TestAFolderIsSearchedOnceTheCallerStopsVouchingForIt(t *testing.T) {
	_, project := newUser(t)
	outside(t, project, "mkdir -p spared/a/.git other/a/.git; sleep 0.05")
	box := open(t, sandbox.Config{Workspace: project})
	exit, err := box.Run(t.Context(), sandbox.Command{
		Args:              []string{"sh", "-c", "test -w spared/a/.git && ! test -w other/a/.git"},
		HoldsNoRepository: func(dir string) bool { return filepath.Base(dir) == "spared" },
	})
	if err != nil || exit.Code != 0 {
		t.Fatalf("got %+v, %v", exit, err)
	}
	outside(t, project, "sleep 1") // searches are a second apart
	refused(t, box, "touch spared/a/.git/config")
}

func TestARepositoryThatAppearsBesideAJobIsTheUsers(t *testing.T) {
	_, project := newUser(t)
	box := open(t, sandbox.Config{Workspace: project})
	outside(t, project, "rm -rf .git")
	exit, err := box.Run(t.Context(), sandbox.Command{
		Args:         []string{"sh", "-c", "mkdir -p clone/.git .git/objects; touch .git/HEAD"},
		InBackground: func() bool { return true },
	})
	if err != nil || len(exit.SetAside) != 1 {
		t.Fatalf("got %+v, %v", exit, err)
	}
	outside(t, project, "test -e .git.set-aside-*/HEAD && sleep 1") // searches are a second apart
	refused(t, box, "touch clone/.git/config")
}
