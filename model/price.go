package model

// A Price is in dollars per million tokens.
type Price struct {
	Input      float64 `json:"input" jsonschema:"minimum=0"`
	Output     float64 `json:"output" jsonschema:"minimum=0"`
	CacheRead  float64 `json:"cacheRead,omitempty" jsonschema:"minimum=0"`
	CacheWrite float64 `json:"cacheWrite,omitempty" jsonschema:"minimum=0"`
	// Tiers are the prices of calls with long prompts, in any order.
	Tiers []Tier `json:"tiers,omitempty"`
}

// A Tier is the price of the whole of a call whose prompt has more than Above tokens.
type Tier struct {
	Above      int     `json:"above" jsonschema:"minimum=1"`
	Input      float64 `json:"input" jsonschema:"minimum=0"`
	Output     float64 `json:"output" jsonschema:"minimum=0"`
	CacheRead  float64 `json:"cacheRead,omitempty" jsonschema:"minimum=0"`
	CacheWrite float64 `json:"cacheWrite,omitempty" jsonschema:"minimum=0"`
}

// At returns the price, without tiers, of a call whose prompt has so many tokens.
func (p Price) At(prompt int) Price {
	tier := Tier{Input: p.Input, Output: p.Output, CacheRead: p.CacheRead, CacheWrite: p.CacheWrite}
	for _, t := range p.Tiers {
		if prompt > t.Above && t.Above > tier.Above {
			tier = t
		}
	}
	return Price{Input: tier.Input, Output: tier.Output, CacheRead: tier.CacheRead, CacheWrite: tier.CacheWrite}
}

// Of returns the cost of one call, in dollars. Cached tokens that have no
// price of their own cost as much as other input.
func (p Price) Of(u Usage) float64 {
	p = p.At(u.Input)
	cost := float64(u.Input)*p.Input + float64(u.Output)*p.Output
	if p.CacheRead > 0 {
		cost += float64(u.CacheRead) * (p.CacheRead - p.Input)
	}
	if p.CacheWrite > 0 {
		cost += float64(u.CacheWrite) * (p.CacheWrite - p.Input)
	}
	return cost / 1e6
}
