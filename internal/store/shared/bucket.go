package shared

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/sys/process"
)

// A Bucket holds files that never change, under keys whose parts are joined by "/".
type Bucket interface {
	// Create stores all of a file or none of it. If the key is taken, the error is [fs.ErrExist].
	Create(ctx context.Context, key string, data []byte) error
	// Read returns a file, or [fs.ErrNotExist].
	Read(ctx context.Context, key string) ([]byte, error)
	// Folders returns the first parts of the keys that have more than one.
	Folders(ctx context.Context) ([]string, error)
}

// Check makes sure that a bucket can be written, and refuses to overwrite.
func Check(ctx context.Context, b Bucket) error {
	for range 2 {
		err := b.Create(ctx, ".astralis-store", []byte("Astralis keeps runs here.\n"))
		if errors.Is(err, fs.ErrExist) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("the store for runs can't be written: %w", err)
		}
	}
	return errors.New("the store for runs ignores conditional writes (If-None-Match), so it could not stop two workers from doing the same work: use one that has them")
}

// A Folder is a [Bucket] on a file system.
type Folder string

// Create links a finished file into place, which fails if there is one, on NFS too.
func (f Folder) Create(_ context.Context, key string, data []byte) error {
	path := filepath.Join(string(f), key)
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, ".draft-")
	if err != nil {
		return err
	}
	defer process.Temporary(draft.Name())() // the link stays
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil {
		return err
	}
	runfile.SyncFolder(dir)
	return nil
}

// Read implements [Bucket].
func (f Folder) Read(_ context.Context, key string) ([]byte, error) {
	return os.ReadFile(filepath.Join(string(f), key))
}

// Folders implements [Bucket].
func (f Folder) Folders(context.Context) ([]string, error) { return store.Dir(f).IDs() }
