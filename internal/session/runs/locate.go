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

// Locate returns the run that ref names: a path, an id, the start of just one id, a URL if the
// catalog can open one, or "last". With "last", it may return a run and the error of [Catalog.StartedHere].
func (c Catalog) Locate(ctx context.Context, ref string) (Run, error) {
	if IsURL(ref) && c.OpenBucket != nil {
		return c.locateURL(ctx, ref)
	}
	if ref == "last" {
		list, err := c.StartedHere(ctx)
		if len(list) == 0 {
			return Run{}, err
		}
		return c.At(list[0].Path), err
	}
	for _, path := range []string{filepath.Join(c.Resolve(ref), journal.FileName), c.Resolve(ref)} {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return Run{Path: path, ByPath: true, bucket: c.At(path).bucket}, nil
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
	// ByPath is true if that is how the user named the run.
	ByPath bool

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

// IsURL reports whether text names a store on S3, or a run in one.
func IsURL(text string) bool { return strings.HasPrefix(text, "s3://") }

// SplitURL returns the URL of the store that holds the run at a URL, and the run's id.
func SplitURL(address string) (storeURL, id string) {
	u, err := url.Parse(address)
	if err != nil {
		return address, "" // Connect reports it
	}
	u.Path, id = path.Split(strings.TrimSuffix(u.Path, "/"))
	return u.String(), id
}

// Connect makes this the catalog of the runs at a URL, whose copies go in the user's cache.
func (c *Catalog) Connect(ctx context.Context, address string) (err error) {
	if c.RunsDir, err = shared.CopiesDir(address); err != nil {
		return err
	}
	c.Bucket, err = c.OpenBucket(ctx, address)
	return err
}

// locateURL fetches and returns the run at a URL that ends in its id.
func (c Catalog) locateURL(ctx context.Context, address string) (Run, error) {
	storeURL, id := SplitURL(address)
	if err := c.Connect(ctx, storeURL); err != nil {
		return Run{}, err
	}
	run := c.At(c.Shared().Dir.Path(id))
	err := c.Shared().Fetch(ctx, id)
	if err == nil && !dirs.Exists(run.Path) {
		err = fmt.Errorf("there is no run at %s", address)
	}
	return run, err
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
