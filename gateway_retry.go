package astralis

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/astralis-go/astralis/journal"

	"github.com/astralis-go/astralis/model"
)

const (
	maxBackoff = time.Minute
	// maxRetryAfter is the longest wait that a server can ask for. Past it the
	// call fails, and the run can be resumed later.
	maxRetryAfter = 15 * time.Minute
)

// errSuperseded ends the retries of a request that its step would no longer send.
var errSuperseded = errors.New("the request is outdated")

// callWithRetries makes a call until it has a reply, or fails in a way that is not retried.
func (g *gateway) callWithRetries(ctx context.Context, size *journal.ContextSize) (modelReply, error) {
	for try := 0; ; try++ {
		reply, wait, err := g.call(ctx, size, try)
		if wait == 0 {
			return reply, err
		}
		if err := sleep(ctx, wait); err != nil {
			return reply, err
		}
		if g.superseded != nil && g.superseded() {
			return reply, errSuperseded
		}
	}
}

// backoff returns how long to wait before another try, or 0 for no more tries.
func backoff(err error, try, retries int) time.Duration {
	cause, ok := errors.AsType[*model.Error](err)
	switch {
	case !ok || !cause.Transient() || try >= retries || cause.RetryAfter > maxRetryAfter:
		return 0
	case cause.RetryAfter > 0:
		return cause.RetryAfter
	}
	ceiling := min(time.Second<<min(try, 6), maxBackoff)
	return ceiling/2 + rand.N(ceiling/2) // so that workers that failed together come back apart
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
