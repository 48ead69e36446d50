package changes_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/agent/changes"
)

func (f *fixture) paths(names ...string) (paths []string) {
	dir, err := filepath.EvalSymlinks(f.Workspace)
	f.must(err)
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func TestUndoOfSomePaths(t *testing.T) {
	f := newFixture(t, "mkdir -m 700 d; mkdir dd; echo 1 >d/a; echo 1 >d/b; echo 1 >dd/c")
	before := f.state()
	f.call("rm -r d; echo 2 >dd/c; mkdir n; echo 2 >n/x; echo 2 >n/y")

	out := f.undoAs(changes.Request{Paths: f.paths("d/a", "n/x")})
	f.wantLeft(out)
	f.wantOutput("echo */*; cat dd/c", "d/a dd/c n/y\n2")
	if !out.Unfinished {
		t.Error("the first part finished it")
	}
	f.undoAs(changes.Request{Paths: f.paths("d")})
	f.wantOutput("echo */*; cat dd/c", "d/a d/b dd/c n/y\n2")
	if out := f.undoAs(changes.Request{Paths: f.paths("dd", "n")}); out.Unfinished {
		t.Error("the last part did not finish it")
	}
	f.wantState(before)
}

func TestOnlyWhatACommandChangedIsInDoubt(t *testing.T) {
	f := newFixture(t, "echo 1 >edited")
	f.call("echo 2 >edited", "edited")
	f.call("echo 2 >notes.md")
	out := f.undoAs(changes.Request{SkipDoubtful: true})
	f.wantLeft(out, "notes.md: you chose")
	f.wantOutput("cat edited notes.md", "1\n2")
	if out := f.undoAs(changes.Request{}); fmt.Sprint(out.Doubtful) != "[notes.md]" {
		t.Errorf("got %+v", out)
	}
}

func TestForceGoesBackThroughYourVersions(t *testing.T) {
	f := newFixture(t, "mkdir d; echo first >d/a")
	for _, yours := range []string{"echo second >d/a", "echo third >d/a", "rm -r d"} {
		f.call("echo agent >d/a")
		f.sh(yours)
	}
	f.wantLeft(f.undoAs(changes.Request{}), "d/a: changed after")
	for _, want := range []string{"first", "second", "third"} {
		f.undoAs(changes.Request{Force: true, Paths: f.paths("d/a")})
		f.wantOutput("cat d/a", want)
	}
	f.wantLeft(f.undoAs(changes.Request{Force: true}))
	f.wantOutput("cat d/a", "first")
}

func TestWhatYouSavedDuringACommandCanBeHadBack(t *testing.T) {
	f := newFixture(t, "")
	f.call("echo yours >notes.md")
	f.call("rm notes.md")
	if out := f.undoAs(changes.Request{Force: true}); out.Changed() {
		t.Errorf("got %+v", out)
	}
	f.undoAs(changes.Request{Force: true, Paths: f.paths("notes.md")})
	f.wantOutput("cat notes.md", "yours")
}

// second returns another run in the same workspace.
func (f *fixture) second() *fixture {
	other := &fixture{tester: f.tester, Options: f.Options}
	f.Cleanup(other.stop)
	return other
}

func (f *fixture) asOther() []changes.Other {
	return []changes.Other{{Run: "other", Workspace: f.Workspace, Records: f.records}}
}

// lasting has each of the run's calls seem to have taken that long, and to have ended when it did.
func (f *fixture) lasting(d time.Duration) {
	for i, r := range f.records {
		f.records[i].Started = r.Time().Add(-d)
	}
}

func TestAnotherRunsEditsAreLeft(t *testing.T) {
	f := newFixture(t, "mkdir sub; echo 0 >ours; echo 0 >sub/theirs; echo 0 >sub/both")
	other := f.second()
	other.Workspace = filepath.Join(f.Workspace, "sub")
	done := f.begin()
	f.sh("echo 1 >ours; echo 1 >sub/both")
	other.call("echo 2 >theirs", "theirs")
	other.call("echo 3 >theirs", "theirs")
	other.call("echo 2 >>both", "both")
	f.must(f.keep(done()))

	out := f.undoAs(changes.Request{Others: other.asOther()})
	f.wantLeft(out, "sub/both: run other was at work")
	f.wantSkipped(out, "sub/theirs")
	f.wantOutput("cat ours sub/theirs sub/both", "0\n3\n1\n2")

	other.wantLeft(other.undoAs(changes.Request{Others: f.asOther()}))
	f.wantOutput("cat sub/theirs sub/both", "0\n1")
}

func TestAChangeDuringTwoCommands(t *testing.T) {
	f := newFixture(t, "echo 0 >a")
	other := f.second()
	done := f.begin()
	other.call("echo 1 >a")
	f.must(f.keep(done()))

	f.lasting(time.Hour)
	other.lasting(time.Hour)
	f.wantLeft(f.undoAs(changes.Request{Others: other.asOther()}), "a: run other")
	other.wantLeft(other.undoAs(changes.Request{Others: f.asOther()}), "a: run other")

	other.lasting(time.Second)
	f.wantLeft(f.undoAs(changes.Request{Others: other.asOther()}), "a: run other")
	other.wantLeft(other.undoAs(changes.Request{Others: f.asOther()}))
	f.wantOutput("cat a", "0")
}

func TestWhatAnotherRunDidAfterACrashIsLeft(t *testing.T) {
	f := newFixture(t, "echo 0 >ours; echo 0 >theirs")
	done := f.begin()
	f.sh("rm ours")
	done()
	other := f.second()
	other.call("rm theirs")
	f.wantLeft(f.undoAs(changes.Request{Others: other.asOther()}), "theirs: run other")
	f.wantOutput("ls", "ours")
}

func TestARunJustBeforeClaimsNothing(t *testing.T) {
	f := newFixture(t, "echo 0 >a")
	other := f.second()
	other.call("echo 1 >a", "a")
	f.call("echo 2 >a")
	f.wantLeft(f.undoAs(changes.Request{Others: other.asOther()}))
	f.wantOutput("cat a", "1")
}

func TestAFolderMovedInAfterACrashIsLeftWhole(t *testing.T) {
	f := newFixture(t, "mkdir -p swapped ../old/deep ../spare; echo 0 >swapped/a; echo 1 >../old/deep/a; echo 1 >../spare/a")
	time.Sleep(50 * time.Millisecond) // those files are then older than the call by any clock
	done := f.begin()
	f.sh("mkdir made ../young; echo 1 >made/a; echo 1 >../young/a")
	opening := f.records[0]
	opening.Ended = done().Ended // as the call's last sign of life
	f.records = []changes.Record{opening}

	time.Sleep(50 * time.Millisecond)
	f.sh("mv ../old ../young .; mv swapped ..; mv ../spare swapped")
	out := f.undoAs(changes.Request{})
	f.wantOutput("ls; cat old/deep/a young/a swapped/a", "old\nswapped\nyoung\n1\n1\n1")
	if !slices.Contains(out.Doubtful, "made/a") || out.Complete() {
		t.Errorf("got %+v", out)
	}
	f.undoAs(changes.Request{Force: true, Paths: f.paths("swapped/a")})
	f.wantOutput("cat old/deep/a swapped/a", "1\n0")
}
