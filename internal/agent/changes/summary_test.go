package changes_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSummaryLeavesOutWhatWasDirty(t *testing.T) {
	f := newFixture(t, "seq 20 >a; echo 1 >dirty; echo 1 >back; echo 1 >gone"+commit+"echo 21 >>a; echo 2 >dirty")
	f.call("(echo 0; seq 21) >a", "a")
	f.call("echo 2 >back; rm gone; mkdir d; printf new >d/new")
	f.call("echo 1 >back")
	var got string
	for _, file := range f.summary().Files {
		got += fmt.Sprintf("%s %s +%d -%d\n%s", file.Status, file.Path, file.Added, file.Removed, file.Diff)
	}
	want := `modified a +1 -0
--- a/a
+++ b/a
@@ -1,3 +1,4 @@
+0
 1
 2
 3
created d/new +1 -0
--- /dev/null
+++ b/d/new
@@ -0,0 +1,1 @@
+new
\ No newline at end of file
deleted gone +0 -1
--- a/gone
+++ /dev/null
@@ -1,1 +0,0 @@
-1
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestGitAppliesTheDiffs(t *testing.T) {
	f := newFixture(t, `seq 3000 >a; printf 'x\r\ny' >'b c'; echo 1 >gone`+commit)
	f.call(`seq 3000 | sed 's/00$/xx/' >a; printf 'x\r\nz\r\n' >'b c'; rm gone; echo 1 >'q"t'`)
	after := f.state()
	var patch string
	for _, file := range f.summary().Files {
		patch += file.Diff
	}
	f.undo()
	f.must(os.WriteFile(filepath.Join(f.Workspace, "../patch"), []byte(patch), 0o600))
	f.sh("git apply ../patch")
	f.wantState(after)
}

func TestSummarySaysWhatItLeavesOut(t *testing.T) {
	f := newFixture(t, "echo '*.log' >.gitignore; echo 1 >mode")
	f.Private = func(path string) bool { return path == "id_rsa" }
	f.call(`printf '\0' >binary; seq 400000 >huge; echo key >id_rsa; echo 1 >job.log; ln -s mode link; seq 20000 >long; chmod 755 mode
		mkdir z; seq 15000 >z/0; for i in $(seq 9); do ln z/0 z/0$i; done; for i in $(seq 1000); do : >z/$i; done`)
	s := f.summary()
	notes, size := map[string]string{}, 0
	for _, file := range s.Files {
		notes[string(file.Path)], size = strings.Join(file.Notes, "; "), size+len(file.Diff)
	}
	for path, want := range map[string]string{
		"binary": "not UTF-8", "huge": "larger than", "id_rsa": "private", "job.log": "ignored", "link": "points to mode",
		"long": "lines of the diff are left out", "mode": "mode -rwxr-xr-x", "z/09": "summary is full",
	} {
		if !strings.Contains(notes[path], want) {
			t.Errorf("%s has the notes %q, want %q", path, notes[path], want)
		}
	}
	if len(s.Files) != 1000 || s.More != 17 || size > 512<<10 {
		t.Errorf("%d files, %d more, %d bytes of diffs", len(s.Files), s.More, size)
	}
}
