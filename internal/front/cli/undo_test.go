package cli_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/dev/clitest"
)

func TestUndoAsksATerminalAboutWhatACommandChanged(t *testing.T) {
	t.Parallel()
	u := newUser(t, `call write {"path":"written.txt","content":"1"} && call bash {"command":"echo 1 >notes.md"}
		say done`)
	u.run("run", "make files", "--mode", "unbound")
	answer := func(word string, status int, args ...string) {
		s := u.onTerminal(u.command(append([]string{"undo"}, args...)...))
		s.expect("would remove  notes.md *\r\nwould remove  written.txt\r\n")
		s.expect("Go ahead?")
		s.enter(word + "\n")
		s.exits(status)
	}
	want := func(files string) {
		t.Helper()
		if got := strings.Join(slices.Sorted(maps.Keys(u.files())), " "); got != files {
			t.Fatalf("the folder has %q, want %q", got, files)
		}
	}
	answer("n", 1)
	want("notes.md written.txt")
	answer("skip", 1)
	want("notes.md")
	u.onTerminal(u.command("redo")).exits(0)
	answer("y", 0)
	want("")
	u.run("redo")
	u.onTerminal(u.command("undo", "--yes")).exits(0)
	want("")
}

// files returns the text of each file in the project.
func (u *user) files() map[string]string {
	files := map[string]string{}
	u.check(filepath.WalkDir(u.Dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			name := strings.TrimPrefix(path, u.Dir+"/")
			files[name] = u.Read(name)
		}
		return err
	}))
	return files
}

func TestAKilledUndoLeavesNoTemporaryFileAndGoesOn(t *testing.T) {
	t.Parallel()
	u := newUser(t, "call bash {\"command\":\"rm ./*\"}\nsay done")
	for i := range 20 {
		u.Write(fmt.Sprint("data", i), strings.Repeat(fmt.Sprintln(i), 1<<20))
	}
	before := u.files()
	u.run("run", "remove them", "--mode", "unbound")
	temporary := func() bool {
		found, _ := filepath.Glob(filepath.Join(u.Dir, ".astralis-*"))
		return len(found) > 0
	}
	undo := u.command("undo")
	u.check(undo.Start())
	for deadline := time.Now().Add(time.Minute); !temporary() && time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
		if _, err := os.Stat(filepath.Join(u.Dir, "data9")); err == nil { // it comes last
			break
		}
	}
	_ = undo.Process.Kill() // on a busy machine, it may have ended
	_ = undo.Wait()
	if !clitest.Eventually(func() bool { return !temporary() }) {
		t.Fatal("a temporary file is left")
	}
	_ = u.command("undo").Run() // it fails if the first one did end
	if !maps.Equal(u.files(), before) {
		t.Error("the second undo did not finish the work")
	}
}
