package coder

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/astralis-go/astralis"
)

var errNoCallsLeft = errors.New("the model calls for this message are used up: do what is left yourself, or say what is left")

// A callPool holds sub-agents to their parent's cap of model calls. A task has no need of it,
// since its cap is the run's budget. That of a chat is for one message, and counts only the parent's.
type callPool struct{ left atomic.Int64 }

// share fills the pool with the calls that a parent's loop allows, and has the loop draw on it.
// The parent keeps its own cap, so that it can still make use of what its sub-agents found.
func (p *callPool) share(parent *astralis.Loop) {
	p.left.Store(int64(parent.MaxTurns))
	inbox := parent.Inbox
	parent.Inbox = func() []astralis.Incoming {
		p.left.Add(-1)
		return inbox()
	}
}

// inbox returns the Inbox of a sub-agent, which is called once for each live request. When
// the pool is empty, it asks for the final reply, and stops a sub-agent that goes on regardless.
func (p *callPool) inbox(stop context.CancelCauseFunc) func() []astralis.Incoming {
	told := false
	return func() []astralis.Incoming {
		switch {
		case p.left.Add(-1) > 0:
			return nil
		case told:
			stop(errNoCallsLeft)
			return nil
		}
		told = true
		return []astralis.Incoming{{Text: "The model calls are used up. Call no more tools, and give your final reply now."}}
	}
}
