package runs

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/internal/sys/dirs"
)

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
