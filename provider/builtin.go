package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/catalog"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
)

// hosted is a built-in provider, with the config's corrections.
type hosted struct {
	// builtin has the corrected address and key, and usual the original ones.
	builtin
	usual *builtin
	// entry is zero if the config does not list the provider.
	entry config.Provider
	// onlyListed limits it to the entry's models.
	onlyListed bool
	catalog    func() *catalog.Catalog
}

func newHosted(b *builtin, entry config.Provider, known func() *catalog.Catalog) *hosted {
	h := &hosted{builtin: *b, usual: b, entry: entry, catalog: known}
	// The usual address may be written with or without /v1, which only another protocol can need.
	if h.isMoved() || entry.BaseURL != "" && entry.API != "" {
		h.url = entry.BaseURL
		h.altURLs = nil
	}
	if entry.APIKeyEnv != "" {
		h.keys = []string{entry.APIKeyEnv}
		h.chain = nil
	}
	return h
}

// isMoved reports whether the config gives the provider another address.
func (h *hosted) isMoved() bool { return h.entry.BaseURL != "" && !h.usual.isAt(h.entry.BaseURL) }

func isSet(name string) bool { return getenv(name) != "" }

// key returns the variable that holds the key, or nothing.
func (b *builtin) key() string {
	if i := slices.IndexFunc(b.keys, isSet); i >= 0 {
		return b.keys[i]
	}
	return ""
}

func (h *hosted) id() string { return h.name }

func (h *hosted) credential() string { return cmp.Or(h.key(), "your cloud credentials") }

func (h *hosted) ready() error {
	if err := unsetVariable(h.name, h.entry); err != nil {
		return &model.Error{Kind: model.Auth, Message: err.Error()}
	}
	if h.key() == "" && !slices.ContainsFunc(h.chain, isSet) && !h.hasKeyInHeaders() {
		return &model.Error{Kind: model.Auth, Message: fmt.Sprintf("the provider %q has no key", h.name), Fix: "export " + h.keys[0]}
	}
	if err := h.refuseKey(); err != nil {
		return err
	}
	_, err := h.address()
	return err
}

// hasKeyInHeaders reports whether the config sets a header that carries a key, and so needs no variable for one.
func (h *hosted) hasKeyInHeaders() bool {
	for name := range h.entry.Headers {
		name = strings.ToLower(name)
		if strings.HasSuffix(name, "authorization") || strings.HasSuffix(name, "api-key") {
			return true
		}
	}
	return false
}

func (h *hosted) secrets() []string {
	_, secrets := headersOf(h.entry)
	for _, name := range slices.Concat(h.keys, h.usual.keys) {
		secrets = append(secrets, getenv(name))
	}
	if h.api == apiBedrock {
		secrets = append(secrets, getenv("AWS_SECRET_ACCESS_KEY"), getenv("AWS_SESSION_TOKEN"))
	}
	return secrets
}

// isRedirected reports whether a variable such as OPENAI_BASE_URL is set, so that
// the key is likely to be another server's, and the config does not settle it.
func (h *hosted) isRedirected() bool {
	return h.entry.BaseURL == "" && h.entry.APIKeyEnv == "" && isSet(strings.ToUpper(h.name)+"_BASE_URL")
}

func (h *hosted) preferred(context.Context) (string, error) {
	switch {
	case !h.entry.Corrects():
		return h.entry.Models[0].ID, nil
	case h.isRedirected():
		return "", nil
	}
	return h.choice, nil
}

func (h *hosted) models(context.Context) (infos []model.Info, _ error) {
	var models []catalog.Model
	if !h.onlyListed {
		models = h.catalog().Models(h.name)
	}
	for _, id := range modelIDs(h.entry) {
		if !slices.ContainsFunc(models, func(m catalog.Model) bool { return m.ID == id }) {
			models = append(models, h.facts(id))
		}
	}
	for _, m := range models {
		e, err := h.endpoint(m)
		if err != nil {
			return nil, err
		}
		infos = append(infos, e.Info)
	}
	return infos, nil
}

// facts returns what the catalog has on a model, or else its guess, or else just the id.
func (h *hosted) facts(id string) catalog.Model {
	if m, ok := h.catalog().Find(h.name, id); ok {
		return m
	}
	m, _ := h.catalog().Guess(h.name, id)
	m.ID = id
	return m
}

// server is the provider's endpoint for a model, with nothing yet said of that model.
func (h *hosted) server(m catalog.Model) endpoint.Endpoint {
	address, _ := h.address() // ready reports a missing variable
	headers, _ := headersOf(h.entry)
	v := h.variantFor(m)
	e := endpoint.Endpoint{
		BaseURL: address + v.path, APIKey: getenv(h.key()), KeyHeader: h.keyHeader, Headers: headers,
		Info: model.Info{API: cmp.Or(h.entry.API, v.api), StructuredOutput: model.ViaToolAuto, MayCutPrompts: h.isMoved()},
	}
	if strings.HasSuffix(h.key(), "_TOKEN") && slices.Contains(h.usual.keys, h.key()) {
		e.KeyHeader = cmp.Or(e.KeyHeader, "Authorization")
	}
	return e
}

// variantFor returns the protocol and path of a model. The catalog only chooses
// among the provider's own, so that its data never makes up an address.
func (h *hosted) variantFor(m catalog.Model) variant {
	wanted := cmp.Or(h.entry.API, m.API)
	i := slices.IndexFunc(h.variants, func(v variant) bool { return v.api == wanted })
	if i < 0 && wanted != h.api {
		i = slices.IndexFunc(h.variants, func(v variant) bool { return strings.HasPrefix(m.ID, v.prefix) })
	}
	if i < 0 {
		return variant{api: h.api}
	}
	return h.variants[i]
}

// endpoint returns the way to one of the provider's models, with all that is known of it.
func (h *hosted) endpoint(m catalog.Model) (endpoint.Endpoint, error) {
	e := withFacts(h.server(m), h.name, m, h.entry.Model(m.ID))
	applyQuirks(&e, h.name)
	if !m.IsCataloged() {
		// What no model refuses: to be asked for a call, with no temperature.
		e.Info.FixedTemperature = true
		if e.Info.StructuredOutput == model.ViaTool {
			e.Info.StructuredOutput = model.ViaToolAuto
		}
	}
	err := correct(&e, h.entry)
	return e, err
}

// usable returns why a model can't be called, if that is known without a request.
func (h *hosted) usable(id string) error {
	if h.onlyListed {
		if err := requireListed(h.name, h.entry, id); err != nil {
			return err
		}
	}
	if h.chain != nil && unsetVariable(h.name, h.entry) == nil {
		return nil // cloud credentials can also be in files, which only the adapter looks at
	}
	return h.ready()
}

func (h *hosted) describeOffline(id string) (model.Info, error) {
	e, err := h.endpoint(h.facts(id))
	if err != nil {
		return model.Info{}, err
	}
	return e.Info, h.usable(id)
}

func (h *hosted) open(ctx context.Context, id string) (model.Provider, error) {
	if err := h.usable(id); err != nil {
		return nil, err
	}
	m := h.facts(id)
	if !m.IsCataloged() && h.usual.url != "" || m.Price == nil && h.listsPrices {
		models, _ := list(ctx, h.server(m)) // the model may work even so
		if found, ok := models.find(id); ok {
			m = found.over(m)
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	e, err := h.endpoint(m)
	if err != nil {
		return nil, err
	}
	return newAdapter(e)
}

func (h *hosted) check(ctx context.Context, offline bool) []Check {
	key := checkOf(h, "key")
	isConfigured := h.entry.BaseURL != "" || h.entry.APIKeyEnv != "" || len(h.entry.Headers) > 0
	switch err := h.ready(); {
	case err != nil && !h.entry.Corrects():
		return []Check{key.fail(err)}
	case err != nil && h.key() == "" && !isConfigured:
		return nil // the user has shown no interest in it
	case err != nil:
		return []Check{key.warn(err)}
	case h.key() != "":
		key = key.ok("%s is set", h.key())
	case h.hasKeyInHeaders():
		key = key.ok("it is in a header")
	default:
		return []Check{key.ok("cloud credentials will be used")}
	}
	// Providers that share a variable may not share an owner, so only the first is sent it unasked.
	owner := firstBuiltin(func(other builtin) bool { return other.keys[0] == h.usual.keys[0] })
	if h.usual.url == "" || h.isRedirected() || owner != h.usual && !isConfigured {
		return []Check{key}
	}
	return []Check{key, checkEndpoint(ctx, h, h.server(catalog.Model{}), nil, offline)}
}
