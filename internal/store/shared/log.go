package shared

import (
	"context"
	"errors"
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
		other, isClaim := epochOf(segment)
		if !isClaim {
			lines = append(lines, segment...)
		} else if other > epoch {
			return ErrFenced
		}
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
