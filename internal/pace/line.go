package pace

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A line lets calls through in the order in which they came. Only the first is timed,
// so a change of pace applies at once to all that wait, and one that leaves costs no turn.
type line struct {
	waiters []chan struct{} // each wakes its call
}

// pass waits until the call is first, and then until admit gives it no time to wait. It
// calls waiting before each wait. Mu guards the line, and is held while admit runs.
func (l *line) pass(ctx context.Context, mu *sync.Mutex, admit func(now time.Time) time.Duration, waiting func()) error {
	woken := make(chan struct{}, 1)
	mu.Lock()
	l.waiters = append(l.waiters, woken)
	mu.Unlock()
	for {
		var due <-chan time.Time
		mu.Lock()
		if l.waiters[0] == woken {
			wait := admit(time.Now())
			if wait <= 0 {
				l.leave(woken)
				mu.Unlock()
				return nil
			}
			due = time.After(wait)
		}
		mu.Unlock()
		waiting()
		select {
		case <-due:
		case <-woken:
		case <-ctx.Done():
			mu.Lock()
			l.leave(woken)
			mu.Unlock()
			return ctx.Err()
		}
	}
}

func (l *line) leave(waiter chan struct{}) {
	i := slices.Index(l.waiters, waiter)
	l.waiters = slices.Delete(l.waiters, i, i+1)
	l.wake()
}

// wake has the first call ask again how long it must wait.
func (l *line) wake() {
	if len(l.waiters) == 0 {
		return
	}
	select {
	case l.waiters[0] <- struct{}{}:
	default:
	}
}
