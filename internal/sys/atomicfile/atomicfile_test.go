package atomicfile_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/astralis-go/astralis/internal/sys/atomicfile"
)

func TestOnlyACommitReplaces(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	check := func(err error, want string, perm fs.FileMode) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		got, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		if info, err := os.Stat(path); err != nil || string(got) != want || info.Mode() != perm || len(entries) != 1 {
			t.Fatalf("the file has %q (%v, %v) in %v; want %q and %v", got, info, err, entries, want, perm)
		}
	}
	check(atomicfile.Write(path, []byte("first"), 0o600), "first", 0o600)
	check(os.Chmod(path, 0o666), "first", 0o666)
	check(atomicfile.Write(path, []byte("second"), 0o600), "second", 0o666)

	draft, err := atomicfile.Create(path, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	_, err = draft.WriteString("third")
	draft.Discard()
	check(err, "second", 0o666)
}
