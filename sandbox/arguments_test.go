package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/need"
)

// BenchmarkTrue compares Run with the bare program, given the same arguments.
// BENCH_WORKSPACE names a folder to use in place of an empty one.
func BenchmarkTrue(b *testing.B) {
	b.Setenv("XDG_CACHE_HOME", b.TempDir())
	box, err := New(Config{Workspace: cmp.Or(os.Getenv("BENCH_WORKSPACE"), b.TempDir())})
	if err != nil {
		b.Fatal(err)
	}
	p, err := box.ready()
	if err != nil {
		need.Missing(b, err)
	}
	b.Run("bare", func(b *testing.B) {
		args := append(box.arguments(p, nil), "true")
		for b.Loop() {
			if err := exec.Command(p.program, args...).Run(); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("sandbox", func(b *testing.B) {
		var out strings.Builder
		for b.Loop() {
			if exit, err := box.Run(b.Context(), Command{Args: []string{"true"}, Stdout: &out, Stderr: &out}); err != nil || exit.Code != 0 || exit.Strays {
				b.Fatal(exit, err)
			}
		}
	})
}
