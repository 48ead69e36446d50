package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/chatgpt"
	"github.com/astralis-go/astralis/provider/endpoint"
)

// builtinSources is in order of preference, for when several are usable.
func builtinSources() (sources []source) {
	account, err := chatgpt.Open(chatgpt.Options{})
	sources = append(sources, &plan{account: account, fault: err}) // to sign in is a choice, and costs nothing more
	for i := range builtins() {
		sources = append(sources, &builtins()[i])
	}
	return sources
}

// builtinAt returns the built-in provider that a configured address belongs to, if any.
func builtinAt(baseURL string) *builtin {
	for i, b := range builtins() {
		if b.url != "" && withoutVersion(b.url) == withoutVersion(baseURL) {
			return &builtins()[i]
		}
	}
	return nil
}

func (b *builtin) id() string { return b.name }

func isSet(name string) bool { return getenv(name) != "" }

// key returns the variable that holds the key, or nothing.
func (b *builtin) key() string {
	if i := slices.IndexFunc(b.keys, isSet); i >= 0 {
		return b.keys[i]
	}
	return ""
}

func (b *builtin) credential() string { return cmp.Or(b.key(), "your cloud credentials") }

func (b *builtin) ready() error {
	switch {
	case b.api == "":
		return fixedBy("`astralis models --all` lists those that can", "the provider %q has no public protocol for chat, so it cannot be used", b.name)
	case b.key() == "" && !slices.ContainsFunc(b.chain, isSet):
		return &model.Error{Kind: model.Auth, Message: fmt.Sprintf("the provider %q has no key", b.name), Fix: "export " + b.keys[0]}
	}
	_, err := b.baseURL()
	return err
}

func (b *builtin) baseURL() (string, error) {
	urls, _, err := config.Expand(map[string]string{b.name: b.url})
	if err != nil && b.altURL != "" {
		urls, _, err = config.Expand(map[string]string{b.name: b.altURL})
	}
	if err != nil {
		return "", failf("the provider %v", err)
	}
	return urls[b.name], nil
}

func (b *builtin) secrets() (secrets []string) {
	for _, name := range b.keys {
		secrets = append(secrets, getenv(name))
	}
	if b.api == apiBedrock {
		secrets = append(secrets, getenv("AWS_SECRET_ACCESS_KEY"), getenv("AWS_SESSION_TOKEN"))
	}
	return secrets
}

// isRedirected reports whether a variable such as OPENAI_BASE_URL is set, so that
// the key is likely to be another server's.
func (b *builtin) isRedirected() bool { return isSet(strings.ToUpper(b.name) + "_BASE_URL") }

func (b *builtin) preferred(context.Context) (string, error) {
	if b.isRedirected() {
		return "", nil
	}
	return b.choice, nil
}

func (b *builtin) models(context.Context) (infos []model.Info, _ error) {
	for _, m := range catalog()[b.catalog] {
		infos = append(infos, b.endpoint(m).Info)
	}
	return infos, nil
}

// endpoint returns the way to one of the provider's models, with all that is known of it.
func (b *builtin) endpoint(m entry) endpoint.Endpoint {
	url, _ := b.baseURL() // ready reports a missing variable
	e := endpoint.Endpoint{
		BaseURL: url, Model: m.id, APIKey: getenv(b.key()), KeyHeader: b.keyHeader,
		Reasons: m.reasons, Efforts: m.efforts, Quirks: b.quirks,
		Info: model.Info{
			Name: b.name + "/" + m.id, API: b.api, ContextWindow: m.window, MaxTokens: m.replyLimit(),
			Images: m.images, Price: m.price, StructuredOutput: model.ViaToolAuto,
		},
	}
	if i := slices.IndexFunc(b.variants, func(v variant) bool { return strings.HasPrefix(m.id, v.prefix) }); i >= 0 {
		e.Info.API = b.variants[i].api
		e.BaseURL += b.variants[i].path
	}
	if strings.HasSuffix(b.key(), "_TOKEN") {
		e.KeyHeader = cmp.Or(e.KeyHeader, "Authorization")
	}
	if b.forces {
		e.Info.StructuredOutput = model.ViaTool
	}
	// Of OpenRouter's models, only Claude needs to be told to cache.
	e.Quirks.CacheControl = e.Quirks.CacheControl && strings.Contains(m.id, "claude")
	applyFacts(&e)
	return e
}

func (b *builtin) open(ctx context.Context, id string) (model.Provider, error) {
	// Cloud credentials can also be in files, which only the adapter looks at.
	if err := b.ready(); err != nil && b.chain == nil {
		return nil, err
	}
	if m, ok := lookUp(b.catalog, id); ok {
		return newAdapter(b.endpoint(m))
	}
	m := entry{id: id}
	if b.url != "" {
		models, _ := list(ctx, b.endpoint(m)) // the model may work even so
		if found, ok := models.find(id); ok {
			m = found.entry
			m.id = id
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// What no model refuses: to be asked for a call, with no temperature.
	e := b.endpoint(m)
	e.Info.StructuredOutput = model.ViaToolAuto
	e.Info.FixedTemperature = true
	return newAdapter(e)
}

func (b *builtin) check(ctx context.Context, offline bool) []Check {
	key := checkOf(b, "key")
	switch err := b.ready(); {
	case b.key() == "" && err != nil:
		return nil // the user has shown no interest in it
	case err != nil:
		return []Check{key.warn(err)}
	case b.key() == "":
		return []Check{key.ok("cloud credentials will be used")}
	}
	checks := []Check{key.ok("%s is set", b.key())}
	// Providers that share a variable may not share an owner, so only the first is sent it unasked.
	owner := slices.IndexFunc(builtins(), func(other builtin) bool { return other.keys[0] == b.keys[0] })
	if b.url != "" && builtins()[owner].name == b.name && !b.isRedirected() {
		checks = append(checks, checkEndpoint(ctx, b, b.endpoint(entry{}), nil, offline))
	}
	return checks
}
