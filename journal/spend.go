package journal

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// Spend adds up model calls.
type Spend struct {
	Calls int `json:"calls"`
	// Cached counts the replies that came from the cache, for which no call was made.
	Cached int `json:"cached,omitempty"`
	// Usage sums what was reported. Its cost is that of the calls with a price.
	Usage model.Usage `json:"usage"`
	// Reported and Priced count the calls whose usage and cost are known.
	Reported int `json:"reported"`
	Priced   int `json:"priced"`
	// EstimatedTokens and EstimatedUSD are what a budget was charged for the others.
	EstimatedTokens int     `json:"estimatedTokens,omitempty"`
	EstimatedUSD    float64 `json:"estimatedUsd,omitempty"`
	// TokensPerByte is the highest that a response has recorded.
	TokensPerByte float64 `json:"tokensPerByte,omitempty"`
}

// Add counts an event, if it is part of a model call.
func (s *Spend) Add(e *Event) {
	switch e.Type {
	case TypeInferenceRequest:
		s.Calls++
	case TypeInferenceResponse, TypeInferenceError:
		var data struct {
			Usage         *model.Usage `json:"usage"`
			Estimate      *model.Usage `json:"estimatedUsage"`
			TokensPerByte float64      `json:"tokensPerByte"`
			CachedFrom    string       `json:"cachedFrom"`
		}
		if jsonx.Unmarshal(e.Data, &data) != nil {
			return
		}
		if data.CachedFrom != "" {
			s.Calls-- // its request was counted as one
			s.Cached++
		}
		s.AddUsage(data.Usage)
		s.AddEstimate(data.Estimate)
		s.TokensPerByte = max(s.TokensPerByte, data.TokensPerByte)
	}
}

// AddUsage counts the usage of one call, which is nil if unknown.
func (s *Spend) AddUsage(u *model.Usage) {
	if u == nil {
		return
	}
	s.Reported++
	s.Usage.Input += u.Input
	s.Usage.Output += u.Output
	s.Usage.CacheRead += u.CacheRead
	s.Usage.CacheWrite += u.CacheWrite
	s.Usage.Total += u.Total
	if u.Cost != nil {
		s.Priced++
		s.Usage.Cost = new(s.USD() + *u.Cost)
	}
}

// AddEstimate counts what a budget was charged for one call, unless that is nil.
func (s *Spend) AddEstimate(u *model.Usage) {
	if u != nil {
		s.EstimatedTokens += u.Total
		s.EstimatedUSD += Spend{Usage: *u}.USD()
	}
}

// USD returns the cost of the calls that have a price.
func (s Spend) USD() float64 {
	if s.Usage.Cost == nil {
		return 0
	}
	return *s.Usage.Cost
}

// String returns a summary such as "3 model calls, 1200 tokens, $0.0042".
func (s Spend) String() string {
	text := fmt.Sprintf("%d model calls", s.Calls)
	if s.Calls == 1 {
		text = "1 model call"
	}
	if s.Reported > 0 {
		text += fmt.Sprintf(", %d tokens", s.Usage.Total)
	}
	if s.EstimatedTokens > 0 {
		text += fmt.Sprintf(", about %d unreported tokens", s.EstimatedTokens)
	}
	if s.USD() > 0 {
		text += fmt.Sprintf(", $%.4f", s.USD())
	}
	if s.Cached > 0 {
		text += fmt.Sprintf(", %d from the cache", s.Cached)
	}
	return text
}

// Spend returns what the run has paid for, which leaves out what a fork copied.
func (r *Run) Spend() Spend {
	t := cmp.Or(r.tally, new(tally))
	t.mu.Lock()
	defer t.mu.Unlock()
	for ; t.counted < len(r.Events); t.counted++ {
		if e := r.Events[t.counted]; r.Start.Fork == nil || e.Seq > r.Start.Fork.Events {
			t.spend.Add(e)
		}
	}
	return t.spend
}

// A tally is the spend of a run's first few events. It is kept because a chat asks at every turn.
type tally struct {
	mu      sync.Mutex
	counted int
	spend   Spend
}
