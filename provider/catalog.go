package provider

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"github.com/astralis-go/astralis/model"
)

// An entry is what is known of a hosted model. Zero is "not known".
type entry struct {
	id                string
	window, maxTokens int
	price             *model.Price
	images, reasons   bool
	efforts           []model.Reasoning
}

// catalog holds catwalk's models and newer ones, by catwalk's id of their provider.
var catalog = sync.OnceValue(func() map[string][]entry {
	all := newerModels()
	for _, p := range embedded.GetAll() {
		for _, m := range p.Models {
			all[string(p.ID)] = append(all[string(p.ID)], fromCatwalk(m))
		}
	}
	all["vertexai"] = slices.DeleteFunc(all["vertexai"], func(m entry) bool { return !strings.HasPrefix(m.id, "gemini-") })
	all["bedrock"] = append(all["bedrock"], all["bedrock-europe"]...)
	return all
})

// lookUp finds a model by its id, or by that with the date left off.
func lookUp(provider, id string) (entry, bool) {
	if provider == "" {
		return entry{}, false
	}
	for _, m := range catalog()[provider] {
		if date, ok := strings.CutPrefix(m.id, id+"-20"); m.id == id || ok && len(date) == len("250929") {
			m.id = id
			return m, true
		}
	}
	return entry{}, false
}

func fromCatwalk(m catwalk.Model) entry {
	e := entry{id: m.ID, window: int(m.ContextWindow), maxTokens: int(m.DefaultMaxTokens), images: m.SupportsImages, reasons: m.CanReason}
	for _, level := range model.ReasoningLevels() {
		if slices.Contains(m.ReasoningLevels, string(level)) {
			e.efforts = append(e.efforts, level)
		}
	}
	// A zero there can mean a subscription or a gap in the data, so it is not taken for free.
	if m.CostPer1MIn > 0 {
		e.price = &model.Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut}
		// Its two fields for cached tokens are used either way round, and sometimes hold the price of output.
		for _, price := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
			if price > 0 && price < e.price.Input {
				e.price.CacheRead = min(price, cmp.Or(e.price.CacheRead, price))
			} else if price > e.price.Input && price <= 2*e.price.Input && price != e.price.Output {
				e.price.CacheWrite = price
			}
		}
	}
	return e
}

// replyLimit is the output limit to ask for by default. A model's most would
// crowd the prompt out of the window, and be reserved from the budget each call.
func (m entry) replyLimit() int { return min(m.maxTokens, 64_000, cmp.Or(m.window/4, m.maxTokens)) }
