package astralis

import (
	"context"

	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/journal"
)

// A grant is a reservation for a whole batch, which has a budget of its own.
type grant struct {
	pipe.Grant
	amount
	calls int
}

// grant sets aside one of so many parts of what is left. For all of it, or when
// too little is left to part, it waits until nothing else is spending.
func (b *budget) grant(ctx context.Context, parts int) (grant, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for {
		g, some := b.share(parts)
		switch {
		case b.caps == Budget{}:
		case some && parts > 1:
			g.Grant = pipe.Grant{Caps: Budget{Tokens: g.tokens, USD: g.usd, ModelCalls: g.calls}, Partial: true}
		case b.inFlight == 0:
			g, _ = b.share(1)
			g.Grant = pipe.Grant{Caps: b.caps, Spent: b.spent}
		default:
			if err := b.wait(ctx); err != nil {
				return grant{}, err
			}
			continue
		}
		b.inFlight++
		b.granted += g.calls
		b.reserved = b.reserved.plus(g.amount)
		return g, nil
	}
}

// share divides what is left under each cap, and reports whether there is some of each.
func (b *budget) share(parts int) (g grant, some bool) {
	left := b.left()
	if b.caps.Tokens > 0 {
		g.tokens = max(0, left.tokens/parts)
	}
	if b.caps.USD > 0 {
		g.usd = max(0, left.usd/float64(parts))
	}
	if b.caps.ModelCalls > 0 {
		g.calls = max(0, b.callsLeft()/parts)
	}
	return g, (g.tokens > 0) == (b.caps.Tokens > 0) && (g.usd > 0) == (b.caps.USD > 0) && (g.calls > 0) == (b.caps.ModelCalls > 0)
}

// settleGrant turns a grant into what the events that it paid for cost.
func (b *budget) settleGrant(g grant, events []*journal.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range events {
		b.spent.Add(e)
	}
	b.granted -= g.calls
	b.release(g.amount)
}

// budgetOf returns that of a batch whose journal holds the given events.
func budgetOf(g pipe.Grant, events []*journal.Event) *budget {
	b := newBudget(g.Caps)
	b.partial, b.spent = g.Partial, g.Spent
	for _, e := range events[min(g.Counted, len(events)):] {
		b.spent.Add(e)
	}
	return b
}
