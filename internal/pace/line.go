package pace

import (
	"context"
	"sync"
	"time"
)

// A line lets calls through in the order in which they came. Only the first is timed,
// so a change of pace applies at once to all that wait, and one that leaves costs no turn.
type line struct {
	first   chan struct{} // holds a value while a call is first
	changed chan struct{} // wakes that call
}

func newLine() line {
	return line{first: make(chan struct{}, 1), changed: make(chan struct{}, 1)}
}

// pass waits until the call is first, and then until admit, which is called under mu,
// gives it no time to wait. It calls waiting before each wait.
func (l line) pass(ctx context.Context, mu *sync.Mutex, admit func(now time.Time) time.Duration, waiting func()) error {
	select {
	case l.first <- struct{}{}:
	default:
		waiting()
		select {
		case l.first <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer func() { <-l.first }()
	for {
		mu.Lock()
		wait := admit(time.Now())
		mu.Unlock()
		if wait <= 0 {
			return nil
		}
		waiting()
		select {
		case <-time.After(wait):
		case <-l.changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// wake has the first call ask again how long it must wait.
func (l line) wake() {
	select {
	case l.changed <- struct{}{}:
	default:
	}
}
