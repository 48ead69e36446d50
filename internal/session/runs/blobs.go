package runs

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/journal"
)

// Blobs returns the files that the run's events refer to, which can be read until ctx ends.
func (r Run) Blobs(ctx context.Context) journal.Blobs {
	if remote := r.home().remote(); remote != nil {
		return store.BlobsOf(ctx, remote, idOf(r.Path))
	}
	return runfile.BlobsBeside(r.Path)
}

// FetchBlobs puts beside the copy of a run at a URL the blobs that a replay of it reads.
// Those that only requests refer to are left, since the run's code supplies them again.
func (r Run) FetchBlobs(ctx context.Context, run *journal.Run) error {
	if r.home().remote() == nil {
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

// A BlobTally follows the blobs of runs that are being deleted. Runs share a blob
// through hard links, so it has, by inode, how many of those are left.
type BlobTally map[uint64]int

// Freed returns the bytes of the blobs beside a journal that no run has but this one
// and those of earlier calls. Call it before the run is deleted.
func (left BlobTally) Freed(journalPath string) (bytes int64) {
	dir := filepath.Join(filepath.Dir(journalPath), store.Blobs)
	blobs, _ := os.ReadDir(dir) // most runs have none
	for _, blob := range blobs {
		stat, err := posix.StatOf(filepath.Join(dir, blob.Name()))
		if err != nil {
			continue
		}
		left[stat.Inode] = cmp.Or(left[stat.Inode], stat.Links) - 1
		if left[stat.Inode] == 0 {
			bytes += stat.Size
		}
	}
	return bytes
}
