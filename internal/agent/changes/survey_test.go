package changes_test

import (
	"fmt"
	"testing"

	"github.com/astralis-go/astralis/internal/agent/changes"
)

func TestChangesDeepInRebuildableFoldersAreAdmitted(t *testing.T) {
	const setUp = `printf 'node_modules\n.next\n' >.gitignore; mkdir -p node_modules/p/lib node_modules/.cache .next/a/b
		for f in node_modules/p/lib/j.js node_modules/.cache/c .next/a/b/c; do echo 1 >$f; done`
	for _, c := range []struct{ call, listed, left string }{
		{"cat node_modules/p/lib/j.js", "", ""},
		{"echo x >>node_modules/p/lib/j.js", "node_modules", "node_modules: not saved"},
		{"mv node_modules/p/lib node_modules/p/src", "node_modules", "node_modules: not saved"},
		{"echo x >>node_modules/.cache/c", "node_modules", ""},
		{"echo x >>.next/a/b/c", ".next", ""},
		{"rm .next/a/b/c", ".next", ".next: not saved"},
		{"rm -r .next", ".next", ".next: not saved"},
	} {
		t.Run(c.call, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, setUp)
			f.call(c.call)
			f.call("true")
			f.finish(false)
			var listed string
			for _, file := range f.summary().Files {
				listed += string(file.Path)
			}
			if listed != c.listed {
				t.Errorf("the summary lists %q", listed)
			}
			if out := f.undo(); c.left != "" {
				f.wantLeft(out, c.left)
			} else {
				f.wantLeft(out)
				f.wantSkipped(out, c.listed)
			}
		})
	}
}

func TestAKillBeforePackagesAreComparedIsAdmitted(t *testing.T) {
	f := newFixture(t, "mkdir -p node_modules/p; echo 1 >node_modules/p/a")
	f.call("rm node_modules/p/a")
	if !changes.MayHaveChanged(f.records) || len(f.summary().Problems) != 1 || f.undo().Complete() {
		t.Errorf("the summary is %+v", f.summary())
	}
}

func TestAnEditAmongPackagesIsUndoneWhole(t *testing.T) {
	f := newFixture(t, "mkdir -p node_modules/p; echo 1 >node_modules/p/a; echo 1 >node_modules/p/b")
	before := f.state()
	f.call("true")
	f.call("echo 22 >node_modules/p/a", "node_modules/p/a")
	f.call("true")
	f.finish(false)
	f.wantLeft(f.undo())
	f.wantState(before)
}

func TestAnUnlockedFolderThatIsNotWatchedIsAdmitted(t *testing.T) {
	f := newFixture(t, "echo data >.gitignore; mkdir -p data/a; cd data/a; seq 10001 | xargs touch")
	f.call("true")
	f.finish(false)
	f.wantLeft(f.undoAs(changes.Request{}))
	f.call("rm data/a/1")
	f.finish(true)
	if got := fmt.Sprint(f.summary().Problems); got != "[a call was free to change what is too large to watch: data]" {
		t.Errorf("the summary admits to %s", got)
	}
	if f.undo().Complete() {
		t.Error("the undo is complete")
	}
}

func TestHardLinksToElsewhereAreLocked(t *testing.T) {
	const store = "mkdir ../packages; for i in $(seq 20); do echo $i >../packages/$i; done; echo 'node_modules\ntarget' >.gitignore\n"
	const target = "mkdir -p target/deps; : >target/CACHEDIR.TAG; echo 1 >target/deps/app; ln target/deps/app target/app\n"
	for _, c := range []struct{ name, setUp, locks string }{
		{"one package", "mkdir -p node_modules/p; ln ../packages/1 node_modules/p/j.js", "node_modules/p/j.js"},
		{"many", "for i in $(seq 20); do mkdir -p node_modules/.pnpm/$i; ln ../packages/$i node_modules/.pnpm/$i/j.js; done", "node_modules/.pnpm"},
		{"many, side by side", "mkdir -p node_modules/.vite; for i in $(seq 20); do ln ../packages/$i node_modules; done", "node_modules-node_modules/.vite"},
		{"a store in the workspace", "mkdir node_modules .pnpm-store; echo 1 >.pnpm-store/h; ln .pnpm-store/h node_modules/j.js", ".pnpm-store/h node_modules/j.js"},
		{"a saved file", "ln ../packages/1 a", "a"},
		{"a locked file", "mkdir node_modules" + sparse("big", 70) + "ln big node_modules/b", "big node_modules/b"},
		{"links within a build folder", target, ""},
		{"and to a saved file", target + "ln target/app app", ""},
		{"links between saved files", "echo 1 >a; ln a b", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			newFixture(t, store+c.setUp).wantLocks(c.locks)
		})
	}
}

func TestHardLinksThatAreMadeDuringARunAreLocked(t *testing.T) {
	f := newFixture(t, "echo 1 >../stored; mkdir -p node_modules/p")
	f.wantLocks("")
	f.call("ln ../stored node_modules/p/j.js")
	f.wantLocks("node_modules/p/j.js")
}
