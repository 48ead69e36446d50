package eval

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/astralis-go/astralis/internal/sys/dirs"
)

func TestACopyKeepsLinksAndModes(t *testing.T) {
	dir := t.TempDir()
	folder := fstest.MapFS{"bin/run": {Mode: 0o555}, "link": {Data: []byte("bin/run"), Mode: os.ModeSymlink}, ".astralis/runs/x": {}}
	if err := copyInto(t.Context(), dir, folder, "."); err != nil {
		t.Fatal(err)
	}
	target, _ := os.Readlink(filepath.Join(dir, "link"))
	if info, err := os.Stat(filepath.Join(dir, "link")); err != nil || info.Mode()&0o700 != 0o700 || target != "bin/run" || dirs.Exists(filepath.Join(dir, ".astralis")) {
		t.Error(info, target, err)
	}
}

func TestACopyOfAWorktreeIsCutOffFromItsRepository(t *testing.T) {
	dir := t.TempDir()
	err := copyInto(t.Context(), dir, fstest.MapFS{".git": {Data: []byte("gitdir: /elsewhere")}, "file": {}}, ".")
	if err != nil || dirs.Exists(filepath.Join(dir, ".git")) || !dirs.Exists(filepath.Join(dir, "file")) {
		t.Errorf("want the file, and no .git: %v", err)
	}
}

func TestFigures(t *testing.T) {
	for share, want := range map[float64]string{0: "0%", 0.29: "29%", 2.0 / 3: "66.6%", 0.9999: "99.9%", 1: "100%"} {
		if got := Percent(&share); got != want {
			t.Errorf("%v is %s", share, got)
		}
	}
	if times := []float64{1, 2, 3, 4, 100}; *percentile(times, 50) != 3 || *percentile(times, 95) != 100 {
		t.Error("the percentiles are wrong")
	}
}
