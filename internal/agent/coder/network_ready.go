package coder

import (
	"context"
	"sync"
	"time"

	"github.com/astralis-go/astralis/journal"
)

// A command needs the proxy to be running, and the user's packages to be borrowed. This
// file sees to both while the model thinks.

// readyDelay lets a request be sent first.
const readyDelay = 30 * time.Millisecond

// expectCommands has the next request or command bring the network up to date.
func (n *network) expectCommands() {
	start := sync.OnceValue(func() <-chan struct{} {
		done := make(chan struct{})
		go func() {
			defer close(done)
			n.getReady()
		}()
		return done
	})
	n.startGettingReady.Store(&start)
}

// noteRequest uses the time that a model takes to answer.
func (n *network) noteRequest(e journal.Event) {
	if start := n.startGettingReady.Load(); start != nil && e.Type == journal.TypeInferenceRequest {
		time.AfterFunc(readyDelay, func() { (*start)() })
	}
}

// awaitReady returns when a command can start, or ctx has ended.
func (n *network) awaitReady(ctx context.Context) error {
	start := *n.startGettingReady.Load()
	select {
	case <-start():
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (n *network) getReady() {
	n.gettingReady.Lock()
	defer n.gettingReady.Unlock()
	if n.life.Err() != nil || n.coder.hasNoSandbox() {
		return
	}
	if n.needsProxy() {
		_, _ = n.proxy() // a command is told of a failure
	}
	n.coder.box.BorrowPackages(n.life)
}
