package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/suggest"
	"github.com/astralis-go/astralis/model"
)

// resolve splits a name into a source and the id of a model there.
func (r *Router) resolve(ctx context.Context, name string) (source, string, error) {
	if name == "" {
		return r.defaultModel(ctx)
	}
	prefix, id, hasSlash := strings.Cut(name, "/")
	if hasSlash {
		s, err := r.source(ctx, prefix)
		if s != nil && id == "" {
			err = fixedBy("`astralis models` lists them", "%q names no model", name)
		}
		if s != nil || err != nil {
			return s, id, err
		}
	}
	// A model's own id may have a slash in it too.
	matches := offering(ctx, r.known(), name)
	if len(matches) == 0 {
		matches = offering(ctx, r.localSources(ctx), name)
	}
	switch {
	case ctx.Err() != nil:
		return nil, "", ctx.Err()
	case len(matches) == 1:
		return r.resolve(ctx, matches[0])
	case len(matches) > 1:
		return nil, "", fixedBy("name one of "+strings.Join(matches, ", "), "several providers have %q", name)
	case r.withholdsModels():
		return nil, "", fixedBy(trustAdvice, "no usable provider has %q, and this project's providers are not trusted yet", name)
	case hasSlash:
		return nil, "", r.unknownProvider(prefix)
	}
	return nil, "", fixedBy("name it as provider/model-id, or see `astralis models`", "no usable provider has the model %q", name)
}

// source finds a provider by its id. It returns nil if there is no such thing.
func (r *Router) source(ctx context.Context, id string) (source, error) {
	if err := r.awaitsTrust(id); err != nil {
		return nil, err
	}
	hasID := func(s source) bool { return s.id() == id }
	if i := slices.IndexFunc(r.known(), hasID); i >= 0 {
		return r.known()[i], nil
	}
	if !isLocalID(id) || !r.config.UsesBuiltins() {
		return nil, nil
	}
	found := r.localSources(ctx)
	if i := slices.IndexFunc(found, hasID); i >= 0 {
		return found[i], nil
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	cause := fmt.Sprintf("there is no provider %q in the config, and no such server answers (looked at: %s)", id, r.placesLooked())
	return nil, &model.Error{Kind: model.Outage, Message: cause, Fix: `start it, or list it under "providers"`}
}

// awaitsTrust returns an error if the project says where a provider is, and is not
// trusted. The user's own server may stand in, but a built-in address may not.
func (r *Router) awaitsTrust(id string) error {
	if r.config.Providers[id].Corrects() && r.config.WithholdsRoute(id) {
		return fixedBy(trustAdvice, "the provider %q is in this project's config, which is not trusted yet", id)
	}
	return nil
}

// offering returns the full names of the usable models that have an id.
func offering(ctx context.Context, sources []source, id string) (names []string) {
	for _, s := range sources {
		if s.ready() != nil {
			continue
		}
		infos, _ := s.models(ctx) // a provider that cannot answer offers nothing now
		if name := s.id() + "/" + id; slices.ContainsFunc(infos, func(info model.Info) bool { return sameModel(info.Name, name) }) {
			names = append(names, name)
		}
	}
	return names
}

// sameModel allows for the tag that Ollama adds to a name with none.
func sameModel(listed, wanted string) bool { return listed == wanted || listed == wanted+":latest" }

func (r *Router) unknownProvider(id string) error {
	if builtinNamed(id) != nil || id == planID || isLocalID(id) {
		return failf(`the provider %q is not in the config, and "builtinProviders" is false`, id)
	}
	var ids []string
	for _, s := range r.known() {
		ids = append(ids, s.id())
	}
	return fixedBy(didYouMean(id, append(ids, localKinds()...))+"`astralis models` lists what is usable", "unknown provider %q", id)
}

func didYouMean(name string, choices []string) string {
	if nearest := suggest.Nearest(name, choices); nearest != "" {
		return fmt.Sprintf("did you mean %q? ", nearest)
	}
	return ""
}
