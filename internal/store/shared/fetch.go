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

const (
	// fetchEvery is how often a bucket is asked about a run that is being followed.
	fetchEvery = 200 * time.Millisecond
	// maxOutage is how long a follower goes on asking a bucket that fails.
	maxOutage = 5 * time.Minute
)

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

// A cursor reads a copy, and fetches when it comes to the end. However often it is
// polled, it leaves fetchEvery between its fetches. One that fails finds nothing new,
// unless the context has ended or the outage has lasted too long.
type cursor struct {
	store.Cursor
	ctx           context.Context
	from          Store
	runID         string
	tried, worked time.Time // when it last fetched, and last did so with success
}

func (c *cursor) Next() (*journal.Event, error) {
	if e, err := c.Cursor.Next(); !errors.Is(err, io.EOF) {
		return e, err
	}
	time.Sleep(time.Until(c.tried.Add(fetchEvery)))
	c.tried = time.Now()
	err := c.from.Fetch(c.ctx, c.runID)
	if err == nil {
		c.worked = c.tried
	} else if c.ctx.Err() != nil || c.tried.Sub(c.worked) > maxOutage {
		return nil, err
	}
	return c.Cursor.Next()
}
