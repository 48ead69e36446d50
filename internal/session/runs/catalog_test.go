package runs_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/journal"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newCatalog returns that of an empty folder, which is not the working folder.
func newCatalog(t *testing.T) runs.Catalog {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Chdir(t.TempDir())
	return runs.Catalog{Dir: t.TempDir()}
}

// finish adds to a store a run that was started in dir, and is done.
func finish(t *testing.T, s store.Store, id, dir string) {
	t.Helper()
	w, err := s.Create(t.Context(), id)
	must(t, err)
	_, started := w.Write("", journal.RunStart{Workflow: "w", Cwd: dir, Input: []byte("{}")})
	_, ended := w.Write("", journal.RunEnd{Output: []byte("1")})
	must(t, errors.Join(started, ended, w.Close()))
}

func TestRelativePathsAreTakenFromTheCatalogsFolder(t *testing.T) {
	for _, runsDir := range []string{"", "other"} {
		c := newCatalog(t)
		c.RunsDir = runsDir
		if runsDir == "" {
			runsDir = astralis.DefaultRunsDir
		}
		dir := store.Dir(filepath.Join(c.Dir, runsDir))
		finish(t, dir, "run-1", c.Dir)
		finish(t, store.Dir(runsDir), "run-2", c.Dir) // under the working folder
		for _, ref := range []string{"last", "run", "run-1", filepath.Join(runsDir, "run-1")} {
			if run, err := c.Locate(t.Context(), ref); err != nil || run.Path != dir.Path("run-1") {
				t.Errorf("%q in %q gives %s, %v", ref, runsDir, run.Path, err)
			}
		}
	}
}

func TestRunsAtAURLAreFetchedWhenAskedFor(t *testing.T) {
	c := newCatalog(t)
	remote := shared.InFolder(t.TempDir())
	finish(t, remote, "a1", c.Dir)
	finish(t, remote, "b1", c.Dir)
	c.OpenBucket = func(context.Context, string) (shared.Bucket, error) { return remote.Bucket, nil }
	unconnected := c
	must(t, c.Connect(t.Context(), "s3://team/runs"))

	run, err := c.Locate(t.Context(), "a")
	must(t, err)
	if summary, err := run.Summary(t.Context()); err != nil || summary.ID != "a1" || !summary.Remote {
		t.Errorf("the summary is %+v, %v", summary, err)
	}
	if _, err := os.Stat(c.Shared().Dir.Path("b1")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a run that was not asked for was fetched: %v", err)
	}
	if list, err := c.Summaries(t.Context(), false); err != nil || len(list) != 2 || list[0].ID != "b1" {
		t.Errorf("the list is %+v, %v", list, err)
	}
	if byURL, err := unconnected.Locate(t.Context(), "s3://team/runs/a1"); err != nil || byURL != run {
		t.Errorf("its URL gives %+v, %v", byURL, err)
	}
	if _, err := unconnected.Locate(t.Context(), "s3://team/runs/c1"); err == nil || !strings.Contains(err.Error(), "there is no run at") {
		t.Errorf("got %v", err)
	}
}

func TestRemoveLeavesNothingOfASharedRun(t *testing.T) {
	c := newCatalog(t)
	s := c.Shared()
	finish(t, s, "run", c.Dir)
	_, err := s.PutBlob(t.Context(), "run", []byte("data"))
	must(t, errors.Join(err, s.Fetch(t.Context(), "run")))
	must(t, runs.Run{Path: s.Dir.Path("run")}.Remove(t.Context()))
	if ids, err := s.Dir.IDs(); len(ids) > 0 || err != nil {
		t.Errorf("%v is left, %v", ids, err)
	}
}
