// Package shared keeps runs where many machines can reach them: in a [Bucket], which
// is a shared folder or S3. A journal there is a log of numbered segments that are
// each written once. That a segment can't be written twice is also what fences off
// a writer whose work another has taken over.
//
//	RUN/segments/N       the run's journal
//	RUN/batches/KEY/N    the journal of a batch, until it is merged into that
//	RUN/blobs/HASH       a blob
//	RUN/orders/KEY       a job for a worker
//	RUN/answers/N        answers to the run's questions
//	RUN/queue            the queue that the run began on, if one was named
package shared

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/journal"
)

// The names of what a bucket holds for a run, besides its blobs.
const (
	Segments = "segments"
	Batches  = "batches"
	Orders   = "orders"
	Answers  = "answers"
	Queue    = "queue"
)

// A Store is the [store.Store] on a bucket. It reads a run through a local copy of
// its journal, which it first brings up to date.
type Store struct {
	Bucket Bucket
	// Dir holds the copies. It may be the folder that is the bucket.
	Dir store.Dir
	// Epoch ranks the leases that are taken through this value. A lease fences off
	// all earlier ones, and is refused with [ErrFenced] after one of a higher epoch.
	Epoch int64
}

// InFolder returns the store in a folder that all machines share, with the copies
// beside the segments. Its runs then look like any others.
func InFolder(dir string) Store { return Store{Bucket: Folder(dir), Dir: store.Dir(dir)} }

// journalOf returns the name of the log that is a run's journal.
func journalOf(runID string) (string, error) { return runID + "/" + Segments, runfile.CheckID(runID) }

// Create implements [store.Store].
func (s Store) Create(ctx context.Context, runID string) (*journal.Writer, error) {
	name, err := journalOf(runID)
	if err != nil {
		return nil, err
	}
	if err := s.Bucket.Create(ctx, segmentKey(name, 0), claimOf(s.Epoch)); err != nil {
		return nil, err
	}
	return store.NewWriter(&Log{bucket: s.Bucket, name: name, next: 1}, s.Dir.Path(runID), runID, 0), nil
}

// Open implements [store.Store].
func (s Store) Open(ctx context.Context, runID string) (*journal.Writer, *journal.Run, error) {
	name, err := journalOf(runID)
	if err != nil {
		return nil, nil, err
	}
	if _, err := s.Bucket.Read(ctx, segmentKey(name, 0)); err != nil { // a claim would create the run
		return nil, nil, err
	}
	log, lines, err := Claim(ctx, s.Bucket, name, s.Epoch, nil)
	if err != nil {
		return nil, nil, err
	}
	run, err := store.ReadLines(lines)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", name, err)
	}
	return store.NewWriter(log, s.Dir.Path(runID), runID, len(run.Events)), run, nil
}

// Read implements [store.Store].
func (s Store) Read(ctx context.Context, runID string, after int) (store.Cursor, error) {
	if err := s.Fetch(ctx, runID); err != nil {
		return nil, err
	}
	local, err := s.Dir.Read(ctx, runID, after)
	if err != nil {
		return nil, err
	}
	return &cursor{Cursor: local, ctx: ctx, from: s, runID: runID, worked: time.Now()}, nil
}

// Summary implements [store.Store].
func (s Store) Summary(ctx context.Context, runID string) (journal.Summary, error) {
	if err := s.Fetch(ctx, runID); err != nil {
		return journal.Summary{}, err
	}
	return s.Dir.Summary(ctx, runID)
}

// List implements [store.Store]. If the bucket can't be read, the error is [ErrFetch].
func (s Store) List(ctx context.Context) ([]journal.Summary, error) {
	if err := s.FetchAll(ctx, ""); err != nil {
		return nil, err
	}
	return s.Dir.List(ctx)
}

// PutBlob implements [store.Store].
func (s Store) PutBlob(ctx context.Context, runID string, data []byte) (string, error) {
	hash := store.Hash(data)
	key, err := store.BlobKey(runID, hash)
	if err != nil {
		return "", err
	}
	if err := s.Bucket.Create(ctx, key, data); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return hash, nil
}

// Blob implements [store.Store].
func (s Store) Blob(ctx context.Context, runID, hash string) ([]byte, error) {
	return store.ReadBlob(runID, hash, func(key string) ([]byte, error) { return s.Bucket.Read(ctx, key) })
}
