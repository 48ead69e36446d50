package astralis

import (
	"context"

	"github.com/astralis-go/astralis/internal/host/batch"
	"github.com/astralis-go/astralis/journal"
)

// A grant is a reservation for a whole batch, which has a budget of its own.
type grant struct {
	batch.Grant
	amount
	calls int
}

// grant reserves what is left, divided by parts. If parts is 1, or too little is left
// to divide, it waits until nothing else is spending and reserves all of it. The
// error is that of ctx. The caller must call chargeGrant.
func (b *budget) grant(ctx context.Context, parts int) (grant, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for {
		g, enough := b.share(parts)
		switch {
		case b.caps == Budget{}: // there is nothing to divide
		case enough && parts > 1:
			g.Grant = batch.Grant{Caps: Budget{Tokens: g.tokens, USD: g.usd, ModelCalls: g.calls}, Partial: true}
		case b.inFlight == 0:
			g, _ = b.share(1)
			g.Grant = batch.Grant{Caps: b.caps, Spent: b.spent}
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
// The share of a cap that is not set is zero.
func (b *budget) share(parts int) (g grant, enough bool) {
	left := b.left()
	g.tokens = min(max(0, left.tokens/parts), b.caps.Tokens)
	g.usd = min(max(0, left.usd/float64(parts)), b.caps.USD)
	g.calls = min(max(0, b.callsLeft()/parts), b.caps.ModelCalls)
	return g, (g.tokens > 0) == (b.caps.Tokens > 0) && (g.usd > 0) == (b.caps.USD > 0) && (g.calls > 0) == (b.caps.ModelCalls > 0)
}

// chargeGrant releases a grant, and counts as spent what the events record.
func (b *budget) chargeGrant(g grant, events []*journal.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range events {
		b.spent.Add(e)
	}
	b.granted -= g.calls
	b.release(g.amount)
}
