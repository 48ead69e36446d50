package temporal

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"

	"gocloud.dev/blob"
	_ "gocloud.dev/blob/s3blob" // opens s3:// URLs
	"gocloud.dev/gcerrors"

	"github.com/astralis-go/astralis/internal/store/shared"
)

type bucket struct{ *blob.Bucket }

// openBucket opens s3://BUCKET/PREFIX, whose query holds the driver's settings.
func openBucket(ctx context.Context, address string) (shared.Bucket, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	prefix := strings.Trim(u.Path, "/")
	u.Path = ""
	b, err := blob.OpenBucket(ctx, u.String())
	if err != nil {
		return nil, fmt.Errorf("the store for runs can't be opened: %w", err)
	}
	if prefix != "" {
		b = blob.PrefixedBucket(b, prefix+"/")
	}
	return bucket{b}, nil
}

func (b bucket) Create(ctx context.Context, key string, data []byte) error {
	err := b.WriteAll(ctx, key, data, &blob.WriterOptions{IfNotExist: true, ContentType: "text/plain"})
	if gcerrors.Code(err) == gcerrors.FailedPrecondition {
		return fs.ErrExist
	}
	return err
}

func (b bucket) Read(ctx context.Context, key string) ([]byte, error) {
	data, err := b.ReadAll(ctx, key)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return nil, fs.ErrNotExist
	}
	return data, err
}

func (b bucket) Folders(ctx context.Context) (names []string, err error) {
	entries := b.List(&blob.ListOptions{Delimiter: "/"})
	for {
		entry, err := entries.Next(ctx)
		if err == io.EOF { //nolint:errorlint // a broken connection may wrap one, and is no end of the list
			return names, nil
		}
		if err != nil {
			return nil, err
		}
		if entry.IsDir {
			names = append(names, strings.TrimSuffix(entry.Key, "/"))
		}
	}
}
