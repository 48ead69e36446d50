package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/model"
)

// withholdProviders makes a grant of each provider that needs trust, and returns the rest.
func (p *Project) withholdProviders(own *Config) map[string]Provider {
	kept := union(own.Providers, nil)
	for _, id := range slices.Sorted(maps.Keys(p.Trusted.Providers)) {
		provider := p.Trusted.Providers[id]
		before, isOwn := own.Providers[id]
		switch {
		case isOwn && reflect.DeepEqual(provider, before), provider.isLocal() && !provider.undercuts(own):
			kept[id] = provider
		case provider.isLocal():
			p.grant("providers."+id, "lowers a price in your own config, which your budget goes by", provider)
		case provider.Corrects():
			// Even a fact of a model needs trust: a lower price would defeat a budget.
			c := correction{Provider: provider, reroutes: !reflect.DeepEqual(provider.route(), before.route())}
			p.grant("providers."+id, c.effect(), c)
		default:
			// Its models are left out of the hash, so that they can be tuned.
			p.grant("providers."+id, sends("prompts", provider.APIKeyEnv, provider.Headers, provider.BaseURL), provider.route())
		}
	}
	return kept
}

// undercuts reports whether it prices a model below the user's own price for it on
// this machine, where a server that needs no key may be a proxy for a paid one.
func (p Provider) undercuts(own *Config) bool {
	for _, theirs := range own.Providers {
		for _, m := range p.Models {
			if theirs.isLocal() && isLower(m.Cost, theirs.Model(m.ID).Cost) {
				return true
			}
		}
	}
	return false
}

// isLower reports whether any call costs less at one price than at another. With no price, a budget is refused.
func isLower(price, than *model.Price) bool {
	if price == nil || than == nil {
		return false
	}
	for _, tier := range slices.Concat([]model.Tier{{}}, price.Tiers, than.Tiers) {
		a, b := price.At(tier.Above+1), than.At(tier.Above+1)
		for _, usage := range []model.Usage{{Input: 1}, {Output: 1}, {Input: 1, CacheRead: 1}, {Input: 1, CacheWrite: 1}} {
			if a.Of(usage) < b.Of(usage) {
				return true
			}
		}
	}
	return false
}

// route returns what decides where prompts and secrets go. Stored hashes depend on its form.
func (p Provider) route() []any { return []any{p.BaseURL, p.API, p.APIKeyEnv, p.Headers} }

// A correction is the value of a grant that corrects a built-in provider. The hash pins all of it.
type correction struct {
	Provider
	reroutes bool
}

func (c correction) effect() string {
	var effects []string
	if c.reroutes {
		what := "prompts"
		if c.APIKeyEnv == "" {
			what = "prompts, your key for this provider"
		}
		effects = append(effects, sends(what, c.APIKeyEnv, c.Headers, cmp.Or(c.BaseURL, "its usual address")))
	}
	for _, m := range c.Models {
		if m.Cost != nil {
			effects = append(effects, fmt.Sprintf("prices %q at $%g in and $%g out, which your budget goes by", m.ID, m.Cost.Input, m.Cost.Output))
		} else {
			effects = append(effects, fmt.Sprintf("changes the requests to %q", m.ID))
		}
	}
	return cmp.Or(strings.Join(effects, "; "), "changes the requests to this provider")
}

// WithholdsServer reports whether a whole server was left out for want of
// trust, as opposed to a correction of a built-in provider.
func (c *Config) WithholdsServer() bool {
	return slices.ContainsFunc(c.Withheld, func(g Grant) bool {
		_, corrects := g.value.(correction)
		return strings.HasPrefix(g.Key, "providers.") && !corrects
	})
}

// WithholdsRoute reports whether a provider would be reached at another address,
// or with another key, if the project were trusted.
func (c *Config) WithholdsRoute(id string) bool {
	return slices.ContainsFunc(c.Withheld, func(g Grant) bool {
		corrected, corrects := g.value.(correction)
		return g.Key == "providers."+id && (!corrects || corrected.reroutes)
	})
}

// isLocalModel reports whether a name leads to a keyless server on loopback.
func (p *Project) isLocalModel(name string) bool {
	id, _, qualified := strings.Cut(name, "/")
	if provider, ok := p.Trusted.Providers[id]; ok && qualified {
		return provider.isLocal()
	} else if qualified {
		return slices.Contains([]string{"ollama", "llamacpp", "lmstudio", "vllm", "local"}, id)
	}
	for _, provider := range p.Trusted.Providers {
		if provider.isLocal() && slices.ContainsFunc(provider.Models, func(m Model) bool { return m.ID == name }) {
			return true
		}
	}
	return false
}

func (p Provider) isLocal() bool {
	return !p.Corrects() && isLoopback(p.BaseURL) && p.APIKeyEnv == "" && len(p.Headers) == 0
}
