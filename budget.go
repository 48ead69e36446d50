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
	released chan struct{} // closed, and replaced, when a call ends
}

type amount struct {
	tokens int
	usd    float64
}

func (a amount) plus(b amount) amount { return amount{a.tokens + b.tokens, a.usd + b.usd} }

// A reservation is room for one call.
type reservation struct {
	amount
	bytes int // of the prompt
	price model.Price
	// maxTokens, if not zero, is all that the reply may have.
	maxTokens int
	limit     journal.Limit // the cap that set it
	// short is true if that is less than a larger budget would allow.
	short bool
}

// promptCost returns the most that a prompt of so many tokens can cost, in dollars.
func (r *reservation) promptCost(tokens int) float64 {
	return float64(tokens) * (max(r.price.Input, r.price.CacheWrite) / 1e6)
}

func newBudget(caps Budget) *budget {
	return &budget{caps: caps, released: make(chan struct{})}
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
	most := cmp.Or(maxTokens, min(unknownMaxTokens, cmp.Or(info.ContextWindow/2, unknownMaxTokens)))
	r.amount = amount{bytes + most, r.promptCost(bytes) + float64(most)*r.price.Output/1e6}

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
		if b.inFlight == 0 {
			if err := b.shorten(&r, most); err != nil {
				return r, err
			}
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

// shorten caps the reply of a call that is alone at what is left after its prompt, and
// at most tokens. It returns an interruption if that is not worth a call.
func (b *budget) shorten(r *reservation, most int) error {
	left := b.left()
	input := int(float64(r.bytes) * b.rate())
	affordable := (left.usd - r.promptCost(input)) / (r.price.Output / 1e6)
	switch {
	case b.partial:
		return overBudget(journal.LimitTokens, "the batch needs a larger part of the budget", b.spent)
	case left.tokens-input < min(leastReply, most):
		return b.exhausted(journal.LimitTokens, "%d tokens", b.caps.Tokens)
	case affordable < float64(min(leastReply, most)):
		return b.exhausted(journal.LimitUSD, "$%g", b.caps.USD)
	}
	r.maxTokens = min(most, left.tokens-input)
	if affordable < float64(r.maxTokens) {
		r.maxTokens = int(affordable)
		r.limit = journal.LimitUSD
	}
	r.short = r.maxTokens < most
	return nil
}

// left returns what is neither spent nor reserved. The caller holds b.mu, as it does for
// callsLeft, shorten, wait, rate, release and exhausted.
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

// wait gives up b.mu until a reservation is released, or ctx ends.
func (b *budget) wait(ctx context.Context) error {
	released := b.released
	b.mu.Unlock()
	defer b.mu.Lock()
	select {
	case <-released:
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

// release ends a reservation, and wakes those who wait for room.
func (b *budget) release(a amount) {
	b.inFlight--
	b.reserved = b.reserved.plus(amount{-a.tokens, -a.usd})
	close(b.released)
	b.released = make(chan struct{})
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
