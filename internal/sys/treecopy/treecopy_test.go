//go:build unix

package treecopy_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/sys/treecopy"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestALiveCopyKeepsModesAndTimesAndSharesNoFile(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	name := "deep/er/tool"
	if runtime.GOOS == "linux" {
		name += "\xff"
	}
	written := time.Date(2020, 1, 2, 3, 4, 5, 6000, time.UTC)
	must(t,
		os.MkdirAll(filepath.Join(from, "deep/er"), 0o755),
		os.WriteFile(filepath.Join(from, name), []byte("old"), 0o750),
		os.Chtimes(filepath.Join(from, name), written, written),
		os.WriteFile(filepath.Join(from, "skipped"), nil, 0o600),
		os.Symlink("nowhere", filepath.Join(from, "link")),
		syscall.Mkfifo(filepath.Join(from, "pipe"), 0o600),
	)
	must(t, treecopy.Copy(t.Context(), to, treecopy.Folder(from), ".", treecopy.Options{
		Live:   true,
		Skip:   func(name string, _ fs.DirEntry) bool { return name == "skipped" },
		Relink: func(target string) string { return target + " else" },
	}))

	info, err := os.Stat(filepath.Join(to, name))
	if err != nil || info.Mode() != 0o750 || !info.ModTime().Equal(written) {
		t.Errorf("the copy is %v, %v", info, err)
	}
	if target, err := os.Readlink(filepath.Join(to, "link")); target != "nowhere else" {
		t.Errorf("the link leads to %q, %v", target, err)
	}
	if entries, _ := os.ReadDir(to); len(entries) != 2 {
		t.Errorf("the copy has %v, want only deep and link", entries)
	}
	must(t, os.WriteFile(filepath.Join(to, name), []byte("new"), 0))
	if text, _ := os.ReadFile(filepath.Join(from, name)); string(text) != "old" {
		t.Errorf("the original has become %q", text)
	}
}

func TestACopyStopsWithItsContext(t *testing.T) {
	from := t.TempDir()
	must(t, os.WriteFile(filepath.Join(from, "file"), nil, 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := treecopy.Copy(ctx, t.TempDir(), treecopy.Folder(from), ".", treecopy.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
