package astralis

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

const (
	// unknownMaxTokens is reserved for the reply of a model whose limit is unknown.
	unknownMaxTokens = 8192
	// leastReply is the smallest reply that is worth a call.
	leastReply = 16
)

// A budget admits calls so that, however they turn out, its caps hold.
type budget struct {
	caps Budget
	// partial is true if the caps are a grant, so that more may be had.
	partial bool

	mu       sync.Mutex
	spent    journal.Spend
	reserved amount
	granted  int // calls that batches may make
	inFlight int
	released chan struct{} // closed when a call ends, if another waits for that
}

type amount struct {
	tokens int
	usd    float64
}

func (a amount) plus(b amount) amount { return amount{a.tokens + b.tokens, a.usd + b.usd} }

// A reservation is room for one call.
type reservation struct {
	amount
	bytes int
	price model.Price
	// maxTokens, if not zero, is all that the reply may have.
	maxTokens int
	limit     journal.Limit // the cap that set it
	// short is true if that is less than a larger budget would allow.
	short bool
}

func newBudget(caps Budget) *budget {
	return &budget{caps: caps}
}

// reserve makes room for a call with a prompt of the given size. Beside other
// calls it takes the most that this one could cost, a token a byte and a reply
// of full length, and waits for them if there is not that much. A call that is
// alone takes what is left. The error is an interruption, or that of ctx.
func (b *budget) reserve(ctx context.Context, info model.Info, bytes, maxTokens int) (reservation, error) {
	r := reservation{bytes: bytes, limit: journal.LimitTokens}
	if info.Price != nil {
		r.price = *info.Price
	}
	inputPrice := max(r.price.Input, r.price.CacheWrite) / 1e6
	most := cmp.Or(maxTokens, min(unknownMaxTokens, cmp.Or(info.ContextWindow/2, unknownMaxTokens)))
	r.amount = amount{bytes + most, float64(bytes)*inputPrice + float64(most)*r.price.Output/1e6}

	b.mu.Lock()
	defer b.mu.Unlock()
	for {
		left := b.left()
		if b.caps.ModelCalls > 0 && b.spent.Calls >= b.caps.ModelCalls {
			return r, b.exhausted(journal.LimitModelCalls, "%d model calls", b.caps.ModelCalls)
		}
		if r.tokens <= left.tokens && r.usd <= left.usd && b.callsLeft() > 0 {
			if maxTokens == 0 && (b.caps.Tokens > 0 || b.caps.USD > 0) {
				r.maxTokens = most
			}
			break
		}
		if b.inFlight == 0 && b.partial {
			return r, overBudget(journal.LimitTokens, "the batch needs a larger part of the budget", b.spent)
		}
		if b.inFlight == 0 {
			input := int(float64(bytes) * b.rate())
			affordable := (left.usd - float64(input)*inputPrice) / (r.price.Output / 1e6)
			switch {
			case left.tokens-input < min(leastReply, most):
				return r, b.exhausted(journal.LimitTokens, "%d tokens", b.caps.Tokens)
			case affordable < float64(min(leastReply, most)):
				return r, b.exhausted(journal.LimitUSD, "$%g", b.caps.USD)
			}
			if r.maxTokens = min(most, left.tokens-input); affordable < float64(r.maxTokens) {
				r.maxTokens, r.limit = int(affordable), journal.LimitUSD
			}
			r.short = r.maxTokens < most
			break
		}
		if err := b.wait(ctx); err != nil {
			return r, err
		}
	}
	if r.maxTokens == maxTokens {
		r.maxTokens = 0
	}
	b.spent.Calls++
	b.inFlight++
	b.reserved = b.reserved.plus(r.amount)
	return r, nil
}

func (b *budget) left() amount {
	used := amount{b.spent.Usage.Total, b.spent.USD()}.plus(amount{b.spent.EstimatedTokens, b.spent.EstimatedUSD}).plus(b.reserved)
	return amount{cmp.Or(b.caps.Tokens, math.MaxInt) - used.tokens, cmp.Or(b.caps.USD, math.Inf(1)) - used.usd}
}

func (b *budget) callsLeft() int {
	return cmp.Or(b.caps.ModelCalls, math.MaxInt) - b.spent.Calls - b.granted
}

// callsLeftInRun returns how many more calls the run may make. A grant's cap does not
// count, since more may be had.
func (b *budget) callsLeftInRun() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.partial {
		return math.MaxInt
	}
	return b.callsLeft()
}

func (b *budget) wait(ctx context.Context) error {
	if b.released == nil {
		b.released = make(chan struct{})
	}
	settled := b.released
	b.mu.Unlock()
	defer b.mu.Lock()
	select {
	case <-settled:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// estimate returns what to charge for a reply that does not say what it cost, or nil.
func (b *budget) estimate(r reservation, reply *model.Reply) *model.Usage {
	if reply.Usage != nil || b.caps.Tokens == 0 && b.caps.USD == 0 {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	guess := model.Usage{Input: int(float64(r.bytes) * b.rate()), Output: int(float64(contentBytes(reply.Content)) * b.rate())}
	guess.Total, guess.Cost = guess.Input+guess.Output, new(r.price.Of(guess))
	return &guess
}

// rate returns the most tokens per byte of prompt that the run has met.
func (b *budget) rate() float64 { return max(tokensPerByte, b.spent.TokensPerByte) }

// learnRate returns the rate of a prompt if that is the highest yet, and otherwise 0.
func (b *budget) learnRate(r reservation, usage *model.Usage) float64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	if usage == nil || float64(usage.Input)/float64(r.bytes) <= b.rate() {
		return 0
	}
	b.spent.TokensPerByte = float64(usage.Input) / float64(r.bytes)
	return b.spent.TokensPerByte
}

// charge turns a reservation into what the call cost, as reported or estimated.
func (b *budget) charge(r reservation, usage, estimate *model.Usage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent.AddUsage(usage)
	b.spent.AddEstimate(estimate)
	b.release(r.amount)
}

func (b *budget) release(a amount) {
	b.inFlight--
	b.reserved = b.reserved.plus(amount{-a.tokens, -a.usd})
	if b.released != nil {
		close(b.released)
		b.released = nil
	}
}

func (b *budget) total() journal.Spend {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent
}

func (b *budget) exhausted(limit journal.Limit, format string, size any) *InterruptedError {
	return overBudget(limit, "the budget of "+fmt.Sprintf(format, size)+" has no room for another call", b.spent)
}

func overBudget(limit journal.Limit, message string, spent journal.Spend) *InterruptedError {
	return &InterruptedError{Reason: journal.OverBudget, Limit: limit, Message: fmt.Sprintf("%s (spent: %s)", message, spent)}
}
