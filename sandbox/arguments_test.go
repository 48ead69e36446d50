package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/need"
)

func TestSeatbeltArguments(t *testing.T) {
	const workspace = `/Users/ada/a "b") (allow default`
	rules := simplify([]rule{
		{path: workspace + "/.git", access: readOnly},
		{path: workspace, access: writable},
		{path: "/usr/local/go", access: readOnly},
		{path: "/Users/ada", access: hidden},
		{path: "/Users", access: hidden},
	})
	for _, network := range []bool{false, true} {
		args := seatbeltArguments(rules, network)
		profile := args[len(args)-2]
		if want := []string{"-DPATH0=/Users", "-DPATH1=" + workspace, "-DPATH2=" + workspace + "/.git", "-p", profile, "--"}; !slices.Equal(args, want) {
			t.Fatalf("got %q", args)
		}
		const paths = `(deny file-read-data file-write* (subpath (param "PATH0")))
(allow file-read-data file-write* (subpath (param "PATH1")))
(allow file-read-data (subpath (param "PATH2")))
(deny file-write* (subpath (param "PATH2")))
`
		if !strings.HasSuffix(profile, paths) || strings.Contains(profile, `"*:*"`) != network || strings.Count(profile, "(") != strings.Count(profile, ")") {
			t.Errorf("network %v gave\n%s", network, profile)
		}
	}
}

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
