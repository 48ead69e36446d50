// Package store says where runs are kept. [Store] is the seam, [Dir] is the plain
// folder behind it, and the package shared keeps runs for many machines. A
// [Recorder] is how the engine writes to any of them.
package store

import (
	"bytes"
	"context"

	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/journal"
)

// A Store keeps runs by id. Asked about a run or a blob that it does not have, it
// returns an error that is [fs.ErrNotExist].
//
// Whoever holds a run's writer has the lease on it, until the writer is closed. A
// store on one machine refuses a second lease, with [journal.ErrLocked]. A shared
// store can't tell a slow holder from a dead one, so it grants the lease and fences
// off the old holder, whose next sync fails.
type Store interface {
	// Create starts an empty run, with the lease on it. If the id is taken, the
	// error is [fs.ErrExist].
	Create(ctx context.Context, runID string) (*journal.Writer, error)
	// Open takes the lease on a run, and returns all that the run holds.
	Open(ctx context.Context, runID string) (*journal.Writer, *journal.Run, error)
	// Read returns the run's events whose seq is above after. It needs no lease, and
	// the cursor may be used until ctx ends.
	Read(ctx context.Context, runID string, after int) (Cursor, error)
	// Summary says how a run stands, without reading all of it.
	Summary(ctx context.Context, runID string) (journal.Summary, error)
	// List summarises every run, in no order. With an error that names the runs
	// that can't be read, it still returns the others.
	List(ctx context.Context) ([]journal.Summary, error)
	// PutBlob keeps data with a run, outside its journal, and returns its [Hash].
	// The same data is kept once.
	PutBlob(ctx context.Context, runID string, data []byte) (hash string, err error)
	// Blob returns the data that has the given hash.
	Blob(ctx context.Context, runID, hash string) ([]byte, error)
}

// A Cursor reads a run's events in order.
type Cursor interface {
	// Next returns the next event, or [io.EOF] if there is none yet. It may then be
	// called again to follow the run, and reads only what is new.
	Next() (*journal.Event, error)
	Close() error
}

// A Sink takes the lines of a journal for a store.
type Sink = runfile.Sink

// NewWriter returns a writer to a sink that already holds the given number of
// events. Path says where that is. Closing the writer closes the sink.
func NewWriter(sink Sink, blobs RunBlobs, path, runID string, events int) *journal.Writer {
	return (*journal.Writer)(runfile.NewAppender(sink, blobs, path, runID, events))
}

// ReadLines is [journal.Read] for a journal that may not have begun. With no
// lines, it returns an empty run.
func ReadLines(lines []byte) (*journal.Run, error) {
	if len(lines) == 0 {
		return new(journal.Run), nil
	}
	return journal.Read(bytes.NewReader(lines))
}
