// Package shared keeps runs where many machines can reach them: in a [Bucket], which
// is a shared folder or S3. A journal there is a log of numbered segments that are
// each written once. That a segment can't be written twice is also what fences off
// a writer whose work another has taken over.
//
//	RUN/segments/N       the run's journal
//	RUN/batches/KEY/N    the journal of a batch, until it is merged into that
//	RUN/blobs/HASH       a blob
//	RUN/orders/KEY       a job for a worker
//	RUN/mail/N           the run's mailbox
//	RUN/answers/N        answers that an earlier release stored
//	RUN/queue            the queue that the run began on, if one was named
package shared

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/journal"
)

// The names of what a bucket holds for a run, besides its blobs.
const (
	Segments = "segments"
	Batches  = "batches"
	Orders   = "orders"
	Mail     = "mail"
	Answers  = "answers"
	Queue    = "queue"
	// FirstOrder is the name, among Orders, of the one that starts the run.
	FirstOrder = "first"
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

// CopiesDir returns the folder, in the user's cache, for the copies of the runs at a URL.
func CopiesDir(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil {
		return "", err
	}
	return dirs.Cache("stores", dirs.Key(path.Join(u.Query().Encode(), u.Host, u.Path)))
}

// journalOf returns the name of the log that is a run's journal.
func journalOf(runID string) string { return runID + "/" + Segments }

// Create implements [store.Store].
func (s Store) Create(ctx context.Context, runID string) (*journal.Writer, error) {
	if err := runfile.CheckID(runID); err != nil {
		return nil, err
	}
	if err := s.Bucket.Create(ctx, segmentKey(journalOf(runID), 0), claimOf(s.Epoch)); err != nil {
		return nil, err
	}
	return s.writer(ctx, &Log{bucket: s.Bucket, name: journalOf(runID), next: 1}, runID, 0), nil
}

// writer returns one to a run's log, which may outlast ctx.
func (s Store) writer(ctx context.Context, log *Log, runID string, events int) *journal.Writer {
	return store.NewWriter(log, store.BlobsOf(context.WithoutCancel(ctx), s, runID), s.Dir.Path(runID), runID, events)
}

// Open implements [store.Store].
func (s Store) Open(ctx context.Context, runID string) (*journal.Writer, *journal.Run, error) {
	if _, err := s.Summary(ctx, runID); err != nil { // a claim would create the run
		return nil, nil, err
	}
	log, lines, err := Claim(ctx, s.Bucket, journalOf(runID), s.Epoch, nil)
	if err != nil {
		return nil, nil, err
	}
	run, err := store.ReadLines(lines)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", journalOf(runID), err)
	}
	run.Blobs = store.BlobsOf(context.WithoutCancel(ctx), s, runID)
	return s.writer(ctx, log, runID, len(run.Events)), run, nil
}

// Read implements [store.Store]. Later events reach the cursor when they have been
// fetched, and it finds nothing new for as long as the bucket can't be read.
func (s Store) Read(ctx context.Context, runID string, after int) (store.Cursor, error) {
	if err := s.Fetch(ctx, runID); err != nil {
		return nil, err
	}
	local, err := s.Dir.Read(ctx, runID, after)
	if err != nil {
		return nil, err
	}
	return cursor{local, s.KeepFetching(ctx, runID)}, nil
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
	if err := runfile.CheckID(runID); err != nil {
		return "", err
	}
	hash := store.Hash(data)
	return hash, create(ctx, s.Bucket, blobKey(runID, hash), data)
}

// Blob implements [store.Store].
func (s Store) Blob(ctx context.Context, runID, hash string) ([]byte, error) {
	if !runfile.IsName(runID) {
		return nil, fs.ErrNotExist
	}
	return runfile.ReadBlob(hash, func() ([]byte, error) { return s.Bucket.Read(ctx, blobKey(runID, hash)) })
}

func blobKey(runID, hash string) string { return runID + "/" + store.Blobs + "/" + hash }

// fetchEvery is how often a bucket is asked about a run that is being followed.
const fetchEvery = 200 * time.Millisecond

// ErrFetch means that a bucket's runs could not be listed or copied.
var ErrFetch = errors.New("the runs can't be fetched")

// Fetch brings the copy of a run's journal up to date, reading only the segments
// that it lacks. It makes no copy of a run that has no events.
func (s Store) Fetch(ctx context.Context, runID string) error {
	if err := runfile.CheckID(runID); err != nil {
		return err
	}
	return runfile.ExtendCopy(s.Dir.Path(runID), func(from int, add func(lines []byte) error) (int, error) {
		return scan(ctx, s.Bucket, journalOf(runID), from, func(segment []byte) error { return add(linesOf(segment)) })
	})
}

// FetchAll fetches each run whose id starts with prefix. Its error is [ErrFetch].
func (s Store) FetchAll(ctx context.Context, prefix string) error {
	ids, err := s.Bucket.Folders(ctx)
	for _, id := range ids {
		if err == nil && strings.HasPrefix(id, prefix) {
			err = s.Fetch(ctx, id)
		}
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrFetch, err)
	}
	return nil
}

// KeepFetching fetches a run until stop is called, which does so once more. Call it only once.
func (s Store) KeepFetching(ctx context.Context, runID string) (stop func() error) {
	stopping := make(chan struct{})
	go func() {
		for {
			select {
			case <-stopping:
				return
			case <-time.After(fetchEvery):
				_ = s.Fetch(ctx, runID) // the next may do better, and the last one reports
			}
		}
	}()
	return func() error {
		stopping <- struct{}{} // this waits for a fetch that is under way
		return s.Fetch(ctx, runID)
	}
}

// A cursor reads a copy, which is kept up to date until the cursor is closed.
type cursor struct {
	store.Cursor
	stopFetching func() error
}

func (c cursor) Close() error { return errors.Join(c.stopFetching(), c.Cursor.Close()) }
