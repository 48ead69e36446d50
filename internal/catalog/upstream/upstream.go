// Package upstream makes a catalog from the latest releases of its two sources:
// the npm package pi-ai, and the Go module catwalk. Nothing in them is run.
package upstream

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/catalog"
	"github.com/astralis-go/astralis/model"
)

// Fetch downloads the sources and returns a catalog of them.
func Fetch(ctx context.Context) (*catalog.Catalog, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	main, err := fetchPi(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot get %s: %w; to use a mirror, set npm_config_registry", piPackage, err)
	}
	extra, err := fetchCatwalk(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot get %s: %w; to use a mirror, set GOPROXY", catwalkModule, err)
	}
	return catalog.New(catalog.Edition{Main: main.Source, Extra: extra.Source}, merge(main.models, extra.models))
}

// Refresh fetches a catalog, and saves it for [catalog.Open] if it is later than
// the one in use. It reports whether it was. On an error nothing has changed.
func Refresh(ctx context.Context) (updated bool, err error) {
	path, err := catalog.SavedPath()
	if err != nil {
		return false, err
	}
	fetched, err := Fetch(ctx)
	if err != nil {
		return false, err
	}
	current, damage := catalog.Open()
	updated = fetched.Edition().After(current.Edition())
	if updated || damage != nil {
		err = fetched.Write(path)
	}
	return updated && err == nil, err
}

// A release is one source's data.
type release struct {
	catalog.Source
	models []catalog.Model
}

// add keeps a model unless its facts are absurd, or its id is not fit to show.
func (r *release) add(m catalog.Model) {
	const mostTokens = 1 << 30
	if isWord(m.Provider) && isWord(m.ID) && m.Window > 0 && m.Window < mostTokens && m.MaxTokens >= 0 && m.MaxTokens < mostTokens {
		r.models = append(r.models, m)
	}
}

// check refuses a release that can't be what it should.
func (r *release) check() error {
	switch {
	case !isWord(r.Version):
		return fmt.Errorf("%.40q is no version", r.Version)
	case len(r.models) == 0 || r.Date.IsZero():
		return fmt.Errorf("version %s has its data in a form that this release of astralis can't read", r.Version)
	case time.Until(r.Date) > 48*time.Hour: // it would pass for later than every real one
		return fmt.Errorf("version %s is dated %s, which by this machine's clock is yet to come", r.Version, r.Date.Format(time.DateOnly))
	}
	return nil
}

func isWord(text string) bool {
	return text != "" && len(text) <= 200 && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}

// priceOf returns a model's price, or nil if that is not known. A zero usually
// stands for a subscription or a gap in the data, so only the id can say "free".
func priceOf(id string, p model.Price) *model.Price {
	if p.Input == 0 && p.Output == 0 && (strings.HasSuffix(id, ":free") || strings.HasSuffix(id, "-free")) {
		return &model.Price{}
	}
	base := model.Tier{Above: 1, Input: p.Input, Output: p.Output, CacheRead: p.CacheRead, CacheWrite: p.CacheWrite}
	isUnsound := func(t model.Tier) bool {
		return t.Above <= 0 || t.Input <= 0 || min(t.Output, t.CacheRead, t.CacheWrite) < 0
	}
	if isUnsound(base) || slices.ContainsFunc(p.Tiers, isUnsound) {
		return nil
	}
	// Writing to the cache costs at least as much as other input. A lower figure is a fee for storage.
	if p.CacheWrite < p.Input {
		p.CacheWrite = 0
	}
	for i, t := range p.Tiers {
		if t.CacheWrite < t.Input {
			p.Tiers[i].CacheWrite = 0
		}
	}
	return &p
}

type key struct{ provider, id string }

// successors gives the model that a provider serves, and bills, under a retired id.
var successors = map[key]string{
	{"deepseek", "deepseek-v4-flash"}: "deepseek-flash", // api-docs.deepseek.com/quick_start/pricing, as quoted in BerriAI/litellm#37255
}

// merge returns the main models, and the extra ones that they lack. Where the
// extra source prices any model of a provider lower than the main one does, it
// is out of date there, and none of its prices for that provider is kept.
func merge(main, extra []catalog.Model) (all []catalog.Model) {
	known := map[key]catalog.Model{}
	add := func(m catalog.Model) {
		if _, ok := known[key{m.Provider, m.ID}]; !ok {
			known[key{m.Provider, m.ID}] = m
			all = append(all, m)
		}
	}
	for _, m := range main {
		add(m)
	}
	for retired, successor := range successors {
		if m, ok := known[key{retired.provider, successor}]; ok {
			m.ID = retired.id
			add(m)
		}
	}
	outdated := map[string]bool{}
	for _, m := range extra {
		sure := known[key{m.Provider, m.ID}].Price
		if sure != nil && m.Price != nil && isCheaper(*m.Price, *sure) {
			outdated[m.Provider] = true
		}
	}
	for _, m := range extra {
		if outdated[m.Provider] {
			m.Price = priceOf(m.ID, model.Price{}) // only an id that says "free" still holds
		}
		add(m)
	}
	return all
}

// isCheaper reports whether a price is below another by more than rounding explains.
func isCheaper(a, b model.Price) bool { return a.Input < 0.99*b.Input || a.Output < 0.99*b.Output }
