package runs

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/journal"
)

// Locate returns the run that ref names: a path, an id, the start of just one id, or
// "last". With "last", it may return a run and the error of [Catalog.StartedHere].
func (c Catalog) Locate(ctx context.Context, ref string) (Run, error) {
	if ref == "last" {
		list, err := c.StartedHere(ctx)
		if len(list) == 0 {
			return Run{}, err
		}
		return c.At(list[0].Path), err
	}
	for _, path := range []string{filepath.Join(c.resolve(ref), journal.FileName), c.resolve(ref)} {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return c.At(path), nil
		}
	}
	if ref == "" || strings.Contains(ref, "/") || filepath.Ext(ref) == ".jsonl" {
		return Run{}, fmt.Errorf("there is no journal at %q", ref)
	}
	if err := c.fetch(ctx, ref); err != nil {
		return Run{}, err
	}
	matches := journalsIn(c.folders(false), ref)
	if len(matches) == 0 {
		matches = journalsIn(c.folders(true), ref)
	}
	if i := slices.IndexFunc(matches, func(path string) bool { return idOf(path) == ref }); i >= 0 {
		return c.At(matches[i]), nil
	}
	switch len(matches) {
	case 0:
		return Run{}, fmt.Errorf("no run has the id %q: `astralis runs` lists them", ref)
	case 1:
		return c.At(matches[0]), nil
	}
	return Run{}, fmt.Errorf("%d runs start with %q, such as %s and %s: give more of the id", len(matches), ref, idOf(matches[0]), idOf(matches[1]))
}

// At returns the run whose journal is at path, or will be.
func (c Catalog) At(path string) Run {
	if runsDirOf(path) != c.RunsDir {
		return Run{Path: path}
	}
	return Run{Path: path, bucket: c.Bucket}
}

func runsDirOf(path string) string { return filepath.Dir(filepath.Dir(path)) }

// A Run is where one run is kept. Its journal may be any file, in a store or not.
type Run struct {
	// Path is that of the journal. For a run on S3, it is that of the local copy.
	Path string

	bucket shared.Bucket // nil unless the run is on S3
}

// Shared returns the store that workers keep the run in, if [journal.Summary.Remote] says that they do.
func (r Run) Shared() shared.Store {
	return Catalog{RunsDir: runsDirOf(r.Path), Bucket: r.bucket, Relative: true}.Shared()
}

// Summary says how the run stands. On S3, that is as it was last fetched.
func (r Run) Summary(context.Context) (journal.Summary, error) { return journal.Peek(r.Path) }

// Read returns the run's events whose seq is above after, as [store.Store.Read] does.
func (r Run) Read(ctx context.Context, after int) (store.Cursor, error) {
	if r.bucket != nil {
		return r.Shared().Read(ctx, idOf(r.Path), after)
	}
	return store.ReadFile(r.Path, after)
}

// A BucketOpener opens the bucket at a URL.
type BucketOpener func(ctx context.Context, url string) (shared.Bucket, error)

// Connect returns the catalog of the runs at a URL, whose copies go in the user's cache.
func (c Catalog) Connect(ctx context.Context, address string, open BucketOpener) (Catalog, error) {
	u, err := url.Parse(address)
	if err != nil {
		return c, err
	}
	c.RunsDir, err = dirs.Cache("stores", dirs.Key(path.Join(u.Query().Encode(), u.Host, u.Path)))
	if err != nil {
		return c, err
	}
	c.Bucket, err = open(ctx, address)
	return c, err
}

// LocateURL fetches and returns the run at a URL that ends in its id.
func LocateURL(ctx context.Context, address string, open BucketOpener) (Run, error) {
	u, err := url.Parse(address)
	if err != nil {
		return Run{}, err
	}
	var id string
	u.Path, id = path.Split(strings.TrimSuffix(u.Path, "/"))
	c, err := Catalog{}.Connect(ctx, u.String(), open)
	if err != nil {
		return Run{}, err
	}
	if err := c.Shared().Fetch(ctx, id); err != nil {
		return Run{}, err
	}
	run := c.At(c.Shared().Dir.Path(id))
	if _, err := os.Stat(run.Path); err != nil {
		return Run{}, fmt.Errorf("there is no run at %s", address)
	}
	return run, nil
}

// Shared returns the store that workers keep the catalog's workflows in.
func (c Catalog) Shared() shared.Store {
	if c.Bucket == nil {
		return shared.InFolder(c.Workflows())
	}
	return shared.Store{Bucket: c.Bucket, Dir: store.Dir(c.RunsDir)}
}

// fetch copies the runs whose ids start with prefix, if they are on S3.
func (c Catalog) fetch(ctx context.Context, prefix string) error {
	if c.Bucket == nil {
		return nil
	}
	return c.Shared().FetchAll(ctx, prefix)
}
