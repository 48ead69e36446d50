package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// configured is a provider from the config.
type configured struct {
	config.Provider
	name     string
	surveyed wire.Once[survey]
}

// getenv drops the white space that comes with a pasted key.
func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func (c *configured) id() string { return c.name }

func (c *configured) ready() error {
	if c.APIKeyEnv != "" && getenv(c.APIKeyEnv) == "" {
		return &config.Error{Key: "providers." + c.name + ".apiKeyEnv", Problem: c.APIKeyEnv + " is not set", Fix: "export it in the shell that runs astralis"}
	}
	_, _, err := config.Expand(c.Headers)
	if unset, ok := errors.AsType[*config.Error](err); ok {
		unset.Key = "providers." + c.name + ".headers"
	}
	return err
}

func (c *configured) credential() string {
	if c.APIKeyEnv == "" {
		return fmt.Sprintf(`whether the provider %q needs an "apiKeyEnv"`, c.name)
	}
	return c.APIKeyEnv
}

func (c *configured) secrets() []string {
	headers, secrets, _ := config.Expand(c.Headers) // with a variable missing, none is sent
	return slices.Concat(secrets, wire.HeaderSecrets(headers), []string{getenv(c.APIKeyEnv)})
}

func (c *configured) preferred(context.Context) (string, error) {
	if len(c.Models) == 0 {
		return "", failf("the provider %q lists no models", c.name)
	}
	return c.Models[0].ID, nil
}

func (c *configured) models(context.Context) (infos []model.Info, _ error) {
	for _, m := range c.Models {
		e, err := c.endpoint(m)
		if err != nil {
			return nil, err
		}
		infos = append(infos, e.Info)
	}
	return infos, nil
}

// server is the provider's endpoint, for no one model.
func (c *configured) server() endpoint.Endpoint {
	headers, _, _ := config.Expand(c.Headers) // ready reports a missing variable
	return endpoint.Endpoint{BaseURL: c.BaseURL, APIKey: getenv(c.APIKeyEnv), Headers: headers, Info: model.Info{API: cmp.Or(c.API, apiChat)}}
}

func (c *configured) endpoint(m config.Model) (e endpoint.Endpoint, err error) {
	e = c.server()
	e.Model = m.ID
	e.Reasons = m.Reasoning
	e.Quirks.DeveloperRole = m.SupportsDeveloperRole
	e.Info = model.Info{
		Name: c.name + "/" + m.ID, API: e.Info.API,
		ContextWindow: m.ContextWindow, MaxTokens: m.MaxTokens, Images: m.Images, Price: m.Cost,
	}
	if b := builtinAt(c.BaseURL); b != nil {
		e.Quirks = b.quirks
	}
	// Only on Chat Completions is the field one that a server may not know.
	if m.SupportsReasoningEffort || m.Reasoning && e.Info.API != apiChat {
		e.Efforts = commonEfforts()
	}
	applyFacts(&e)
	e.Info.StructuredOutput = cmp.Or(m.StructuredOutput, e.Info.StructuredOutput)
	if len(m.SamplingParams) > 0 {
		e.Info.SamplingParams, err = jsonx.Marshal(m.SamplingParams)
	}
	return e, err
}

func (c *configured) find(id string) (config.Model, error) {
	ids := c.ids()
	if i := slices.Index(ids, id); i >= 0 {
		return c.Models[i], nil
	}
	return config.Model{}, fixedBy(didYouMean(id, ids)+"it has: "+shortList(ids), "the provider %q has no model %q in the config", c.name, id)
}

func (c *configured) open(ctx context.Context, id string) (model.Provider, error) {
	m, err := c.find(id)
	if err != nil {
		return nil, err
	}
	if err := c.ready(); err != nil {
		return nil, &model.Error{Kind: model.Auth, Message: err.Error()}
	}
	e, err := c.endpoint(m)
	if err != nil {
		return nil, err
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
		// Ollama cannot force a call, so what is known of the model elsewhere does not apply.
		e.Info.API = apiOllama
		e.Info.StructuredOutput = m.StructuredOutput
	} else {
		e.Info.StructuredOutput = cmp.Or(e.Info.StructuredOutput, model.ViaTool)
		if listed.served {
			e.Info.ContextWindow = min(e.Info.ContextWindow, listed.window)
		}
	}
	adapter, err := newAdapter(e)
	if err != nil {
		return nil, err
	}
	return adapter, provisional
}

// survey finds out, once, whether the server is Ollama, which must not be
// reached on any protocol but its own. Its error is nil or errProvisional.
func (c *configured) survey(ctx context.Context) (survey, error) {
	if c.API == apiOllama || c.API == apiGemini || builtinAt(c.BaseURL) != nil {
		return survey{ollama: c.API == apiOllama}, nil
	}
	return c.surveyed.Get(ctx, func() (survey, error) {
		found, err := surveyServer(ctx, c.server())
		failure, ok := errors.AsType[*model.Error](err)
		isDown := ok && failure.Kind == model.Outage && failure.Status != http.StatusInternalServerError
		if isDown || ctx.Err() != nil { // its name and port are then all that there is to go by
			return survey{ollama: c.name == "ollama" || strings.Contains(c.BaseURL, ":"+ollamaPort)}, errProvisional
		}
		return found, nil // a server need not list its models
	})
}

func (c *configured) ids() (ids []string) {
	for _, m := range c.Models {
		ids = append(ids, m.ID)
	}
	return ids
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
	return []Check{key, checkEndpoint(ctx, c, c.server(), c.ids(), offline)}
}

func shortList(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
