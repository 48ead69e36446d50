package shared

import (
	"context"

	"github.com/astralis-go/astralis/internal/store"
)

// The bucket.
type (
	Bucket = store.Bucket
	Folder = store.Folder
)

// Check makes sure that a bucket can be written, and refuses to overwrite.
func Check(ctx context.Context, b Bucket) error { return store.Check(ctx, b) }
