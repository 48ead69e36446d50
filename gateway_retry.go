package astralis

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// This file makes a call again after a failure that may pass.

const (
	maxBackoff = time.Minute
	// maxRetryAfter is the longest wait that a server can ask for. Past it the
	// call fails, and the run can be resumed later.
	maxRetryAfter = 15 * time.Minute
	// maxAdaptations is how many tries past its retries a call gets, for a provider that has adapted to a refusal.
	maxAdaptations = 2
)

// errSuperseded ends the retries of a request that its step would no longer send.
var errSuperseded = errors.New("the request is outdated")

// callWithRetries makes a call until it has a reply, or fails in a way that is not retried. It
// gives up early on a model that another step has found unavailable, if it has a fallback.
func (g *gateway) callWithRetries(ctx context.Context, size *journal.ContextSize) (modelReply, error) {
	for try := 0; ; try++ {
		if err := g.knownOutage(); err != nil {
			return modelReply{}, err
		}
		reply, wait, err := g.call(ctx, size, try)
		if wait == 0 {
			if len(g.fallback.left) > 0 {
				g.step.run.outages.note(g.info.Name, err)
			}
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
	if ok && cause.Kind == model.Adapted {
		retries += maxAdaptations
	}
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
