package shared

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"sync"
	"time"
)

// ErrFenced means that a later writer has the log.
var ErrFenced = errors.New("another worker has taken over this work")

// Final is the epoch after which nobody writes.
const Final = math.MaxInt64

const (
	// flushAfter is the longest that a line waits if nothing syncs it.
	flushAfter = 500 * time.Millisecond
	// writeTimeout is how long a segment may take to write.
	writeTimeout = 2 * time.Minute
)

// A Log is one writer's lease on a journal, as a [store.Sink]. After one failure
// it stores nothing more.
type Log struct {
	bucket Bucket
	name   string
	lost   func(error) // may be nil

	syncing sync.Mutex
	next    int // the number of the next segment

	mu      sync.Mutex
	pending []byte
	timer   *time.Timer
	err     error
}

// Claim takes over a log, and returns it with the lines that it holds. The claim
// takes the number that the last writer would use next, so that one can write no
// more. It fails with [ErrFenced] if there has been a claim with a higher epoch. Lost,
// if not nil, is called when the log can't be written, even if nobody is syncing it.
func Claim(ctx context.Context, b Bucket, name string, epoch int64, lost func(error)) (_ *Log, lines []byte, _ error) {
	next, err := Append(ctx, b, name, claimOf(epoch), func(segment []byte) error {
		if epochOf(segment) > epoch {
			return ErrFenced
		}
		lines = append(lines, linesOf(segment)...)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return &Log{bucket: b, name: name, next: next, lost: lost}, lines, nil
}

// Write queues lines, which all go in one segment.
func (l *Log) Write(lines []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return 0, l.err
	}
	if len(l.pending) == 0 {
		l.timer = time.AfterFunc(flushAfter, func() { _ = l.Sync() }) // it reports to lost
	}
	l.pending = append(l.pending, lines...)
	return len(lines), nil
}

// Sync stores the lines so far, or fails with [ErrFenced] if another writer has
// claimed the log. Calls that overlap share a segment.
func (l *Log) Sync() error {
	l.syncing.Lock()
	defer l.syncing.Unlock()
	segment, err := l.takePending()
	if len(segment) == 0 || err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	err = create(ctx, l.bucket, segmentKey(l.name, l.next), segment)
	l.next++
	if errors.Is(err, fs.ErrExist) {
		err = ErrFenced
	}
	if err != nil {
		l.fail(err)
	}
	return err
}

func (l *Log) takePending() ([]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := l.pending
	l.pending = nil
	if len(lines) > 0 {
		l.timer.Stop()
	}
	return lines, l.err
}

func (l *Log) fail(err error) {
	l.mu.Lock()
	l.err = err
	l.mu.Unlock()
	if l.lost != nil {
		l.lost(err)
	}
}

// Close is Sync. A log has no lock to give up.
func (l *Log) Close() error { return l.Sync() }

const (
	// A segment holds lines of a journal, or it is a claim: this prefix and the epoch of a new writer.
	claimPrefix = "claim "
	// maxReadAhead is the most segments that are asked for at once.
	maxReadAhead = 32
)

func segmentKey(name string, n int) string { return fmt.Sprintf("%s/%08d", name, n) }

func claimOf(epoch int64) []byte { return fmt.Appendf(nil, "%s%d\n", claimPrefix, epoch) }

// epochOf returns the epoch of a claim. Any other segment, or a damaged claim, has 0 and yields to any.
func epochOf(segment []byte) (epoch int64) {
	_, _ = fmt.Fscanf(bytes.NewReader(segment), claimPrefix+"%d", &epoch)
	return epoch
}

// linesOf returns the lines in a segment. A claim has none.
func linesOf(segment []byte) []byte {
	if bytes.HasPrefix(segment, []byte(claimPrefix)) {
		return nil
	}
	return segment
}

// scan gives f the segments of a log in order, from number n on. It returns the number
// of the first that f has not accepted: with no error, that is the first that is free.
func scan(ctx context.Context, b Bucket, name string, n int, f func(segment []byte) error) (int, error) {
	for window := 1; ; window = min(2*window, maxReadAhead) {
		segments, errs := make([][]byte, window), make([]error, window)
		var wg sync.WaitGroup
		for i := range window {
			wg.Go(func() { segments[i], errs[i] = b.Read(ctx, segmentKey(name, n+i)) })
		}
		wg.Wait()
		for i, err := range errs {
			if errors.Is(err, fs.ErrNotExist) {
				return n, nil
			}
			if err == nil {
				err = f(segments[i])
			}
			if err != nil {
				return n, err
			}
			n++
		}
	}
}

// Read returns the lines of a log, without its claims. One that does not exist has none.
func Read(ctx context.Context, b Bucket, name string) (lines []byte, err error) {
	_, err = scan(ctx, b, name, 0, func(segment []byte) error {
		lines = append(lines, linesOf(segment)...)
		return nil
	})
	return lines, err
}

// Append adds a segment to a log, whoever else is writing, and returns the number of
// the next. Accept is first given each earlier segment, and its error adds nothing.
func Append(ctx context.Context, b Bucket, name string, segment []byte, accept func(earlier []byte) error) (next int, err error) {
	for {
		next, err = scan(ctx, b, name, next, accept)
		if err == nil {
			err = create(ctx, b, segmentKey(name, next), segment)
		}
		if !errors.Is(err, fs.ErrExist) || ctx.Err() != nil {
			return next + 1, err
		}
	}
}

// create is [Bucket.Create], but succeeds if the key already holds the same data. A
// request that was repeated for want of a reply finds its own work there.
func create(ctx context.Context, b Bucket, key string, data []byte) error {
	err := b.Create(ctx, key, data)
	if errors.Is(err, fs.ErrExist) {
		if found, _ := b.Read(ctx, key); bytes.Equal(found, data) {
			return nil
		}
	}
	return err
}
