package changes_test

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/sandbox"
)

// The store is small, so that a few KiB are too much to save.
func TestNoCommandDestroysWhatUndoCannotBringBack(t *testing.T) {
	need.Program(t, "bwrap")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	seed()
	names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "data", "x.db", "build", "node_modules"}), 1, 3)
	paths := rapid.Map(names, func(names []string) string { return strings.Join(names, "/") })
	commands := rapid.SampledFrom([]string{
		"rm -rf $1", "rm -rf * .gitignore", "mv $1 $2", "mv ${1%%/*} moved", "echo x >$1", "cp -r $2 $1", "ln -sfn $2 $1",
		"ln -f $1 hard; : >hard", "find . -type f -exec truncate -s 1 {} +", "git clean -fdx", "echo '*' >.gitignore",
		"chmod -R 700 ${1%%/*}", "chmod -R 700 .", "touch ${1%%/*}/CACHEDIR.TAG", "gzip -r ${1%%/*}",
	})

	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, `printf 'data\nbuild\n*.db\n' >.gitignore`)
		f.StoreLimit = 1 << 20
		var existing []string
		for i := range rapid.IntRange(3, 12).Draw(t, "files") {
			path := paths.Draw(t, "file")
			size := rapid.SampledFrom([]int{1, 20_000, 70_000}).Draw(t, "size")
			name := filepath.Join(f.Workspace, path)
			_ = os.MkdirAll(filepath.Dir(name), 0o755) // a file may stand in the way
			_ = os.WriteFile(name, fmt.Appendf(nil, "%*d", size, i), 0o644)
			existing = append(existing, path)
			if i == 1 && rapid.Bool().Draw(t, "git") {
				f.sh("true" + commit)
			}
		}
		if rapid.IntRange(0, 9).Draw(t, "store") == 9 {
			f.sh(": >../store")
		}
		before := f.state()
		maps.DeleteFunc(before, func(path, _ string) bool { return strings.Contains(path, "node_modules") })

		box, err := sandbox.New(sandbox.Config{Workspace: f.Workspace})
		f.must(err)
		targets := rapid.SampledFrom(existing)
		for range rapid.IntRange(1, 3).Draw(t, "commands") {
			done := f.begin()
			args := []string{"sh", "-c", commands.Draw(t, "command"), "sh", targets.Draw(t, "$1"), targets.Draw(t, "$2")}
			command := sandbox.Command{Args: args, Stdout: io.Discard, Stderr: io.Discard}
			command.Locks = f.track().Locks()
			_, err := box.Run(t.Context(), command)
			f.must(err)
			f.must(f.keep(done()))
		}

		out := f.undo()
		after := f.state()
		for _, path := range slices.Sorted(maps.Keys(before)) {
			if after[path] != before[path] {
				t.Fatalf("%s is %.40q, want %.40q; undo gave %+v", path, after[path], before[path], out)
			}
		}
	})
}
