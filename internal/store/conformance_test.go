package store_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/storetest"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/journal"
)

func TestDirConforms(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return store.Dir(t.TempDir()) })
}

func TestQueueConforms(t *testing.T) {
	storetest.RunServed(t, func(t *testing.T) (a, b store.Served) {
		dir := t.TempDir()
		return store.NewQueue(dir), store.NewQueue(dir)
	})
}

// A link to itself stands for any failure of the system that passes, such as too many open files.
func TestQueueLooksAgainAtARunThatItCouldNotRead(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	q := store.NewQueue(t.TempDir())
	storetest.Submit(t, q, "answered", journal.RunParked{})
	storetest.Submit(t, q, "queued", journal.RunQueued{})
	mail := filepath.Join(filepath.Dir(q.Path("answered")), runfile.MailName)
	must(os.WriteFile(mail, []byte("1\n"), 0o600))
	files := []string{mail, q.Path("queued")}
	for _, path := range files {
		must(os.Rename(path, path+".aside"))
		must(os.Symlink(path, path))
	}
	storetest.Takes(t, q, "")
	for _, path := range files {
		must(os.Rename(path+".aside", path))
	}
	storetest.Takes(t, q, "", "answered", "queued")
}
