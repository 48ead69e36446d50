package astralis

import (
	"context"

	"github.com/astralis-go/astralis/internal/host/batch"
	"github.com/astralis-go/astralis/journal"
)

// A grant is a reservation for a whole batch, which has a budget of its own.
type grant struct {
	batch.Grant
	held Budget
}

// grant reserves what is left, divided by parts. If parts is 1, or too little is left
// to divide, it waits until nothing else is spending and reserves all of it. The
// error is that of ctx. The caller must call chargeGrant.
func (b *budget) grant(ctx context.Context, parts int) (grant, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for {
		g := grant{held: b.share(parts)}
		switch {
		case b.caps == Budget{}: // there is nothing to divide
		case parts > 1 && g.held.Or(b.caps) == g.held: // there is some under each cap
			g.Grant = batch.Grant{Caps: g.held, Partial: true}
		case b.inFlight == 0:
			g = grant{batch.Grant{Caps: b.caps, Spent: b.spent}, b.share(1)}
		default:
			if err := b.wait(ctx); err != nil {
				return grant{}, err
			}
			continue
		}
		b.hold(g.held, 1)
		return g, nil
	}
}

// share divides what is left under each cap. The share of a cap that is not set is zero.
func (b *budget) share(parts int) Budget {
	left := b.left()
	return Budget{
		Tokens:     min(max(0, left.Tokens/parts), b.caps.Tokens),
		USD:        min(max(0, left.USD/float64(parts)), b.caps.USD),
		ModelCalls: min(max(0, left.ModelCalls/parts), b.caps.ModelCalls),
	}
}

// chargeGrant releases a grant, and counts as spent what the events record.
func (b *budget) chargeGrant(g grant, events []*journal.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range events {
		b.spent.Add(e)
	}
	b.release(g.held)
}
