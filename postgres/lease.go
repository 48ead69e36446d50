package postgres

import (
	"errors"
	"sync"
	"time"

	"github.com/astralis-go/astralis/journal"
)

const (
	// linger is how long lines wait for a sync, before they are committed without one. The
	// end of one step and the start of the next then share a commit.
	linger = 2 * time.Millisecond
	// maxPending is how many bytes may wait before a write does too.
	maxPending = 8 << 20
)

var (
	errLost     = errors.New("the lease on the run has ended, and another process has taken it")
	errReleased = errors.New("the journal is closed")
)

// A lease is this process's hold on a run, and the sink of its journal. After one
// failure it stores nothing more.
type lease struct {
	commits *committer
	runID   string
	token   int64
	// lost is closed when the lease fails.
	lost chan struct{}

	mu sync.Mutex
	// pending has the lines that have not gone to the committer, and summary covers the others.
	pending []byte
	summary journal.Summary
	timer   *time.Timer
	// next is the change that will take the pending lines, if it is in the queue.
	next *change
	// atRest is true while the last line is committed, and is one that a run stops with.
	atRest    bool
	releasing bool
	err       error
}

// A change is what one commit does to one run. With no lines it only renews the lease.
type change struct {
	lease   *lease
	lines   []byte
	summary journal.Summary
	release bool

	// done is closed once the fields below are set.
	done chan struct{}
	// sent is a time before the lease was renewed.
	sent time.Time
	err  error
}

// Write keeps lines for the next commit.
func (l *lease) Write(lines []byte) (int, error) {
	if err := checkSize("an event", lines); err != nil {
		return 0, err
	}
	waiting, err := l.keep(lines)
	if waiting > maxPending {
		err = l.Sync()
	}
	if err != nil {
		return 0, err
	}
	return len(lines), nil
}

// keep adds to the pending lines, and returns their size.
func (l *lease) keep(lines []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return 0, l.err
	}
	if len(l.pending) == 0 {
		l.timer = time.AfterFunc(linger, func() { l.enqueue() })
	}
	l.pending = append(l.pending, lines...)
	l.atRest = false
	return len(l.pending), nil
}

// Sync commits the lines so far. An effect may follow, so even with no lines it proves
// that the lease is alive.
func (l *lease) Sync() error {
	if l.isAtRest() {
		return nil
	}
	for {
		c := l.enqueue()
		<-c.done
		// If the process stalled while the reply waited, that proves nothing now.
		if c.err != nil || time.Since(c.sent) < l.commits.term {
			return c.err
		}
	}
}

// isAtRest reports whether the run has stopped, so that no effect can follow a sync.
func (l *lease) isAtRest() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.atRest && l.err == nil
}

// Close gives up the lease. The lines must have been synced.
func (l *lease) Close() error {
	l.mu.Lock()
	l.releasing = true
	l.mu.Unlock()
	c := l.enqueue()
	<-c.done
	return c.err
}

// enqueue returns a change that has not yet been sent.
func (l *lease) enqueue() *change {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.next != nil {
		return l.next
	}
	c := &change{lease: l, done: make(chan struct{}), err: l.err}
	if c.err == nil {
		c.err = l.commits.push(c)
	}
	if c.err != nil {
		close(c.done)
		return c
	}
	l.next = c
	return c
}

// fill puts the pending lines in the change that is about to be sent.
func (l *lease) fill(c *change) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.next = nil
	if l.err != nil {
		return l.err
	}
	if len(l.pending) > 0 {
		l.timer.Stop()
	}
	c.lines = l.pending
	l.pending = nil
	err := summarise(&l.summary, c.lines)
	c.summary = l.summary
	c.release = l.releasing
	return err
}

// finish gives a change its outcome.
func (l *lease) finish(c *change, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.err != nil:
	case err != nil:
		l.err = err
		close(l.lost)
	case c.release:
		l.err = errReleased
	case len(c.lines) > 0:
		l.atRest = len(l.pending) == 0 && c.summary.Status != journal.StatusRunning
	}
	if l.err != nil {
		l.commits.forget(l)
	}
	c.err = err
	close(c.done)
}
