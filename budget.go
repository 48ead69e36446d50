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
	reserved Budget // its calls are those that batches may make, since others count as spent at once
	inFlight int
	released chan struct{} // closed, and replaced, when a call ends
}

// A reservation is room for one call.
type reservation struct {
	held  Budget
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
	price := r.price.At(tokens)
	return float64(tokens) * (max(price.Input, price.CacheWrite) / 1e6)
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
	r.held = Budget{Tokens: bytes + most, USD: r.promptCost(bytes) + float64(most)*r.price.At(bytes).Output/1e6}

	b.mu.Lock()
	defer b.mu.Unlock()
	for {
		left := b.left()
		if b.caps.ModelCalls > 0 && b.spent.Calls >= b.caps.ModelCalls {
			return r, b.exhausted(journal.LimitModelCalls, "%d model calls", b.caps.ModelCalls)
		}
		if r.held.Tokens <= left.Tokens && r.held.USD <= left.USD && left.ModelCalls > 0 {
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
	b.hold(r.held, 1)
	return r, nil
}

// shorten caps the reply of a call that is alone at what is left after its prompt, and
// at most tokens. It returns an interruption if that is not worth a call.
func (b *budget) shorten(r *reservation, most int) error {
	left := b.left()
	input := int(float64(r.bytes) * b.rate())
	affordable := (left.USD - r.promptCost(input)) / (r.price.At(input).Output / 1e6)
	switch {
	case b.partial:
		return overBudget(journal.LimitTokens, "the batch needs a larger part of the budget", b.spent)
	case left.Tokens-input < min(leastReply, most):
		return b.exhausted(journal.LimitTokens, "%d tokens", b.caps.Tokens)
	case affordable < float64(min(leastReply, most)):
		return b.exhausted(journal.LimitUSD, "$%g", b.caps.USD)
	}
	r.maxTokens = min(most, left.Tokens-input)
	if affordable < float64(r.maxTokens) {
		r.maxTokens = int(affordable)
		r.limit = journal.LimitUSD
	}
	r.short = r.maxTokens < most
	return nil
}

// left returns what is neither spent nor reserved. The caller holds b.mu, as it does for
// hold, shorten, wait, rate, release and exhausted.
func (b *budget) left() Budget {
	return Budget{
		Tokens:     cmp.Or(b.caps.Tokens, math.MaxInt) - (b.spent.Usage.Total + b.spent.EstimatedTokens + b.reserved.Tokens),
		USD:        cmp.Or(b.caps.USD, math.Inf(1)) - (b.spent.USD() + b.spent.EstimatedUSD + b.reserved.USD),
		ModelCalls: cmp.Or(b.caps.ModelCalls, math.MaxInt) - (b.spent.Calls + b.reserved.ModelCalls),
	}
}

// hold counts one more reservation of an amount or, if n is -1, one fewer.
func (b *budget) hold(amount Budget, n int) {
	b.inFlight += n
	b.reserved.Tokens += n * amount.Tokens
	b.reserved.USD += float64(n) * amount.USD
	b.reserved.ModelCalls += n * amount.ModelCalls
}

// callsLeftInRun returns how many more calls the run may make. A grant's cap does not
// count, since more may be had.
func (b *budget) callsLeftInRun() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.partial {
		return math.MaxInt
	}
	return b.left().ModelCalls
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
	b.release(r.held)
}

// cancel takes back a reservation whose call was not made.
func (b *budget) cancel(r reservation) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent.Calls--
	b.release(r.held)
}

// countCached counts a reply from the cache, which takes nothing from the budget.
func (b *budget) countCached() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent.Cached++
}

// release ends a reservation, and wakes those who wait for room.
func (b *budget) release(amount Budget) {
	b.hold(amount, -1)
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
