package runs

import (
	"context"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/journal"
)

// Blobs returns the files that the run's events refer to, which can be read until ctx ends.
func (r Run) Blobs(ctx context.Context) journal.Blobs {
	if r.bucket != nil {
		return store.BlobsOf(ctx, r.Shared(), idOf(r.Path))
	}
	return runfile.BlobsBeside(r.Path)
}

// FetchBlobs puts beside the copy of a run on S3 the blobs that a replay of it reads.
// Those that only requests refer to are left, since the run's code supplies them again.
func (r Run) FetchBlobs(ctx context.Context, run *journal.Run) error {
	if r.bucket == nil {
		return nil
	}
	local := runfile.BlobsBeside(r.Path)
	for _, e := range run.Events {
		if e.Type == journal.TypeInferenceRequest {
			continue
		}
		for hash := range runfile.References(e.Data) {
			if _, err := local.Blob(hash); err == nil {
				continue
			}
			data, err := r.Blobs(ctx).Blob(hash)
			if err != nil {
				return err
			}
			if _, err := local.PutBlob(data); err != nil {
				return err
			}
		}
	}
	return nil
}
