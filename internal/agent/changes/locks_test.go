package changes_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/agent/changes"
)

// wantLocks checks the locks for a command, each written as "path" or "path-exception".
func (f *fixture) wantLocks(want string) {
	f.Helper()
	done := f.begin()
	var got []string
	for _, lock := range f.track().Locks() {
		var names []string
		for _, path := range append([]string{lock.Path}, lock.Except...) {
			name, err := filepath.Rel(f.Workspace, path)
			f.must(err)
			names = append(names, name)
		}
		got = append(got, strings.Join(names, "-"))
	}
	f.must(f.keep(done()))
	if strings.Join(got, " ") != want {
		f.Fatalf("got the locks %q, want %q", got, want)
	}
}

func TestOnlyWhatIsKnownToBeRebuildableGoesUnlocked(t *testing.T) {
	for _, c := range []struct{ dir, setUp, locks string }{
		{"node_modules", "", ""},
		{"node_modules", ": >node_modules/patched.js" + commit, "node_modules/big"},
		{"x", ": >x/CACHEDIR.TAG", ""},
		{".venv", ": >.venv/pyvenv.cfg", ""},
		{"x", ": >x/pyvenv.cfg", "x/big"},
		{"x", ": >x/pyvenv.cfg; echo x >.gitignore", ""},
		{"target", "echo target >.gitignore; : >Cargo.toml", ""},
		{"target", "echo target >.gitignore; : >package.json", "target/big"},
		{"build", ": >package.json", "build/big"},
		{"data/build", "echo data >.gitignore; : >data/package.json", "data/build/big"},
		{"data/node_modules", "echo data >.gitignore", ""},
		{"data/a/b/.git", "echo data >.gitignore", "data/a/b/.git"},
		{"bin", `echo bin >.gitignore; printf '\177ELF' >bin/big`, ""},
		{"bin", `echo bin >.gitignore; printf '!<arch>\n/ ' >bin/big`, ""},
		{"bin", `echo bin >.gitignore; printf '!<arch>\ndebian-binary' >bin/big`, "bin/big"},
		{"bin", `echo bin >.gitignore; printf '\177ELF456789abcdef\004' >bin/big`, "bin/big"},
		{"bin", `printf '\177ELF' >bin/big`, "bin/big"},
	} {
		t.Run(c.dir, func(t *testing.T) {
			t.Parallel()
			newFixture(t, "mkdir -p "+c.dir+"\n"+c.setUp+sparse(c.dir+"/big", 70)).wantLocks(c.locks)
		})
	}
}

func TestManyLocksBecomeOne(t *testing.T) {
	const big = "; for i in $(seq $n); do dd of=$d/$i bs=1 count=0 seek=99999999 2>/dev/null; done"
	newFixture(t, "mkdir -p data/src; echo 1 >data/load.py; n=40 d=data"+big).wantLocks("data-data/src-data/load.py")
	newFixture(t, "mkdir src; n=610 d=."+big).wantLocks(".-src")

	f := newFixture(t, "echo data >.gitignore; mkdir data; cd data; seq 10001 | xargs touch")
	f.wantLocks("data")
	f.call("mv data moved")
	f.wantLocks("moved")
}

func TestARunsOwnLargeFilesAreNotLocked(t *testing.T) {
	f := newFixture(t, "echo 1 >grown"+sparse("theirs", 70))
	f.Run = "first"
	f.call(sparse("app", 70) + sparse("grown", 70) + sparse("shared", 70))
	f.call(sparse("app", 71))
	f.wantLocks("theirs")

	f.stop()
	f.sh(sparse("shared", 72))
	f.call("mv theirs moved")
	f.wantLocks("moved shared")

	f.stop()
	f.Run = "second"
	f.wantLocks("app grown moved shared")
}

func TestARunsOwnFolderIsLockedOnceYouChangeIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "echo data >.gitignore")
	f.Run = "chat"
	f.call("mkdir -p data/sub; cd data/sub; seq 10001 | xargs touch")
	f.call("echo 1 >data/sub/1")
	f.wantLocks("")
	f.stop()
	f.wantLocks("")

	f.sh("echo mine >data/sub/2")
	f.wantLocks("data")
	f.stop()
	f.wantLocks("data")
}

func TestManyFilesAtTheTopGetMoreRoom(t *testing.T) {
	f := newFixture(t, "echo '*.jpg' >.gitignore; for i in $(seq 360); do printf %1024d $i >$i.jpg; done")
	f.StoreLimit = 4 << 20
	f.wantLocks("")
}

func TestCheckSaved(t *testing.T) {
	f := newFixture(t, "echo 1 >small"+sparse("large", 70))
	f.call(sparse("own", 70))
	for name, saved := range map[string]bool{"small": true, "new": true, "own": true, "large": false} {
		done := f.begin(name)
		if err := f.track().CheckSaved(f.records[len(f.records)-1]); (err == nil) != saved {
			t.Errorf("%s: got %v", name, err)
		}
		done()
	}
}

func TestLocksFollowTheStore(t *testing.T) {
	f := newFixture(t, "echo 1 >a; : >../store")
	f.wantLocks(".")
	f.sh("rm ../store")
	f.wantLocks("")

	f.sh("rm -r ../store")
	f.records = nil
	f.call("rm a")
	f.wantLeft(f.undo())
	f.wantOutput("cat a", "1")
}

func TestUnreadableIsLocked(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can read everything")
	}
	newFixture(t, "mkdir d e; echo 1 >a; echo 1 >e/a; chmod 0 a d; chmod 600 e").wantLocks("a d e")
}

func TestAddedFolderIsUndoneOnlyIfTheUserAddedIt(t *testing.T) {
	f := newFixture(t, "mkdir ../lib ../other; echo 1 >../lib/a; echo 2 >../other/a")
	lib := f.sh("cd ../lib; pwd -P")
	f.Added = []string{lib}
	var err error
	f.tracker, err = changes.TrackAdded(f.Options, lib)
	f.must(err)
	r := f.call("echo 2 >../lib/a")
	if files := f.summary().Files; len(files) != 1 || string(files[0].Path) != lib+"/a" || files[0].Added != 1 {
		t.Errorf("got %+v", files)
	}

	r.Folder = changes.Path(filepath.Join(lib, "../other"))
	f.must(f.keep(r))
	f.wantLeft(f.undo(), string(r.Folder)+": the store has no note")
	f.wantOutput("cat ../lib/a ../other/a", "1\n2")
	f.wantLeft(f.undo())
	f.wantOutput("cat ../lib/a", "2")

	f.records = nil
	f.tracker, err = changes.TrackAdded(f.Options, lib)
	f.must(err)
	f.call("chmod 700 ../lib")
	if out := f.undo(); len(out.Restored) != 1 || string(out.Restored[0]) != lib {
		t.Errorf("got %+v", out)
	}
	f.wantOutput("ls -ld ../lib | cut -c-10", "drwxr-xr-x")
}
