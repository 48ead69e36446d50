package shared

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/journal"
)

// fetchEvery is how often a bucket is asked about a run that is being followed.
const fetchEvery = 200 * time.Millisecond

// ErrFetch means that a bucket's runs could not be listed or copied.
var ErrFetch = errors.New("the runs can't be fetched")

// Fetch brings the copy of a run's journal up to date, reading only the segments
// that it lacks. It makes no copy of a run that has no events.
func (s Store) Fetch(ctx context.Context, runID string) error {
	name, err := journalOf(runID)
	if err != nil {
		return err
	}
	local := runfile.OpenCopy(s.Dir.Path(runID))
	next, err := scan(ctx, s.Bucket, name, local.Segments, func(segment []byte) error {
		if _, isClaim := epochOf(segment); isClaim {
			return nil
		}
		return local.Append(segment)
	})
	return errors.Join(err, local.Commit(next))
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

// KeepFetching fetches a run until stop is called, which does so once more.
func (s Store) KeepFetching(ctx context.Context, runID string) (stop func() error) {
	stopping, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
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
		close(stopping)
		<-done
		return s.Fetch(ctx, runID)
	}
}

// A cursor reads a copy, and fetches when it comes to the end. However often it
// is polled, it leaves fetchEvery between its fetches.
type cursor struct {
	store.Cursor
	fetch   func() error
	fetched time.Time
}

func (c *cursor) Next() (*journal.Event, error) {
	if e, err := c.Cursor.Next(); !errors.Is(err, io.EOF) {
		return e, err
	}
	time.Sleep(time.Until(c.fetched.Add(fetchEvery)))
	c.fetched = time.Now()
	if err := c.fetch(); err != nil {
		return nil, err
	}
	return c.Cursor.Next()
}
