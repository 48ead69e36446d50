package provider

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/catalog"
	"github.com/astralis-go/astralis/provider/chatgpt"
)

// sourcesOf returns the config's own servers, and then the built-in providers
// with its corrections, in order of preference for when several are usable.
func sourcesOf(c *config.Config) (sources []source) {
	known := sync.OnceValue(func() *catalog.Catalog {
		known, _ := catalog.Open() // `astralis models` tells of a damaged one
		return known
	})
	servers := ownServers(c)
	for _, id := range servers {
		entry := c.Providers[id]
		// At its usual address, a built-in provider is still itself.
		if b := builtinNamed(id); b != nil && b.isAt(entry.BaseURL) {
			h := newHosted(b, entry, known)
			h.onlyListed = !c.UsesBuiltins()
			sources = append(sources, h)
		} else {
			sources = append(sources, &configured{Provider: entry, name: id, catalog: known})
		}
	}
	if c.UsesBuiltins() && !slices.Contains(servers, planID) {
		account, err := chatgpt.Open(chatgpt.Options{})
		sources = append(sources, &plan{account: account, fault: err}) // to sign in is a choice, and costs nothing more
	}
	for i, b := range builtins() {
		entry, isListed := c.Providers[b.name]
		if entry.Corrects() && (isListed || c.UsesBuiltins()) {
			sources = append(sources, newHosted(&builtins()[i], entry, known))
		}
	}
	return sources
}

// ownServers returns the ids of the config's providers, less those that only correct a built-in one.
func ownServers(c *config.Config) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Providers)), func(id string) bool { return c.Providers[id].Corrects() })
}

// unsetVariable returns a [*config.Error] if a provider's entry names a variable that is not set.
func unsetVariable(id string, entry config.Provider) error {
	if entry.APIKeyEnv != "" && getenv(entry.APIKeyEnv) == "" {
		return &config.Error{Key: "providers." + id + ".apiKeyEnv", Problem: entry.APIKeyEnv + " is not set", Fix: "export it in the shell that runs astralis"}
	}
	_, _, err := config.Expand(entry.Headers)
	if unset, ok := errors.AsType[*config.Error](err); ok {
		unset.Key = "providers." + id + ".headers"
	}
	return err
}

func builtinNamed(name string) *builtin {
	return firstBuiltin(func(b builtin) bool { return b.name == name })
}

// builtinAt returns the built-in provider that a configured address belongs to, if any.
func builtinAt(baseURL string) *builtin {
	return firstBuiltin(func(b builtin) bool { return b.isAt(baseURL) })
}

func firstBuiltin(matches func(builtin) bool) *builtin {
	if i := slices.IndexFunc(builtins(), matches); i >= 0 {
		return &builtins()[i]
	}
	return nil
}

func (b *builtin) isAt(baseURL string) bool {
	return b.url != "" && withoutVersion(b.url) == withoutVersion(baseURL)
}
