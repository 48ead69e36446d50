package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/model"
)

const trustAdvice = "review it and run `astralis trust`"

// withholdsModels reports whether the project would have offered or chosen a model, if trusted.
func (r *Router) withholdsModels() bool {
	return r.config.IsWithheld("defaultModel") || r.config.WithholdsServer()
}

// defaultModel chooses a model for a caller who names none. Once the config has
// a server of its own, it never looks beyond it: the user's code must not go to
// a provider that they did not expect. A correction has no say in the choice.
func (r *Router) defaultModel(ctx context.Context) (source, string, error) {
	if name := cmp.Or(r.options.DefaultModel, r.config.DefaultModel); name != "" {
		return r.resolve(ctx, name)
	}
	switch {
	case r.withholdsModels():
		return nil, "", fixedBy(trustAdvice+", or pass --model", "this project's config chooses the model, but is not trusted yet")
	case len(ownServers(r.config)) > 1:
		return nil, "", fixedBy("set it, or pass --model", `the config has several providers and no "defaultModel"`)
	case len(ownServers(r.config)) == 1:
		only := r.known()[0]
		id, err := only.preferred(ctx)
		return only, id, err
	}

	var unchosen []string
	var refused error // why the first provider that has a key can't use it
	for _, sources := range []func() []source{r.known, func() []source { return r.localSources(ctx) }} {
		for _, s := range sources() {
			if err := s.ready(); err != nil {
				if h, ok := s.(*hosted); ok && h.key() != "" {
					refused = cmp.Or(refused, err)
				}
				continue
			}
			if err := r.awaitsTrust(s.id()); err != nil {
				return nil, "", err
			}
			if id, err := s.preferred(ctx); id != "" || err != nil {
				return s, id, err
			}
			unchosen = append(unchosen, s.id())
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, "", ctx.Err()
	case len(unchosen) > 0:
		fix := fmt.Sprintf("found %s, but no model to use there unasked: pass --model %s/MODEL (`astralis models` lists them)",
			strings.Join(unchosen, ", "), unchosen[0])
		return nil, "", fixedBy(fix, "no model is chosen")
	case refused != nil:
		return nil, "", refused
	case slices.ContainsFunc(r.known(), func(s source) bool { return r.awaitsTrust(s.id()) != nil }):
		return nil, "", fixedBy(trustAdvice, "no model is set up, and this project's providers are not trusted yet")
	case !r.config.UsesBuiltins() && len(r.config.Providers) == 0:
		return nil, "", failf(`no model is set up: the config has no "providers", and "builtinProviders" is false`)
	}
	return nil, "", &model.Error{Kind: model.NoModel, Message: fmt.Sprintf(`no model is set up. Do one of these:
  export a key, such as ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY
  run "astralis login" to use a ChatGPT plan
  start Ollama, llama.cpp, LM Studio or vLLM (looked at: %s)
  list a server under "providers" in %s
To see Astralis work with no model, run "astralis demo"`, r.placesLooked(), config.FileName)}
}
