package config

import (
	"slices"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// layerProviders returns the providers of one file on top of those of another.
// A whole server replaces the entry under it, and a correction is laid over that.
func layerProviders(base, over map[string]Provider) map[string]Provider {
	all := union(base, over)
	for id, correction := range over {
		if under, ok := base[id]; ok && correction.Corrects() {
			all[id] = under.corrected(correction)
		}
	}
	return all
}

func (p Provider) corrected(over Provider) Provider {
	models := slices.Clone(p.Models)
	for _, m := range over.Models {
		i := slices.IndexFunc(models, func(under Model) bool { return under.ID == m.ID })
		if i < 0 {
			models = append(models, m)
			continue
		}
		if m.Cost != nil {
			models[i].Cost = nil // a price is replaced whole
		}
		models[i] = overlay(models[i], m)
	}
	result := overlay(p, over)
	result.Models = models
	// An address from one file and models from the other are still a correction.
	if p.Corrects() && !result.Corrects() {
		result.Extends = true
	}
	return result
}

// overlay returns a copy of base with each key that over sets. Objects are merged, key by key.
func overlay[T Provider | Model](base, over T) (result T) {
	for _, layer := range []T{base, over} {
		text, _ := jsonx.Marshal(layer)    // it came from JSON
		_ = jsonx.Unmarshal(text, &result) // and so goes back
	}
	return result
}
