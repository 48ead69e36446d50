package changes_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/agent/changes"
)

func BenchmarkRepository(b *testing.B) {
	for _, files := range []int{20, 200, 100_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			f := newFixture(b, "")
			for i := range files {
				dir := filepath.Join(f.Workspace, fmt.Sprint(i/1000), fmt.Sprint(i/20))
				f.must(os.MkdirAll(dir, 0o755))
				// Contents repeat, so that committing them is quick.
				f.must(os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), []byte(strings.Repeat(fmt.Sprintf("%7d\n", i%500), 256)), 0o644))
			}
			f.sh("true" + commit)
			time.Sleep(50 * time.Millisecond) // files that are very new are read on every scan

			edits := 0
			call := func(edit bool, paths ...string) changes.Record {
				_, done, err := f.track().Begin(b.Context(), paths...)
				f.must(err)
				if edits++; edit {
					f.must(os.WriteFile(filepath.Join(f.Workspace, "0/0/0"), fmt.Append(nil, edits), 0o644))
				}
				return done()
			}
			run := func(name string, step func()) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						step()
					}
				})
			}
			run("run without changes", func() { f.track(); f.stop() })
			run("baseline", func() { f.stop(); call(false) })
			run("command", func() { call(false) })
			run("command that edits", func() { call(true) })
			run("direct edit", func() { call(true, "0/0/0") })
			run("git status, to compare", func() { f.sh("git --no-optional-locks status --short") })

			f.stop()
			f.call("rm -r [0-9]*")
			run("summary of deleting everything", func() { f.summary() })
		})
	}
}
