package shared

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"sync"
)

const (
	// A segment holds lines of a journal, or it is a claim: this prefix and the epoch of a new writer.
	claimPrefix = "claim "
	// maxReadAhead is the most segments that are asked for at once.
	maxReadAhead = 32
)

func segmentKey(name string, n int) string { return fmt.Sprintf("%s/%08d", name, n) }

func claimOf(epoch int64) []byte { return fmt.Appendf(nil, "%s%d\n", claimPrefix, epoch) }

// epochOf returns the epoch of a claim. That of a damaged one is 0, which yields to any.
func epochOf(segment []byte) (epoch int64, isClaim bool) {
	number, isClaim := bytes.CutPrefix(segment, []byte(claimPrefix))
	if isClaim {
		epoch, _ = strconv.ParseInt(string(bytes.TrimSpace(number)), 10, 64)
	}
	return epoch, isClaim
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
		if _, isClaim := epochOf(segment); !isClaim {
			lines = append(lines, segment...)
		}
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
