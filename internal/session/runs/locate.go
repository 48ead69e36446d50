package runs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/journal"
)

// Locate returns the run that ref names: a path, an id, the start of just one id, a URL if the
// catalog can open one, or "last". With "last", it may return a run and the error of [Catalog.StartedHere].
func (c Catalog) Locate(ctx context.Context, ref string) (Run, error) {
	if IsURL(ref) && c.OpenBucket != nil {
		return c.locateURL(ctx, ref)
	}
	run, err := c.find(ctx, ref)
	if run.Path == "" {
		return run, err
	}
	return run, errors.Join(err, run.Fetch(ctx))
}

// maxMatches is how many runs of a database are counted for the start of an id.
const maxMatches = 100

// find is Locate, but copies no run.
func (c Catalog) find(ctx context.Context, ref string) (Run, error) {
	if ref == "last" {
		list, err := c.StartedHere(ctx)
		if len(list) == 0 {
			return Run{}, err
		}
		return c.At(list[0].Path), err
	}
	for _, path := range []string{filepath.Join(c.Resolve(ref), journal.FileName), c.Resolve(ref)} {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			run := c.At(path)
			run.ByPath = true
			return run, nil
		}
	}
	if ref == "" || strings.Contains(ref, "/") || filepath.Ext(ref) == ".jsonl" {
		return Run{}, fmt.Errorf("there is no journal at %q", ref)
	}
	matches, err := c.matching(ctx, ref)
	if err != nil {
		return Run{}, err
	}
	if runRef, number := store.SplitAttemptID(ref); number > 0 && len(matches) == 0 {
		return c.findAttempt(ctx, runRef, number)
	}
	if i := slices.IndexFunc(matches, func(path string) bool { return idOf(path) == ref }); i >= 0 {
		return c.At(matches[i]), nil
	}
	count := strconv.Itoa(len(matches))
	switch len(matches) {
	case 0:
		return Run{}, fmt.Errorf("no run has the id %q: `astralis runs` lists them", ref)
	case 1:
		return c.At(matches[0]), nil
	case maxMatches:
		count = "at least " + count
	}
	return Run{}, fmt.Errorf("%s runs start with %q, such as %s and %s: give more of the id", count, ref, idOf(matches[0]), idOf(matches[1]))
}

// findAttempt returns one of the attempts of the run that ref names. Here "last" means the last run that made any.
func (c Catalog) findAttempt(ctx context.Context, ref string, number int) (Run, error) {
	run, err := c.find(ctx, ref)
	if err != nil {
		return Run{}, err
	}
	if ref == "last" {
		list, _ := c.StartedHere(ctx) // they have just been read
		hasAttempts := func(s journal.Summary) bool { return store.AttemptJournals(s.Path) != nil }
		if i := slices.IndexFunc(list, hasAttempts); i >= 0 {
			run = c.At(list[i].Path)
		}
	}
	path := store.AttemptsOf(run.Path).Path(store.AttemptID(idOf(run.Path), number))
	if _, err := os.Stat(path); err != nil {
		return Run{}, fmt.Errorf("run %s has no attempt %d: `astralis show %[1]s` lists any that it has", idOf(run.Path), number)
	}
	return Run{Path: path}, nil
}

// matching returns the paths of the journals whose ids start with prefix: all that it takes to
// tell whether there is just one.
func (c Catalog) matching(ctx context.Context, prefix string) (paths []string, _ error) {
	if remote := c.remote(); remote != nil {
		ids, err := remote.IDs(ctx, prefix, maxMatches)
		for _, id := range ids {
			paths = append(paths, store.Dir(c.RunsDir).Path(id))
		}
		return paths, err
	}
	if paths = journalsIn(c.folders(false), prefix); len(paths) > 0 {
		return paths, nil
	}
	return journalsIn(c.folders(true), prefix), nil
}

// At returns the run whose journal is at path, or will be.
func (c Catalog) At(path string) Run {
	if runsDirOf(path) != c.RunsDir {
		return Run{Path: path}
	}
	return Run{Path: path, bucket: c.Bucket, database: c.Database}
}

func runsDirOf(path string) string { return filepath.Dir(filepath.Dir(path)) }

// A Run is where one run is kept. Its journal may be any file, in a store or not.
type Run struct {
	// Path is that of the journal. For a run at a URL, it is that of the local copy.
	Path string
	// ByPath is true if that is how the user named the run.
	ByPath bool

	bucket   shared.Bucket // nil unless the run is on S3
	database Database      // nil unless it is in one
}

// home returns the catalog of the store that holds the run.
func (r Run) home() Catalog {
	return Catalog{RunsDir: runsDirOf(r.Path), Bucket: r.bucket, Database: r.database, Relative: true}
}

// Shared returns the store that Temporal's workers keep the run in, if [journal.Summary.Remote] says that they do.
func (r Run) Shared() shared.Store { return r.home().Shared() }

// Served returns the store that holds any other run.
func (r Run) Served() store.Served { return r.home().Served() }

// InDatabase reports whether the run is in one.
func (r Run) InDatabase() bool { return r.database != nil }

// Fetch brings the journal at Path up to date, if that is a copy.
func (r Run) Fetch(ctx context.Context) error {
	if remote := r.home().remote(); remote != nil {
		return remote.Fetch(ctx, idOf(r.Path))
	}
	return nil
}

// Summary says how the run stands. On S3, that is as it was last fetched.
func (r Run) Summary(ctx context.Context) (journal.Summary, error) {
	if remote := r.home().remote(); remote != nil {
		return remote.Summary(ctx, idOf(r.Path))
	}
	return journal.Peek(r.Path)
}

// Read returns the run's events whose seq is above after, as [store.Store.Read] does.
func (r Run) Read(ctx context.Context, after int) (store.Cursor, error) {
	if remote := r.home().remote(); remote != nil {
		return remote.Read(ctx, idOf(r.Path), after)
	}
	return store.ReadFile(r.Path, after)
}

// Load reads the whole run, as it was last fetched. Its blobs can be read until ctx ends.
func (r Run) Load(ctx context.Context) (*journal.Run, error) {
	run, err := journal.Load(r.Path)
	if err != nil {
		return nil, err
	}
	run.Blobs = r.Blobs(ctx)
	if run.Status == journal.StatusRunning && r.InDatabase() { // a copy can't show that the writer has gone
		if now, err := r.Summary(ctx); err == nil && now.Status == journal.StatusCrashed {
			run.Status = now.Status
		}
	}
	return run, nil
}
