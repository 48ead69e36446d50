package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/journal"
)

// A Dir is the [Store] that keeps each run in a folder under the named one. Its
// lease is a lock on the journal's file.
type Dir string

// Path returns where the journal of a run is, or would be.
func (d Dir) Path(runID string) string { return journal.PathOf(string(d), runID) }

// Create implements [Store].
func (d Dir) Create(_ context.Context, runID string) (*journal.Writer, error) {
	return journal.Create(string(d), runID)
}

// Open implements [Store]. For the copy of a shared run, it fails with [runfile.ErrCopy].
func (d Dir) Open(_ context.Context, runID string) (*journal.Writer, *journal.Run, error) {
	return journal.Open(d.Path(runID))
}

// Read implements [Store].
func (d Dir) Read(_ context.Context, runID string, after int) (Cursor, error) {
	return ReadFile(d.Path(runID), after)
}

// Summary implements [Store].
func (d Dir) Summary(_ context.Context, runID string) (journal.Summary, error) {
	return journal.Peek(d.Path(runID))
}

// IDs returns the names of the folders in d, some of which may hold no run. It
// fails only for want of permission, since there may be no runs yet.
func (d Dir) IDs() (ids []string, _ error) {
	entries, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	for _, entry := range entries {
		if entry.IsDir() {
			ids = append(ids, entry.Name())
		}
	}
	return ids, nil
}

// List implements [Store].
func (d Dir) List(ctx context.Context) (list []journal.Summary, _ error) {
	ids, err := d.IDs()
	problems := []error{err}
	for _, id := range ids {
		if summary, err := d.Summary(ctx, id); err == nil {
			list = append(list, summary)
		} else if !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, err)
		}
	}
	return list, errors.Join(problems...)
}

// PutBlob implements [Store].
func (d Dir) PutBlob(_ context.Context, runID string, data []byte) (string, error) {
	if err := runfile.CheckID(runID); err != nil {
		return "", err
	}
	return runfile.BlobsBeside(d.Path(runID)).PutBlob(data)
}

// Blob implements [Store].
func (d Dir) Blob(_ context.Context, runID, hash string) ([]byte, error) {
	return runfile.BlobsBeside(d.Path(runID)).Blob(hash)
}

// ReadFile is [Store.Read] for the journal at any path.
func ReadFile(path string, after int) (Cursor, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return fileCursor{Closer: f, events: journal.NewReader(f), after: after}, nil
}

type fileCursor struct {
	io.Closer
	events *journal.Reader
	after  int
}

func (c fileCursor) Next() (*journal.Event, error) {
	for {
		e, err := c.events.Next()
		if err != nil || e.Seq > c.after {
			return e, err
		}
	}
}
