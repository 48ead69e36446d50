package changes_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/sys/posix"
)

// settle lets the files grow old enough to be judged by their stamps and marks.
func settle() { time.Sleep(2 * posix.ClockTick) }

// newWatched returns a fixture in which a command has run, and the next is compared only where notified.
func newWatched(t *testing.T, script string) *fixture {
	f := newFixture(t, "mkdir -p quiet/deep node_modules/p; echo 0 >quiet/deep/a\n"+script)
	f.watch()
	if !f.Watcher.Mark(f.Workspace).IsWatched() {
		t.Skip("the file system has no notifications that can be relied on")
	}
	settle()
	f.call("true")
	return f
}

// unnoticed writes to quiet/deep/a through a link in a folder that is not watched.
const unnoticed = "ln quiet/deep/a node_modules/p/l; echo 1 >node_modules/p/l; rm node_modules/p/l"

func TestAWriteThatNotificationsMissIsUndone(t *testing.T) {
	for name, after := range map[string]func(*fixture){
		"at the end":      func(f *fixture) { f.finish(false) },
		"after a kill":    func(*fixture) {},
		"a later command": func(f *fixture) { f.call("echo 2 >>quiet/deep/a") },
		"a later edit":    func(f *fixture) { f.call("echo 2 >>quiet/deep/a", "quiet/deep/a") },
		"an edit beside": func(f *fixture) {
			f.call("echo 2 >quiet/deep/b", "quiet/deep/b")
			f.call("true")
		},
		"a resumed run": func(f *fixture) {
			f.stop()
			f.call("echo 2 >>quiet/deep/a")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newWatched(t, "")
			before := f.state()
			if r := f.call(unnoticed); !r.Unchecked || len(r.Changes) > 0 {
				t.Fatalf("the write was not missed: %+v", r)
			}
			settle()
			after(f)
			if !changes.MayHaveChanged(f.records) {
				t.Error("the records admit to no change")
			}
			out := f.undo()
			if len(out.Left) > 0 || !slices.Contains(out.Doubtful, "quiet/deep/a") {
				t.Errorf("got %+v", out)
			}
			f.wantState(before)
		})
	}
}

func TestYourWorkAfterAnUncheckedCommandIsNotItsWork(t *testing.T) {
	for _, killed := range []bool{false, true} {
		f := newWatched(t, "rm -r node_modules; echo 0 >quiet/b")
		f.call("echo 1 >ours")
		settle()
		f.sh("echo mine >quiet/deep/a; rm quiet/b; echo mine >quiet/c")
		if !killed {
			f.finish(false)
		}
		f.wantLeft(f.undo())
		f.wantOutput("ls . quiet; cat quiet/deep/a", ".:\nquiet\n\nquiet:\nc\ndeep\nmine")
	}
}

func TestYourUnnoticedWriteIsNotTheNextCommands(t *testing.T) {
	f := newWatched(t, "")
	settle()
	f.sh(unnoticed)
	settle()
	f.call("echo 1 >quiet/deep/ours")
	f.call("true")
	f.wantSkipped(f.undo(), "quiet/deep/a")
	f.wantOutput("cat quiet/deep/*", "1")
}

func TestAFinishedRunLeavesUndoNothingToCheck(t *testing.T) {
	f := newWatched(t, "")
	if r := f.call("true"); !r.Unchecked {
		t.Fatalf("everything was looked at: %+v", r)
	}
	f.finish(false)
	if changes.MayHaveChanged(f.records) {
		t.Errorf("the records admit to a change: %+v", f.records)
	}
}

func TestNothingIsMissedWhenNotificationsFail(t *testing.T) {
	t.Run("the queue overflows", func(t *testing.T) {
		f := newWatched(t, ": >x")
		done := f.begin()
		limit := f.sh("cat /proc/sys/fs/inotify/max_queued_events")
		f.sh("for i in $(seq " + limit + "); do : >x; done; echo 1 >quiet/deep/a")
		if r := done(); fmt.Sprint(len(r.Changes), r.Unchecked) != "1 false" {
			t.Errorf("got %+v", r)
		}
	})
	t.Run("the watches are given back", func(t *testing.T) {
		f := newWatched(t, "")
		f.Watcher.Close()
		if r := f.call("echo 1 >quiet/deep/a"); fmt.Sprint(len(r.Changes), r.Unchecked) != "1 false" {
			t.Errorf("got %+v", r)
		}
	})
}

// A command's own record is whole, as long as no file gains a hard link.
func TestNotificationsShowEveryOrdinaryChange(t *testing.T) {
	seed()
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, "mkdir -p a/a b/a b/b; echo 1 >a/a/a; echo 1 >b/a/b")
		f.watch()
		root, err := os.OpenRoot(f.Workspace)
		f.must(err)
		defer root.Close()
		scramble(t, root, 10)
		before := f.state()
		for range 3 {
			settle()
			done := f.begin()
			scramble(t, root, 4)
			closing := done()
			closing.Unchecked = false // so undo does not look for more
			f.must(f.keep(closing))
		}
		f.wantLeft(f.undo())
		f.wantState(before)
	})
}

func TestAFolderThatIsSwappedIsWatchedInItsTurn(t *testing.T) {
	f := newWatched(t, "cp -Rp quiet ../spare")
	f.sh("mv quiet ../old; mv ../spare quiet")
	settle()
	f.call("true")
	if r := f.call("echo 1 >quiet/deep/a"); len(r.Changes) != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestANewLinkBetweenSavedFilesLocksNeither(t *testing.T) {
	f := newWatched(t, "")
	if r := f.call("ln quiet/deep/a b; echo 1 >b"); len(r.Changes) != 2 {
		t.Errorf("got %+v", r)
	}
	f.wantLocks("")
}

func TestALinkDeepAmongManyPackagesIsLocked(t *testing.T) {
	f := newWatched(t, "echo 1 >../stored; cd node_modules/p; seq 210 | xargs touch")
	f.wantLocks("")
	f.sh("ln ../stored node_modules/p/j.js")
	settle() // the survey has then expired
	f.wantLocks("node_modules/p/j.js")
}

func TestOnlyKnownFoldersAreSaidToHoldNoRepository(t *testing.T) {
	f := newWatched(t, "mkdir -p clone/lib/.git sub/module; : >sub/module/.git")
	f.sh("mkdir -p late/.git")
	done := f.begin()
	holdsNone := f.track().HoldsNoRepository()
	done()
	for dir, want := range map[string]bool{
		"quiet": true, "quiet/deep": true, "clone": false, "clone/lib": false, "sub": false, "sub/module": false,
		"late": false, "node_modules": false, "node_modules/p": false, ".astralis": false, "..": false,
	} {
		if got := holdsNone(f.paths(dir)[0]); got != want {
			t.Errorf("%s: got %v", dir, got)
		}
	}
}

func TestALaterBaselineTrustsOnlyWhatIsUnchanged(t *testing.T) {
	const sameSizeAndTime = "touch -r a ../time; echo 2 >a; touch -r ../time a"
	for name, between := range map[string]string{
		"nothing":          "true",
		"the file":         sameSizeAndTime,
		"its blob":         "git update-index --cacheinfo 100644,$(echo 3 | git hash-object -w --stdin),a",
		"the list of sums": "for f in ../store/objects/*/*; do printf %099d 0 >>$f; done",
		"its place in git": "git rm -q --cached a; rm -rf .git/objects/??",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "echo 1 >a"+commit)
			settle()
			f.call("true")
			f.finish(false)
			f.records = nil
			f.sh(between)
			settle()
			f.tracker.Continue(f.Options)
			want, err := os.ReadFile(filepath.Join(f.Workspace, "a"))
			f.must(err)
			f.call("rm a")
			f.wantLeft(f.undo())
			f.wantOutput("cat a; echo .", string(want)+".")
		})
	}
}
