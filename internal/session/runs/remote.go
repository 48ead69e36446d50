package runs

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/journal"
)

// A remote is a store at a URL. Its runs are read through copies of their journals, in
// a folder of the user's cache, so whatever takes a journal's path works on them too.
type remote interface {
	store.Store
	// IDs returns at most so many of the ids that start with prefix, or all for a limit of 0.
	// An id that is the prefix itself is among them.
	IDs(ctx context.Context, prefix string, limit int) ([]string, error)
	// Fetch brings the copy of a run up to date. It makes none of a run that does not exist.
	Fetch(ctx context.Context, runID string) error
}

// remote returns the store that holds the catalog's runs, or nil if folders do.
func (c Catalog) remote() remote {
	switch {
	case c.Database != nil:
		return database{c.Database, store.Dir(c.RunsDir)}
	case c.Bucket != nil:
		return bucket{c.Shared()}
	}
	return nil
}

// Store returns the one that holds the catalog's workflows.
func (c Catalog) Store() store.Store {
	if remote := c.remote(); remote != nil {
		return remote
	}
	return store.Dir(c.Workflows())
}

// fetchAll copies every run, and returns the paths of the copies.
func (c Catalog) fetchAll(ctx context.Context, from remote) (paths []string, _ error) {
	ids, err := from.IDs(ctx, "", 0)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if err := from.Fetch(ctx, id); err != nil {
			return nil, err
		}
		paths = append(paths, store.Dir(c.RunsDir).Path(id))
	}
	return paths, nil
}

// A bucket is the remote on S3.
type bucket struct{ shared.Store }

func (b bucket) IDs(ctx context.Context, prefix string, _ int) (ids []string, _ error) {
	if err := b.FetchAll(ctx, prefix); err != nil { // only a fetch tells a run from any other folder
		return nil, err
	}
	for _, path := range journalsIn([]store.Dir{b.Dir}, prefix) {
		ids = append(ids, idOf(path))
	}
	return ids, nil
}

// Summary is of the run as it was last fetched, since whoever follows it keeps that up.
func (b bucket) Summary(ctx context.Context, runID string) (journal.Summary, error) {
	return b.Dir.Summary(ctx, runID)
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

// Connect makes this the catalog of the runs on S3 at a URL.
func (c *Catalog) Connect(ctx context.Context, address string) (err error) {
	if c.RunsDir, err = shared.CopiesDir(address); err != nil {
		return err
	}
	c.Database = nil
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
	err := run.Fetch(ctx)
	if err == nil && !dirs.Exists(run.Path) {
		err = fmt.Errorf("there is no run at %s", address)
	}
	return run, err
}

// Shared returns the store that Temporal's workers keep the catalog's workflows in.
func (c Catalog) Shared() shared.Store {
	if c.Bucket == nil {
		return shared.InFolder(c.Workflows())
	}
	return shared.Store{Bucket: c.Bucket, Dir: store.Dir(c.RunsDir)}
}

// Served returns the store that holds the catalog's workflows, for workers that take runs from it.
func (c Catalog) Served() store.Served {
	if c.Database != nil {
		return c.Database
	}
	return store.NewQueue(c.Workflows())
}
