package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/model"
)

// A Model is one line of a list of models.
type Model struct {
	model.Info
	// Usable is false if the provider lacks its key.
	Usable bool `json:"usable"`
	// Default marks the model for whatever names none.
	Default bool `json:"default,omitempty"`
}

// Models lists the models that can be used now: the config's, those of built-in
// providers that have a key, and those on local servers. With all, it adds the
// rest of the catalog. If a provider fails, it returns the others' with the error.
func (r *Router) Models(ctx context.Context, all bool) (models []Model, err error) {
	for _, s := range slices.Concat(r.known(), r.localSources(ctx)) {
		usable := s.ready() == nil
		if !usable && !all {
			continue
		}
		infos, failure := s.models(ctx)
		if failure != nil && usable {
			err = errors.Join(err, fmt.Errorf("%s: %w", s.id(), failure))
		}
		for _, info := range infos {
			models = append(models, Model{Info: info, Usable: usable})
		}
	}
	if s, id, failure := r.defaultModel(ctx); failure == nil {
		models = markDefault(models, s, id)
	}
	return models, err
}

// markDefault marks the default model, which it adds if that is a hosted one that the catalog lacks.
func markDefault(models []Model, s source, id string) []Model {
	if i := slices.IndexFunc(models, func(m Model) bool { return sameModel(m.Name, s.id()+"/"+id) }); i >= 0 {
		models[i].Default = true
		return models
	}
	h, ok := s.(*hosted)
	if !ok {
		return models
	}
	info, err := h.describeOffline(id)
	if err != nil {
		return models
	}
	return append(models, Model{Info: info, Usable: true, Default: true})
}

// Starter returns a config for a new project, which names the default model and,
// if that is on a local server, the server. It fails if no model is set up.
func (r *Router) Starter(ctx context.Context) (*config.Config, error) {
	s, id, err := r.defaultModel(ctx)
	if err != nil {
		return nil, err
	}
	c := &config.Config{DefaultModel: s.id() + "/" + id}
	local, ok := s.(*localServer)
	if !ok {
		return c, nil
	}
	infos, err := local.models(ctx)
	provider := config.Provider{BaseURL: local.server().BaseURL}
	for _, info := range infos {
		if info.ContextWindow == 0 {
			return c, nil // a config must give the window, so the server is left to be found
		}
		m := config.Model{
			ID: strings.TrimPrefix(info.Name, local.name+"/"), ContextWindow: info.ContextWindow, MaxTokens: min(info.ContextWindow/4, 8192),
			StructuredOutput: info.StructuredOutput, Cost: info.Price,
		}
		if info.Images {
			m.Images = new(true)
		}
		if sameModel(m.ID, id) {
			m.ID = id
		}
		provider.API = info.API
		provider.Models = append(provider.Models, m)
	}
	if len(provider.Models) > 0 {
		c.Providers = map[string]config.Provider{local.name: provider}
	}
	return c, err
}
