package changes_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/agent/changes"
)

func TestUndoAndRedo(t *testing.T) {
	for _, c := range []struct{ name, before, call, paths string }{
		{"bytes", "echo 1 >a; echo 2 >b; : >c", "echo 3 >a; rm b c; echo 4 >d", ""},
		{"same size and time", "echo 1 >a; touch -t 200101010101 a", "echo 2 >a; touch -t 200101010101 a", ""},
		{"modes", "echo 1 >a; mkdir d e; chmod 4755 a; chmod 1777 e", "chmod 600 a; chmod 700 d; rmdir e", ""},
		{"the workspace's mode", "echo 1 >a", "chmod -R 700 .", ""},
		{"a folder that is read-only again", "mkdir d; echo 1 >d/a; chmod 555 d", "chmod 755 d; rm d/a; chmod 555 d", ""},
		{"a small output folder", "echo build >.gitignore; : >package.json; mkdir -p build/keys; echo 1 >build/keys/signing.p12", "rm -r build", ""},
		{"data beside a virtualenv", "echo x >.gitignore; mkdir x; : >x/pyvenv.cfg; echo 1 >x/results.csv", "rm -r x", ""},
		{"read-only folders", "mkdir d; echo 1 >d/a; chmod 555 d", "chmod 755 d; mv d e; chmod 500 e", ""},
		{"links", "echo 1 >a; ln -s a l; ln -s /nowhere m", "rm l m a; ln -s b a; echo 2 >l", ""},
		{"file and folder swap", "echo 1 >a; mkdir -p d/e; echo 2 >d/e/f", "mv a t; mv d a; mv t d", ""},
		{"folder becomes a link", "mkdir d e; echo 1 >d/a; echo 2 >e/a", "rm -r d; ln -s e d", ""},
		{"odd names", `echo 1 >'"q'; echo 2 >"$(printf 'a\nb')"`, `rm ./*; echo 3 >-é`, ""},
		{"many", "mkdir d; for i in $(seq 250); do echo $i >d/$i; done", "mv d e", ""},
		{"dirty repository", "echo 1 >a; echo 1 >b; echo 1 >c" + commit + "echo 2 >a; git add a; echo 3 >a; echo 4 >u; rm c", "rm a b u; echo 5 >c", ""},
		{"converted line ends", `echo '* text' >.gitattributes; printf 'a\r\n' >a` + commit, "echo b >a", ""},
		{"a filter that keeps the size", `git init -q; git config filter.f.clean 'tr a-z A-Z'; echo 'a filter=f' >.gitattributes; echo low >a` + commit, "rm a", ""},
		{"sha256 repository", "git init -q --object-format=sha256; echo 1 >a" + commit, "rm a", ""},
		{"ignored file", "echo .env >.gitignore; echo 1 >.env" + commit, "rm .env", ""},
		{"ignored data", "printf 'data\n*.db\n' >.gitignore; mkdir -p data/raw; echo 1 >data/raw/x.csv; seq 300000 >dev.db" + commit, "rm -r data; : >dev.db", ""},
		{"a small cache that git would list", "", "mkdir -p p/__pycache__; echo 1 >p/__pycache__/a.pyc", ""},
		{"tracked in an ignored folder", "mkdir d; echo 1 >d/a" + commit + "echo d >.gitignore", "echo 2 >d/a", ""},
		{"rules dropped", "echo d >.gitignore; mkdir d; echo 1 >d/a", "rm .gitignore", ""},
		{"rules added", "mkdir d; echo 1 >d/a", "echo d >.gitignore; echo 2 >d/a; echo 3 >d/b", ""},
		{"edit in a cache", "mkdir d; : >d/CACHEDIR.TAG; echo 1 >d/a", "echo 2 >d/a; mkdir d/e; echo 3 >d/e/b", "d/a d/e/b"},
		{"edit through links", "mkdir d; echo 1 >d/a; ln -s d/a l; ln -s d/new m", "echo 2 >l; echo 3 >m", "l m"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, c.before)
			before := f.state()
			f.call(c.call, strings.Fields(c.paths)...)
			after := f.state()
			f.wantLeft(f.undo())
			f.wantState(before)
			f.wantLeft(f.undo())
			f.wantState(after)
		})
	}
}

func TestNamesThatAreNotUTF8(t *testing.T) {
	f := newFixture(t, "")
	if os.WriteFile(filepath.Join(f.Workspace, "\xff"), []byte("1"), 0o644) != nil {
		t.Skip("the file system refuses such names")
	}
	f.must(os.Symlink("\xfe", filepath.Join(f.Workspace, "l")))
	before := f.state()
	f.call("rm ./*")
	f.wantLeft(f.undo())
	f.wantState(before)
}

func TestOthersWorkIsLeftAlone(t *testing.T) {
	f := newFixture(t, "for n in a later between theirs; do echo 0 >$n; done")
	f.call("rm a; echo 1 >later; echo 1 >between; mkdir d; echo 1 >d/ours")
	f.sh("echo 2 >between; echo 2 >theirs")
	f.call("echo 3 >>between")
	f.sh("echo 4 >later; echo 4 >b; echo 4 >d/mine")
	out := f.undoAs(changes.Request{})
	f.wantLeft(out, "between: changed between", "d: it still holds", "later: changed after")
	f.wantSkipped(out, "theirs")
	f.wantOutput("cat a later between theirs b; ls d", "0\n4\n2\n2\n4\nmine")
}

func TestUndoingTwiceChangesNothing(t *testing.T) {
	f := newFixture(t, "echo 1 >a")
	f.call("mv a b")
	run := f.records
	if out := f.undo(); fmt.Sprint(out.Restored, out.Removed) != "[a] [b]" {
		t.Errorf("first undo: %+v", out)
	}
	f.records = run
	if out := f.undo(); out.Changed() || !out.Complete() || f.records != nil {
		t.Errorf("second undo: %+v", out)
	}
}

func TestWhatWasNotSavedIsListedAndNeverDeleted(t *testing.T) {
	f := newFixture(t, `mkdir node_modules .tox sub sub/.git; echo 1 >node_modules/a; echo 1 >.tox/a; mkfifo pipe`+sparse("huge", 70)+sparse("x.bin", 2))
	f.StoreLimit = 32 << 20
	f.call("mv huge huge2; mv x.bin x; mv node_modules deps; rm -r .tox pipe sub")
	f.finish(false)
	f.wantLeft(f.undo(), ".tox: not saved", "huge: not saved: it is larger", "huge2: it seems to be a moved",
		"node_modules: not saved", "pipe: not saved", "sub/.git: not saved", "x: it seems to be a moved", "x.bin: not saved: there was too much")
	f.wantOutput("ls deps/a huge2 x", "deps/a\nhuge2\nx")
}

func TestChangesInUnsavedFoldersAreAdmitted(t *testing.T) {
	f := newFixture(t, "echo '/[a-z]*' >.gitignore; mkdir data edited idle; for d in *; do : >$d/CACHEDIR.TAG; done; echo 1 >data/a; touch -t 200101010101 *"+commit)
	f.call("git tag v1; git status")
	f.call("echo 1 >edited/a", "edited/a")
	f.call("rm data/a; mkdir cache; echo 1 >cache/CACHEDIR.TAG")
	f.finish(false)
	out := f.undo()
	f.wantLeft(out, "data: not saved")
	f.wantSkipped(out, "cache")
	f.wantOutput("ls edited", "CACHEDIR.TAG")
}

func TestUnreadableFilesAreNotTakenForDeleted(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can read everything")
	}
	f := newFixture(t, "mkdir d e; echo 1 >d/a; echo 1 >e/a; chmod 0 e")
	f.call("chmod 0 d; chmod 755 e")
	f.wantLeft(f.undo())
	f.wantOutput("chmod 755 e; cat d/a e/a", "1\n1")
}

func TestClosedFoldersHideNothing(t *testing.T) {
	for _, call := range []string{
		"echo 22 >a/b/f; find a -depth -exec chmod 644 {} +",
		"echo 22 >a/b/f; chmod 0 a/b/f",
		"mkdir n; echo 2 >n/f; chmod 0 n",
		"echo 22 >a/b/f; chmod 644 .",
		"rm a/b/f; chmod 0 .",
	} {
		t.Run(call, func(t *testing.T) {
			f := newFixture(t, "mkdir -p a/b; echo 1 >a/b/f")
			before := f.state()
			f.call(call)
			f.wantLeft(f.undo())
			f.must(os.RemoveAll(filepath.Join(f.Workspace, ".astralis")))
			f.wantState(before)
		})
	}
}

func TestWhatUndoCannotCopyIsSetAside(t *testing.T) {
	f := newFixture(t, "echo 1 >grown")
	f.call("mkdir d" + sparse("grown", 70) + sparse("d/new", 71))
	out := f.undo()
	f.wantLeft(out)
	f.wantOutput("ls; cat grown", "grown\n1")
	if len(out.SetAside) != 2 {
		t.Fatalf("got %+v", out)
	}
	f.wantOutput(fmt.Sprintf("wc -c <%s", out.SetAside[0].To), fmt.Sprint(71<<20))
	f.wantOutput(fmt.Sprintf("wc -c <%s", out.SetAside[1].To), fmt.Sprint(70<<20))

	f.wantLeft(f.undo())
	f.wantOutput("cat grown d/new | wc -c", fmt.Sprint(141<<20))
}

func TestYourFileInTheRunsFolderComesBack(t *testing.T) {
	f := newFixture(t, "")
	f.call("mkdir -p d/e; echo 1 >d/ours")
	f.sh("echo 2 >d/e/mine")
	f.call("rm -r d")
	f.wantLeft(f.undo())
	f.wantOutput("ls d; cat d/e/mine", "e\n2")
}

func TestDataInRebuildableFoldersComesBack(t *testing.T) {
	for _, c := range []struct{ setUp, dir, locks string }{
		{"mkdir .venv; : >.venv/pyvenv.cfg; echo .venv >.gitignore", ".venv/src/lib", ".venv/src/lib/.git"},
		{": >composer.json; echo vendor >.gitignore", "vendor/me/lib", "vendor/me/lib/.git"},
		{": >mix.exs; echo deps >.gitignore", "deps/lib", "deps/lib/.git"},
		{": >package.json; echo dist >.gitignore", "dist", "dist/.git"},
		{"", "node_modules/@me/lib", "node_modules/@me/lib/.git"},
		{": >package.json; echo build >.gitignore", "build", ""},
		{"mkdir env; : >env/pyvenv.cfg; echo env >.gitignore", "env", ""},
	} {
		t.Run(c.dir, func(t *testing.T) {
			t.Parallel()
			top, _, _ := strings.Cut(c.dir, "/")
			f := newFixture(t, c.setUp+"\nmkdir -p "+c.dir+" "+top+"/out "+c.locks+sparse(top+"/out/large", 40))
			f.sh("echo 1 >" + c.dir + "/work")
			f.wantLocks(c.locks)
			f.call("find " + top + " -type f -delete")
			f.undo()
			f.wantOutput("cat "+c.dir+"/work", "1")
		})
	}
}

func TestCrash(t *testing.T) {
	for _, paths := range [][]string{nil, {"a", "b", "c", "late"}} {
		t.Run(fmt.Sprint(paths), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "echo 0 >a; echo 0 >b; echo 0 >late"+commit)
			f.call("echo 1 >a")
			done := f.begin(paths...)
			time.Sleep(700 * time.Millisecond) // only the call's pulse shows that this is still its work
			f.sh("echo 2 >a; rm b; echo 2 >c; cp -Rp ../store ../crashed")
			done()
			f.stop()
			f.Store = filepath.Join(f.Store, "../crashed")

			time.Sleep(700 * time.Millisecond)
			f.sh("echo 3 >late")
			f.call("echo 4 >>a; echo 4 >d")
			if s := f.summary(); len(s.Problems) != 1 {
				t.Errorf("the summary admits to %q", s.Problems)
			}
			f.wantLeft(f.undo(), "late: changed after")
			f.wantOutput("git status --short", "M late")
		})
	}
}

func TestInterruptedCallIsRecorded(t *testing.T) {
	f := newFixture(t, "echo 1 >a")
	before := f.state()
	ctx, cancel := context.WithCancel(t.Context())
	_, done, err := f.track().Begin(ctx)
	f.must(err)
	f.sh("rm a")
	cancel()
	f.must(f.keep(done()))
	if _, _, err := f.track().Begin(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("Begin after the interruption: %v", err)
	}
	f.wantLeft(f.undo())
	f.wantState(before)
}

func TestOverlappingCalls(t *testing.T) {
	f := newFixture(t, "mkdir d; : >d/CACHEDIR.TAG; for i in 0 1 2 3; do echo 0 >d/$i; done")
	before := f.state()
	tracker := f.track()
	var mu sync.Mutex
	var workers sync.WaitGroup
	for i := range 8 {
		name, paths := fmt.Sprint(i), []string(nil)
		if i < 4 {
			name = "d/" + name
			paths = []string{name}
		}
		workers.Go(func() {
			for round := range 5 {
				opening, done, err := tracker.Begin(t.Context(), paths...)
				if err = errors.Join(err, os.WriteFile(filepath.Join(f.Workspace, name), fmt.Append(nil, round), 0o644)); err != nil {
					t.Error(err)
					return
				}
				closing := done()
				mu.Lock()
				f.records = append(f.records, opening, closing)
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	f.wantLeft(f.undo())
	f.wantState(before)
}

func TestRecordsCannotLeadOutside(t *testing.T) {
	f := newFixture(t, "mkdir ../out .git .astralis; ln -s ../out link; ln -s .git inner")
	before := f.state()
	r := changes.Record{Call: "forged"}
	paths := []string{"../out/a", filepath.Join(f.Workspace, "../out/b"), "link/c", "inner/d", ".git/e", ".GIT/f", ".astralis/g", "", ".", "x/../../out/h"}
	for _, path := range paths {
		r.Changes = append(r.Changes, changes.Change{Path: changes.Path(path), Before: changes.Version{Kind: changes.Regular}})
	}
	r.Changes = append(r.Changes, changes.Change{Path: "read", Before: changes.Version{Kind: changes.Regular, Size: 1, Hash: "../lock", Blob: "HEAD:a"}})
	f.must(f.keep(r))
	if out := f.undo(); len(out.Left) != len(r.Changes) {
		t.Errorf("got %+v", out)
	}
	f.wantState(before)
	f.wantOutput("ls ../out", "")
}

func TestNothingIsWrittenUnlessTheRecordIsKept(t *testing.T) {
	f := newFixture(t, "")
	f.call("echo 1 >a")
	full := errors.New("disk full")
	if _, err := changes.Undo(t.Context(), f.Options, changes.Request{Records: f.records}, func(changes.Record) error { return full }); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
	f.wantOutput("cat a", "1")
}

func TestOurOwnFilesAreSkipped(t *testing.T) {
	f := newFixture(t, "echo 1 >a")
	f.Store, f.Options.Skip = filepath.Join(f.Workspace, "store"), []string{filepath.Join(f.Workspace, "runs")}
	if r := f.call("mkdir .astralis runs; echo 1 >runs/a"); len(r.Changes) > 0 {
		t.Errorf("got %+v", r.Changes)
	}
}
