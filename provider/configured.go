package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/catalog"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// configured is a server of the config's own.
type configured struct {
	config.Provider
	name     string
	catalog  func() *catalog.Catalog
	surveyed wire.Once[survey]
}

// getenv drops the white space that comes with a pasted key.
func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func (c *configured) id() string { return c.name }

func (c *configured) ready() error { return unsetVariable(c.name, c.Provider) }

func (c *configured) credential() string {
	if c.APIKeyEnv == "" {
		return fmt.Sprintf(`whether the provider %q needs an "apiKeyEnv"`, c.name)
	}
	return c.APIKeyEnv
}

func (c *configured) secrets() []string {
	_, secrets := headersOf(c.Provider)
	return append(secrets, getenv(c.APIKeyEnv))
}

func (c *configured) preferred(context.Context) (string, error) { return c.Models[0].ID, nil }

func (c *configured) models(context.Context) (infos []model.Info, _ error) {
	for _, m := range c.Models {
		info, err := c.describeOffline(m.ID)
		if err != nil {
			return nil, err
		}
		infos = append(infos, info)
	}
	return infos, nil
}

// server is the provider's endpoint, for no one model.
func (c *configured) server() endpoint.Endpoint {
	headers, _ := headersOf(c.Provider)
	return endpoint.Endpoint{BaseURL: c.BaseURL, APIKey: getenv(c.APIKeyEnv), Headers: headers, Info: model.Info{API: cmp.Or(c.API, apiChat)}}
}

// vendor returns the built-in provider whose address this is, or nothing.
func (c *configured) vendor() string {
	if b := builtinAt(c.BaseURL); b != nil {
		return b.name
	}
	return ""
}

// facts returns what the catalog has on a model whose entry leaves out its limits.
func (c *configured) facts(entry config.Model) catalog.Model {
	if entry.ContextWindow > 0 && entry.MaxTokens > 0 {
		return catalog.Model{ID: entry.ID}
	}
	if m, ok := c.catalog().Find(c.vendor(), entry.ID); ok {
		return m
	}
	m, ok := c.catalog().Elsewhere(c.name, entry.ID)
	if !ok {
		return catalog.Model{ID: entry.ID}
	}
	// The rest is each host's own: this one may charge nothing, and refuse the vendor's fields.
	return catalog.Model{
		ID: entry.ID, Window: m.Window, MaxTokens: m.MaxTokens, Images: m.Images, Reasons: m.Reasons,
		FixedTemperature: m.FixedTemperature, GuessedFrom: m.GuessedFrom,
	}
}

func (c *configured) endpoint(id string) (endpoint.Endpoint, error) {
	if err := requireListed(c.name, c.Provider, id); err != nil {
		return endpoint.Endpoint{}, err
	}
	entry := c.Model(id)
	e := withFacts(c.server(), c.name, c.facts(entry), entry)
	e.Info.MayCutPrompts = c.vendor() == ""
	applyQuirks(&e, c.vendor())
	err := correct(&e, c.Provider)
	return e, err
}

func (c *configured) describeOffline(id string) (model.Info, error) {
	e, err := c.endpoint(id)
	return e.Info, err
}

func (c *configured) open(ctx context.Context, id string) (model.Provider, error) {
	e, err := c.endpoint(id)
	if err != nil {
		return nil, err
	}
	if err := c.ready(); err != nil {
		return nil, &model.Error{Kind: model.Auth, Message: err.Error()}
	}
	found, provisional := c.survey(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	listed, _ := found.models.find(id)
	if listed.isOllamas() && !found.ollama && c.API == "" {
		return nil, hiddenOllama(c.BaseURL)
	}
	if found.ollama {
		asOllama(&e, c.Model(id))
	} else {
		e.Info.StructuredOutput = cmp.Or(e.Info.StructuredOutput, model.ViaTool)
		if listed.served {
			e.Info.ContextWindow = min(cmp.Or(e.Info.ContextWindow, listed.Window), listed.Window)
			e.Info.MaxTokens = cmp.Or(c.Model(id).MaxTokens, replyLimit(e.Info.MaxTokens, e.Info.ContextWindow))
		}
	}
	adapter, err := newAdapter(e)
	if err != nil {
		return nil, err
	}
	return adapter, provisional
}

// asOllama turns an endpoint into one for Ollama's own protocol. What is known of
// the model elsewhere does not apply: Ollama cannot force a call, and sets aside
// memory for the whole of the window that it is given.
func asOllama(e *endpoint.Endpoint, entry config.Model) {
	e.Info.API = apiOllama
	e.Info.StructuredOutput = entry.StructuredOutput
	e.Info.ContextWindow = entry.ContextWindow
	e.Info.MaxTokens = entry.MaxTokens
	e.Info.GuessedFrom = ""
	e.Info.MayCutPrompts = false // it is told to refuse
}

// survey finds out, once, whether the server is Ollama, which must not be
// reached on any protocol but its own. Its error is nil or errProvisional.
func (c *configured) survey(ctx context.Context) (survey, error) {
	if c.API == apiOllama || c.API == apiGemini || c.vendor() != "" {
		return survey{ollama: c.API == apiOllama}, nil
	}
	return c.surveyed.Get(ctx, func() (survey, error) {
		found, err := surveyServer(ctx, c.server())
		failure, ok := errors.AsType[*model.Error](err)
		isDown := ok && (failure.Status == 0 || failure.Kind == model.Outage && failure.Status != http.StatusInternalServerError)
		if isDown || ctx.Err() != nil { // its name and port are then all that there is to go by
			return survey{ollama: c.name == "ollama" || strings.Contains(c.BaseURL, ":"+ollamaPort)}, errProvisional
		}
		return found, nil // a server need not list its models
	})
}

func (c *configured) check(ctx context.Context, offline bool) []Check {
	key := checkOf(c, "key")
	switch err := c.ready(); {
	case err != nil:
		return []Check{key.fail(err), checkOf(c, "endpoint").warn(failf("not checked, for want of a key"))}
	case c.APIKeyEnv == "":
		key = key.ok("none is needed")
	default:
		key = key.ok("%s is set", c.APIKeyEnv)
	}
	return []Check{key, checkEndpoint(ctx, c, c.server(), modelIDs(c.Provider), offline)}
}

func shortList(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
