package sandbox_test

import (
	"testing"

	"github.com/astralis-go/astralis/sandbox"
)

// newClone returns a clone whose submodule, vendor/lib, is not checked out.
func newClone(t *testing.T) string {
	home, project := newHistory(t)
	outside(t, home, `git config --global protocol.file.allow always; git init -q origin; cd origin
		git submodule -q add `+project+` vendor/lib; git commit -qm lib; git clone -q . ../clone`)
	return home + "/clone"
}

func TestNoRepositoryIsMadeInThePlaceOfASubmodule(t *testing.T) {
	const makeOne = "git init -q vendor/lib; git -C vendor/lib commit --allow-empty -m made"
	for name, scripts := range map[string][]string{
		"in its folder":       {makeOne},
		"in another folder":   {"mv vendor old; " + makeOne},
		"where it is missing": {"mv vendor old", makeOne},
		"with no .gitmodules": {"git rm -q .gitmodules", makeOne},
	} {
		t.Run(name, func(t *testing.T) {
			clone := newClone(t)
			box := open(t, sandbox.Config{Workspace: clone})
			for _, script := range scripts {
				_, _, _ = tryGit(t, box, script, nil)
			}
			outside(t, clone, "test ! -e vendor/lib/.git; git status")
		})
	}
}

func TestTheUserChecksOutASubmoduleBesideACommand(t *testing.T) {
	clone := newClone(t)
	box := open(t, sandbox.Config{Workspace: clone})
	_, _, _ = tryGit(t, box, pause, func() {
		defer outside(t, clone, "touch resume")
		outside(t, clone, "git submodule -q update --init")
		inside(t, box, "touch vendor/lib/built; ! touch vendor/lib/.git")
	})
	inside(t, box, "mv vendor/lib away")
	inside(t, box, "mv away vendor/lib")
	expect(t, outside(t, clone, "git -C vendor/lib status -s"), "?? built\n")
}

func TestTheUsersOtherRepositoryMayTakeThePlaceOfAClone(t *testing.T) {
	for _, script := range []string{"ln -s ../sibling dep", "ln -s fork dep", "mv fork dep"} {
		_, project := newHistory(t)
		outside(t, project, "git init -q dep; git init -q fork; git init -q ../sibling")
		inside(t, open(t, sandbox.Config{Workspace: project}), "mv dep old; "+script)
		outside(t, project, "test -d dep/.git")
	}
}
