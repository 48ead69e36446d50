package changes

import (
	"os"
	"time"
)

// heartbeat is how often a long call shows that it is still running.
const heartbeat = 250 * time.Millisecond

func (s *store) heartbeatFile(call string) string { return s.object(hashOf([]byte("pulse " + call))) }

// keepAlive touches a file until it is stopped. After a crash, the file's time
// separates what the call did from what was done later.
func (s *store) keepAlive(call string) (stop func()) {
	quit, done := make(chan struct{}), make(chan struct{})
	timer := time.AfterFunc(heartbeat, func() {
		defer close(done)
		name := s.heartbeatFile(call)
		defer os.Remove(name)
		for {
			_ = writePrivate(name, nil) // without the file, undo is only more cautious
			select {
			case <-quit:
				return
			case <-time.After(heartbeat):
			}
		}
	})
	return func() {
		if !timer.Stop() {
			close(quit)
			<-done
		}
	}
}

// lastAlive returns the latest time at which an open call may have been running.
func (s *store) lastAlive(r Record) time.Time {
	if !r.Ended.IsZero() {
		return r.Ended
	}
	if info, err := os.Stat(s.heartbeatFile(r.Call)); err == nil {
		return info.ModTime().Add(2 * heartbeat)
	}
	return r.Started.Add(2 * heartbeat)
}
