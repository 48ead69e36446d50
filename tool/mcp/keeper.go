package mcp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// A server that dies is started again after firstPause, and after twice as long each
	// further time. After maxRestarts in a row, only a call or a Restart starts it.
	firstPause  = 250 * time.Millisecond
	maxRestarts = 5
	// steady is how long a session must last for earlier failures to be forgotten.
	steady = 30 * time.Second
)

var errClosed = errors.New("the connection is closed")

// A keeper keeps one server going, through any number of sessions.
type keeper struct {
	name   string
	server Server
	opts   Options
	tokens *tokenSource
	life   context.Context // ends with the connection
	wake   chan struct{}   // ends a pause between sessions

	reporting sync.Mutex // held while Options.Changed runs

	mu       sync.Mutex
	changed  chan struct{} // closed and replaced when a field below changes
	status   Status
	live     *session           // the last session that opened, which may have ended
	endRound context.CancelFunc // for restart
	starts   int                // how many have worked or failed
	failures int                // in a row
	awaited  bool               // Wait waits for the start under way
	untold   bool               // no result has yet said that the server restarted
}

func newKeeper(life context.Context, name string, server Server, opts Options, used *usedTokens) *keeper {
	return &keeper{
		name:     name,
		server:   server,
		opts:     opts,
		tokens:   &tokenSource{name: name, server: server, used: used},
		life:     life,
		wake:     make(chan struct{}, 1),
		changed:  make(chan struct{}),
		status:   Status{Name: name, State: Starting},
		endRound: func() {},
		awaited:  true,
	}
}

// run goes round until the connection is closed. A round is one session and the pause after it.
func (k *keeper) run() {
	for k.life.Err() == nil {
		round, endRound := context.WithCancel(k.life)
		k.mu.Lock()
		k.endRound = endRound
		again := k.starts > 0
		k.mu.Unlock()
		if again {
			k.update(round, func() { k.status.State = Starting })
		}
		k.serve(round)
		k.pause(round)
		endRound()
	}
}

// serve opens a session, and follows its lists until it ends.
func (k *keeper) serve(round context.Context) {
	s, first, err := k.open(round)
	if err != nil {
		k.update(round, func() {
			k.endStart()
			k.fail(err)
		})
		return
	}
	defer s.close()
	began := time.Now()
	k.update(round, func() {
		k.endStart()
		k.untold = k.live != nil
		k.live = s
		k.status = first
	})
	for s.awaitListChange() {
		k.relist(s.ctx, s)
	}
	if round.Err() != nil {
		return
	}
	err = k.named(s.explain(context.Cause(s.ctx)))
	k.update(round, func() {
		if time.Since(began) > steady {
			k.failures = 0
		}
		k.fail(err)
	})
}

// endStart notes that a start has worked or failed. The caller holds mu.
func (k *keeper) endStart() {
	k.starts++
	k.awaited = false
	select {
	case <-k.wake: // the call that sent it takes this start's outcome
	default:
	}
}

// fail notes why there is no session. The caller holds mu.
func (k *keeper) fail(err error) {
	k.failures++
	k.status.Err = err
	switch {
	case errors.Is(err, ErrNeedsLogin):
		k.status.State = NeedsLogin
	case k.live == nil || k.failures > maxRestarts: // one that has never worked is not likely to
		k.status.State = Failed
	default:
		k.status.State = Starting
	}
}

// pause returns when it is time for the next session.
func (k *keeper) pause(round context.Context) {
	var due <-chan time.Time
	k.mu.Lock()
	if k.status.State == Starting && k.failures > 0 {
		due = time.After(firstPause << (k.failures - 1))
	}
	k.mu.Unlock()
	select {
	case <-due:
	case <-k.wake:
	case <-round.Done():
	}
}

func (k *keeper) restart() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.endRound()
	k.failures = 0
	k.awaited = true
	k.status.State = Starting
	k.status.Err = nil
}

// session returns one that has not ended. If there is none, it waits for one start, and no more.
func (k *keeper) session(ctx context.Context) (*session, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.live != nil && k.live.alive() {
		return k.live, nil
	}
	select {
	case k.wake <- struct{}{}:
	default:
	}
	before := k.starts
	if err := k.await(ctx, func() bool { return k.starts > before }); err != nil {
		return nil, k.named(err)
	}
	if k.live != nil && k.live.alive() {
		return k.live, nil
	}
	if k.status.State == Ready || k.status.Err == nil {
		return nil, k.named(errors.New("it stopped as soon as it had started"))
	}
	return nil, k.status.Err
}

// wait is one server's part of [Connection.Wait].
func (k *keeper) wait(ctx context.Context) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := k.await(ctx, func() bool { return !k.awaited }); err != nil {
		return k.named(err)
	}
	return k.status.Err
}

// await returns once done does. The caller holds mu, which is released meanwhile.
func (k *keeper) await(ctx context.Context, done func() bool) error {
	for !done() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if k.life.Err() != nil {
			return errClosed
		}
		changed := k.changed
		k.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		case <-k.life.Done():
		}
		k.mu.Lock()
	}
	return nil
}

// update makes a change under mu and reports it, unless the round or session that it comes from has ended.
func (k *keeper) update(from context.Context, change func()) {
	k.reporting.Lock()
	defer k.reporting.Unlock()
	k.mu.Lock()
	if from.Err() != nil {
		k.mu.Unlock()
		return
	}
	change()
	status := k.status
	changed := k.changed
	k.changed = make(chan struct{})
	k.mu.Unlock()

	if k.opts.Changed != nil {
		k.opts.Changed(status)
	}
	close(changed)
}

func (k *keeper) currentStatus() Status {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.status
}

// takeRestart reports, once, that the server has restarted.
func (k *keeper) takeRestart() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	untold := k.untold
	k.untold = false
	return untold
}

func (k *keeper) named(err error) error {
	return fmt.Errorf("MCP server %q: %w", k.name, err)
}
