package shared

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strconv"
	"sync"
	"time"
)

// ErrFenced means that a later writer has the log.
var ErrFenced = errors.New("another worker has taken over this work")

// Final is the epoch after which nobody writes.
const Final = math.MaxInt64

const (
	// A segment holds lines of a journal, or this and the epoch of a new writer.
	claimPrefix = "claim "
	// flushAfter is the longest that a line waits if nothing syncs it.
	flushAfter = 500 * time.Millisecond
	// patience is how long a segment may take to write.
	patience  = 2 * time.Minute
	readAhead = 32
)

func segmentKey(name string, n int) string { return fmt.Sprintf("%s/%08d", name, n) }

// scan gives f the segments from number n on, and returns the first number that is free.
func scan(ctx context.Context, b Bucket, name string, n int, f func(segment []byte) error) (int, error) {
	for window := 1; ; window = min(2*window, readAhead) {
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

func claimOf(epoch int64) []byte { return fmt.Appendf(nil, "%s%d\n", claimPrefix, epoch) }

func epochOf(segment []byte) (epoch int64, isClaim bool) {
	number, isClaim := bytes.CutPrefix(segment, []byte(claimPrefix))
	if isClaim {
		epoch, _ = strconv.ParseInt(string(bytes.TrimSpace(number)), 10, 64) // a damaged one yields to any
	}
	return epoch, isClaim
}

// Read returns the lines of a log.
func Read(ctx context.Context, b Bucket, name string) (lines []byte, err error) {
	_, err = scan(ctx, b, name, 0, func(segment []byte) error {
		if _, isClaim := epochOf(segment); !isClaim {
			lines = append(lines, segment...)
		}
		return nil
	})
	return lines, err
}

// A Log is one writer's hold on a journal. It is a [journal.Store].
type Log struct {
	bucket Bucket
	name   string
	lost   func(error)

	flushing sync.Mutex
	next     int

	mu      sync.Mutex
	pending []byte
	timer   *time.Timer
	err     error
}

// Claim takes over a log, and returns it with the lines that it holds. The claim
// takes the number that the last writer would use next, so that one can write no
// more. It fails if there has been a claim with a later epoch. Lost, if not nil,
// is called when the log can't be written, whether or not anything is waiting for that.
func Claim(ctx context.Context, b Bucket, name string, epoch int64, lost func(error)) (_ *Log, lines []byte, err error) {
	next, err := Append(ctx, b, name, claimOf(epoch), func(segment []byte) error {
		switch other, isClaim := epochOf(segment); {
		case !isClaim:
			lines = append(lines, segment...)
		case other > epoch:
			return ErrFenced
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return &Log{bucket: b, name: name, next: next, lost: lost}, lines, nil
}

// Append adds a segment to a log once accept has had each that comes before it,
// whoever else is writing. It returns the number of the next.
func Append(ctx context.Context, b Bucket, name string, segment []byte, accept func(earlier []byte) error) (next int, err error) {
	for {
		if next, err = scan(ctx, b, name, next, accept); err == nil {
			err = create(ctx, b, segmentKey(name, next), segment)
		}
		if !errors.Is(err, fs.ErrExist) || ctx.Err() != nil {
			return next + 1, err
		}
	}
}

// Write queues lines, which all go in one segment.
func (l *Log) Write(lines []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return 0, l.err
	}
	if len(l.pending) == 0 {
		l.timer = time.AfterFunc(flushAfter, func() { _ = l.Sync() }) // lost is told
	}
	l.pending = append(l.pending, lines...)
	return len(lines), nil
}

// Sync stores the lines so far. Calls that overlap share a segment.
func (l *Log) Sync() error {
	l.flushing.Lock()
	defer l.flushing.Unlock()
	l.mu.Lock()
	segment, timer, err := l.pending, l.timer, l.err
	l.pending = nil
	l.mu.Unlock()
	if len(segment) == 0 || err != nil {
		return err
	}
	timer.Stop()
	if err = l.append(segment); err != nil {
		l.mu.Lock()
		l.err = err
		l.mu.Unlock()
		if l.lost != nil {
			l.lost(err)
		}
	}
	return err
}

func (l *Log) append(segment []byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	l.next++
	err := create(ctx, l.bucket, segmentKey(l.name, l.next-1), segment)
	if errors.Is(err, fs.ErrExist) {
		return ErrFenced
	}
	return err
}

// create allows for a request that was repeated for want of a reply, and so finds its own work.
func create(ctx context.Context, b Bucket, key string, data []byte) error {
	err := b.Create(ctx, key, data)
	if errors.Is(err, fs.ErrExist) {
		if found, _ := b.Read(ctx, key); bytes.Equal(found, data) {
			return nil
		}
	}
	return err
}

// Close is Sync. A log has no lock to give up.
func (l *Log) Close() error { return l.Sync() }
