package changes_test

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func randomPath(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c d", "x.log"}), 1, 3).Draw(t, "path"), "/")
}

func randomText(t *rapid.T) []byte {
	return []byte(strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"x", "y", "\n", "\r\n", "\x00"}), 0, 4).Draw(t, "text"), ""))
}

// scramble makes random changes. Many fail, as a file may stand in the way.
func scramble(t *rapid.T, root *os.Root, most int) {
	for range rapid.IntRange(1, most).Draw(t, "changes") {
		name := randomPath(t)
		_ = root.MkdirAll(filepath.Dir(name), 0o755)
		switch rapid.IntRange(0, 7).Draw(t, "change") {
		case 0, 1, 2:
			_ = root.WriteFile(name, randomText(t), 0o644)
		case 3:
			_ = root.RemoveAll(name)
		case 4:
			_ = root.Rename(randomPath(t), name)
		case 5:
			_ = root.Symlink(randomPath(t), name)
		case 6:
			_ = root.Chmod(name, rapid.SampledFrom([]fs.FileMode{0o700, 0o755, 0o775}).Draw(t, "mode"))
		case 7:
			_ = root.Mkdir(name, 0o750)
		}
	}
}

// seed makes the search short and the same each time, unless a seed was given.
func seed() {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
		_ = flag.Set("rapid.checks", "40")
	}
}

func TestUndoRestoresEveryByte(t *testing.T) {
	seed()
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, "echo '* text=auto' >.gitattributes")
		if rapid.Bool().Draw(t, "watch") {
			f.watch()
		}
		root, err := os.OpenRoot(f.Workspace)
		f.must(err)
		defer root.Close()
		scramble(t, root, 15)
		if rapid.Bool().Draw(t, "git") {
			f.sh("true" + commit)
			scramble(t, root, 4)
			f.sh("git add -A")
			scramble(t, root, 4)
		}
		before := f.state()

		for range rapid.IntRange(1, 5).Draw(t, "calls") {
			var paths []string
			if rapid.Bool().Draw(t, "direct") {
				paths = []string{randomPath(t)}
			}
			done := f.begin(paths...)
			if paths == nil {
				scramble(t, root, 6)
			} else {
				_ = root.MkdirAll(filepath.Dir(paths[0]), 0o755)
				_ = root.WriteFile(paths[0], randomText(t), 0o644)
			}
			if closing := done(); rapid.IntRange(0, 3).Draw(t, "crash") < 3 {
				f.must(f.keep(closing))
			} else {
				f.stop()
			}
			// Nobody else edits here, so no change is too late to be a crashed call's.
			f.records[len(f.records)-1].Ended = time.Now().Add(time.Hour)
		}
		after := f.state()

		f.wantLeft(f.undo())
		f.wantState(before)
		f.wantLeft(f.undo())
		f.wantState(after)
	})
}
