package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/model"
)

// ModsDir is the folder, under a project, whose mods load without being listed.
const ModsDir = ".astralis/mods"

// A Grant is a part of a project that needs trust: it uses a key, contacts another
// machine, starts a program or loosens one of the user's own settings.
type Grant struct {
	// Key is the part's place in the file, such as providers.hosted, or [ModsDir].
	Key string `json:"key"`
	// Effect says what it would do, and is safe to print.
	Effect string `json:"effect"`

	value any      // what the hash pins
	files []string // whose content it pins too
}

func (g Grant) String() string { return printable(g.Key) + " " + g.Effect }

// IsWithheld reports whether the part at key was left out for want of trust.
func (c *Config) IsWithheld(key string) bool {
	return slices.ContainsFunc(c.Withheld, func(g Grant) bool { return g.Key == key })
}

// withhold finds the grants, and builds Untrusted by putting back what the
// user's own config says in their place.
func (p *Project) withhold(own *Config) {
	c := *p.Trusted
	c.Providers = p.withholdProviders(own)
	c.MCPServers = p.withholdMCPServers(own)
	if c.UsesBuiltins() && !own.UsesBuiltins() {
		p.grant("builtinProviders", "turns on the built-in providers, which your own config turns off", true)
		c.BuiltinProviders = own.BuiltinProviders
	}
	if c.DefaultModel != own.DefaultModel && !p.isLocalModel(c.DefaultModel) {
		p.grant("defaultModel", fmt.Sprintf("sends prompts to %q", c.DefaultModel), strings.Split(c.DefaultModel, "/")[0])
		c.DefaultModel = own.DefaultModel
	}
	if limit := tighter(c.Budget, own.Budget); limit != c.Budget {
		p.grant("budget", "raises the budget in your own config", c.Budget)
		c.Budget = limit
	}
	p.withholdChat(&c.TUI, own.TUI)
	p.withholdHooks(own.Hooks)
	c.Hooks = own.Hooks
	c.Withheld = p.Grants
	p.Untrusted = &c
}

// withholdChat makes grants of the tools and mods that chat has beyond the user's own, and takes them out of it.
func (p *Project) withholdChat(chat *TUI, own TUI) {
	allowed := own.Tools
	if allowed == nil {
		allowed = DefaultTools()
	}
	var kept, added []string
	for _, name := range chat.Tools {
		if slices.Contains(allowed, name) {
			kept = append(kept, name)
		} else {
			added = append(added, name)
		}
	}
	if added != nil {
		p.grant("tui.tools", fmt.Sprintf("gives chat the tools %q", added), added)
		chat.Tools = append([]string{}, kept...)
	}
	if mods := chat.Mods[len(own.Mods):]; len(mods) > 0 {
		p.grant("tui.mods", fmt.Sprintf("runs the mods %q, with all of your rights", mods), mods, mods...)
		chat.Mods = own.Mods
	}
	if hasMods(p.Root) {
		p.grant(ModsDir, "runs the mods in that folder, with all of your rights", nil, filepath.Join(p.Root, ModsDir))
	}
}

func hasMods(project string) bool {
	entries, _ := os.ReadDir(filepath.Join(project, ModsDir)) // a folder that can't be read has no mods to load
	return len(entries) > 0
}

func (p *Project) grant(key, effect string, value any, files ...string) {
	p.Grants = append(p.Grants, Grant{key, effect, value, files})
}

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname()) // the zero address is not loopback
	return ip.IsLoopback() || u.Hostname() == "localhost"
}

// sends words the effect of a grant that contacts an address.
func sends(what, keyEnv string, headers map[string]string, address string) string {
	parts := []string{what}
	if keyEnv != "" {
		parts = append(parts, "$"+keyEnv)
	}
	return fmt.Sprintf("sends %s to %q", strings.Join(append(parts, pairs(headers)...), ", "), address)
}

func pairs(values map[string]string) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, fmt.Sprintf("%q", name+"="+values[name]))
	}
	return list
}

// tighter returns the lower of two budgets, cap by cap.
func tighter(a, b model.Budget) model.Budget {
	return model.Budget{
		Tokens:     lower(a.Tokens, b.Tokens),
		USD:        lower(a.USD, b.USD),
		ModelCalls: lower(a.ModelCalls, b.ModelCalls),
	}
}

// lower returns the lower of two limits, where zero is none.
func lower[N int | float64](a, b N) N { return min(cmp.Or(a, b), cmp.Or(b, a)) }
