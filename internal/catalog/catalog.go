// Package catalog knows the windows, prices and abilities of hosted models. It
// holds no address and no name of a key, so its data can't redirect a request.
//
// A catalog is JSON Lines: an [Edition], and then one [Model] to a line. Only
// the lines that are asked for are decoded. NOTICE credits the data's sources.
package catalog

import (
	_ "embed"
	"iter"
	"strings"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// A Model is what is known of one provider's model. A zero field is not known.
type Model struct {
	// Provider and ID come first, because a line is found by how it starts.
	Provider string `json:"provider"`
	ID       string `json:"id"`
	// API is the protocol that the provider serves it on.
	API       string       `json:"api,omitzero"`
	Window    int          `json:"window,omitzero"`
	MaxTokens int          `json:"maxTokens,omitzero"`
	Price     *model.Price `json:"price,omitzero"`
	Images    bool         `json:"images,omitzero"`
	Reasons   bool         `json:"reasons,omitzero"`
	// Efforts are the levels of reasoning that it can be asked for.
	Efforts []model.Reasoning `json:"efforts,omitzero"`
	// FixedTemperature marks a model that refuses to be given a temperature.
	FixedTemperature bool `json:"fixedTemperature,omitzero"`
	// ReasoningContent marks a model that wants reasoning_content on each of its messages.
	ReasoningContent bool `json:"reasoningContent,omitzero"`

	// GuessedFrom names the model that the facts belong to, if that is another.
	GuessedFrom string `json:"-"`
	// GuessedPrice is set if Price is among those facts.
	GuessedPrice bool `json:"-"`
}

// IsCataloged reports whether the facts are the catalog's own for this very model.
func (m Model) IsCataloged() bool { return m.Provider != "" }

// A Catalog is one edition of the data. It is safe for concurrent use.
type Catalog struct {
	// text is the whole file.
	text string
	// older has the models that this edition has dropped, and may be nil.
	older *Catalog
}

//go:generate go run ../dev/catalog models.jsonl
//go:embed models.jsonl
var embedded string

// Embedded returns the catalog that the program was built with.
func Embedded() *Catalog { return &Catalog{text: embedded} }

// Has reports whether the catalog has any model of a provider.
func (c *Catalog) Has(provider string) bool { return strings.Contains(c.text, "\n"+start(provider)) }

// Models returns a provider's models, in order of id.
func (c *Catalog) Models(provider string) (models []Model) {
	for line := range c.lines(start(provider)) {
		if m, ok := decode(line); ok {
			models = append(models, m)
		}
	}
	if models == nil && c.older != nil {
		return c.older.Models(provider)
	}
	return models
}

// Find returns a provider's model by its id, or by that with the date left off.
func (c *Catalog) Find(provider, id string) (Model, bool) {
	quoted := string(jsonx.AppendString(nil, id))
	for line := range c.lines(start(provider) + strings.TrimSuffix(quoted, `"`)) {
		m, ok := decode(line)
		date, isDated := strings.CutPrefix(m.ID, id+"-20")
		if ok && (m.ID == id || isDated && len(date) == len("250929")) {
			m.ID = id
			return m, true
		}
	}
	if c.older != nil {
		return c.older.Find(provider, id)
	}
	return Model{}, false
}

// start returns how each line of a provider's models starts, up to the id.
func start(provider string) string {
	return `{"provider":` + string(jsonx.AppendString(nil, provider)) + `,"id":`
}

// lines yields the lines that start with a prefix.
func (c *Catalog) lines(prefix string) iter.Seq[string] {
	return func(yield func(string) bool) {
		rest := c.text
		for {
			i := strings.Index(rest, "\n"+prefix)
			if i < 0 {
				return
			}
			line, _, _ := strings.Cut(rest[i+1:], "\n")
			if !yield(line) {
				return
			}
			rest = rest[i+1+len(line):]
		}
	}
}

func decode(line string) (m Model, ok bool) {
	err := jsonx.Unmarshal([]byte(line), &m)
	return m, err == nil
}
