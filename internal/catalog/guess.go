package catalog

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// makers gives the provider that makes each family, by the first word of its
// models' names. Some of them also serve the models of others.
var makers = map[string]string{
	"claude": "anthropic", "gpt": "openai", "o": "openai", "gemini": "google", "gemma": "google",
	"grok": "xai", "deepseek": "deepseek", "kimi": "moonshotai", "glm": "zai", "minimax": "minimax",
	"muse": "meta", "mimo": "xiaomi", "ling": "ant-ling", "qwen": "qwen-token-plan",
	"mistral": "mistral", "ministral": "mistral", "magistral": "mistral", "codestral": "mistral", "devstral": "mistral",
}

// maxID is the length of the longest id that is guessed at. An ARN is about half of it.
const maxID = 256

// Guess returns facts for a model that the catalog lacks: those of the same
// model under its maker or another host, or else of the nearest of its family.
// The result has no Provider, and no API, which is each host's own.
func (c *Catalog) Guess(provider, id string) (Model, bool) {
	return c.guess(provider, id, same, nearest)
}

// Elsewhere is like [Catalog.Guess], but takes only the same model.
func (c *Catalog) Elsewhere(provider, id string) (Model, bool) { return c.guess(provider, id, same) }

// guess returns the facts of the relative that the first of the rules to find any puts first.
func (c *Catalog) guess(provider, id string, rules ...func(name, []relative) []relative) (Model, bool) {
	if len(id) > maxID {
		return Model{}, false
	}
	// A deployment may have words of its own in front, as in "prod-gpt-4o".
	whole := nameOf(id)
	families := make([][]relative, len(whole))
	for i, word := range whole {
		if !isNumber(word) && (i == 0 || len(word) >= 3) {
			families[i] = c.family(word, provider)
		}
	}
	for _, rule := range rules {
		for i, family := range families {
			if found := rule(whole[i:], family); len(found) > 0 {
				return found[0].standIn(id), true
			}
		}
	}
	return Model{}, false
}

// standIn returns the model's facts as a guess at those of another.
func (m Model) standIn(id string) Model {
	m.GuessedFrom = m.Provider + "/" + m.ID
	m.GuessedPrice = m.Price != nil
	m.Provider = ""
	m.ID = id
	m.API = ""
	return m
}

type relative struct {
	Model
	name name
	host host
}

// A host says who serves a relative. The lower it is, the better its facts are to go by.
type host int

const (
	itsMaker host = iota
	sameProvider
	otherProvider
)

// family returns every provider's models whose names start with a word, in order of host.
func (c *Catalog) family(word, provider string) (relatives []relative) {
	for line := range c.lines("") {
		_, id, _ := strings.Cut(line, `"id":"`)
		id, _, _ = strings.Cut(id, `"`)
		if !strings.Contains(strings.ToLower(id), word) {
			continue // a quick test, which most of the catalog fails
		}
		n := nameOf(id)
		if len(n) == 0 || n[0] != word {
			continue
		}
		m, ok := decode(line)
		if !ok {
			continue
		}
		r := relative{Model: m, name: n, host: otherProvider}
		switch m.Provider {
		case makers[word]:
			r.host = itsMaker
		case provider:
			r.host = sameProvider
		}
		relatives = append(relatives, r)
	}
	slices.SortStableFunc(relatives, func(a, b relative) int { return cmp.Compare(a.host, b.host) })
	return relatives
}

// same returns the relatives that are the wanted model.
func same(wanted name, relatives []relative) []relative {
	return slices.DeleteFunc(slices.Clone(relatives), func(r relative) bool { return !slices.Equal(r.name, wanted) })
}

// nearest returns the relatives that are like the wanted model, the most alike first.
func nearest(wanted name, relatives []relative) []relative {
	relatives = slices.DeleteFunc(slices.Clone(relatives), func(r relative) bool {
		// One word alone, such as "chat", may be shared by chance.
		shared, _ := wanted.compareWords(r.name)
		isKin := shared > 1 || wanted.version() > 0 && r.name.version() > 0 || wanted[0] == r.Provider
		return !isKin || r.host == otherProvider
	})
	distance := func(r relative) []int {
		shared, unshared := wanted.compareWords(r.name)
		unknowns := 0
		if r.Price == nil {
			unknowns++
		}
		return []int{int(r.host), -shared, unshared, versionGap(wanted.version(), r.name.version()), unknowns}
	}
	slices.SortStableFunc(relatives, func(a, b relative) int { return slices.Compare(distance(a), distance(b)) })
	return relatives
}

// versionGap is least for the latest version that is not after the wanted one,
// which is the likeliest to promise nothing that the wanted one lacks. With no
// version wanted, it is least for the latest of all.
func versionGap(wanted, other int) int {
	gap := cmp.Or(wanted, math.MaxInt16) - other
	if gap < 0 {
		return math.MaxInt16 - gap
	}
	return gap
}
