package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
)

// A Check is one finding about the set-up.
type Check struct {
	// ID is "provider.ID.key", "provider.ID.endpoint", "default-model" or "probe".
	ID      string `json:"id"`
	Status  Status `json:"status"`
	Message string `json:"message"`
}

// A Status is the outcome of a [Check].
type Status string

// The outcomes.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
)

func checkOf(s source, part string) Check { return Check{ID: "provider." + s.id() + "." + part} }

func (c Check) ok(format string, args ...any) Check {
	return Check{c.ID, OK, fmt.Sprintf(format, args...)}
}
func (c Check) warn(format string, args ...any) Check {
	return Check{c.ID, Warn, fmt.Sprintf(format, args...)}
}
func (c Check) fail(err error) Check { return Check{c.ID, Fail, err.Error()} }

// CheckKeys returns a [*config.Error] if the config names a variable that is
// not set, so that a run can stop before it starts. It makes no request.
func (r *Router) CheckKeys() error {
	for _, s := range r.known()[:len(r.config.Providers)] {
		if err := s.ready(); err != nil {
			return err
		}
	}
	return nil
}

// Check examines each provider's key and server, and the default model. It calls
// no model. Offline, it makes no request at all.
func (r *Router) Check(ctx context.Context, offline bool) []Check {
	sources := r.known()
	if !offline && len(r.config.Providers) == 0 {
		sources = slices.Concat(sources, r.localSources(ctx))
	}
	checks := make([][]Check, len(sources))
	var group sync.WaitGroup
	for i, s := range sources {
		group.Go(func() { checks[i] = s.check(ctx, offline) })
	}
	group.Wait()
	all := append(slices.Concat(checks...), r.checkDefault(ctx, offline))
	for i, c := range all {
		all[i].Message = redact.New(r.Secrets()...).Text(c.Message)
	}
	return all
}

func checkEndpoint(ctx context.Context, s source, e endpoint.Endpoint, wanted []string, offline bool) Check {
	c := checkOf(s, "endpoint")
	if offline {
		return c.warn("not checked, being offline")
	}
	models, err := list(ctx, e)
	failure, _ := errors.AsType[*model.Error](err)
	switch _, isBuiltin := s.(*builtin); {
	case errors.Is(err, errNoList):
		return c.warn("the server answers, but not with a list of models; check the base URL")
	case failure != nil && failure.Status == http.StatusNotFound && (isBuiltin || e.Info.API == apiMessages):
		return c.warn("the server answers, but does not list its models")
	case failure != nil && failure.Status == http.StatusNotFound:
		return c.fail(fmt.Errorf("%w; check the base URL, which usually ends in /v1", err))
	case err != nil && isBuiltin: // a key may be in the environment for other ends
		return c.warn("%v", advise(err, s))
	case err != nil:
		return c.fail(advise(err, s))
	}
	missing := slices.DeleteFunc(slices.Clone(wanted), func(id string) bool { _, ok := models.find(id); return ok })
	if len(missing) > 0 {
		return c.fail(fmt.Errorf("the server does not offer %s; it has: %s. Load or pull the model, or correct its id", shortList(missing), shortList(models.ids())))
	}
	return c.ok("the server offers %s", shortList(models.ids()))
}

func (r *Router) checkDefault(ctx context.Context, offline bool) Check {
	c := Check{ID: "default-model"}
	named := cmp.Or(r.options.DefaultModel, r.config.DefaultModel) != ""
	describe := r.Describe
	if offline {
		describe = r.describeOffline
	}
	info, err := describe(ctx, "")
	switch {
	case errors.Is(err, errNeedsServer):
		return c.warn("not checked, being offline")
	case err != nil && named:
		return c.fail(err)
	case err != nil:
		return c.warn("%v", err)
	case !named:
		return c.warn(`none is set, so %s will be used; set "defaultModel" to choose`, info.Name)
	case info.ContextWindow == 0:
		return c.warn("%s is in no catalog or list, so its window and price are unknown; check the spelling", info.Name)
	}
	return c.ok("%s, with a window of %d tokens", info.Name, info.ContextWindow)
}

var errNeedsServer = errors.New("only a server can tell")

// describeOffline describes the default model from the config and the catalog alone.
func (r *Router) describeOffline(ctx context.Context, _ string) (model.Info, error) {
	name := cmp.Or(r.options.DefaultModel, r.config.DefaultModel)
	prefix, id, _ := strings.Cut(name, "/")
	for _, s := range r.known() {
		if s.id() != prefix {
			continue
		}
		switch s := s.(type) {
		case *configured:
			m, err := s.find(id)
			return model.Info{Name: name, ContextWindow: m.ContextWindow}, err
		case *builtin:
			m, _ := lookUp(s.catalog, id)
			return model.Info{Name: name, ContextWindow: m.window}, s.ready()
		}
		return model.Info{}, errNeedsServer
	}
	if id == "" || r.config.UsesBuiltins() && isLocalID(prefix) {
		return model.Info{}, errNeedsServer
	}
	if _, err := r.source(ctx, prefix); err != nil {
		return model.Info{}, err
	}
	return model.Info{}, r.unknownProvider(prefix)
}

// Probe finds out whether a model gives typed results. It calls try, which
// should run one small typed step on the provider that it is given. If that
// fails for a reason that structuredOutput could cure, it tries the other
// settings, to say which one to use.
func (r *Router) Probe(ctx context.Context, name string, try func(context.Context, model.Provider) error) Check {
	c := Check{ID: "probe"}
	info, err := r.Describe(ctx, name)
	if err != nil {
		return c.fail(err)
	}
	if err = try(ctx, fixedModel{r, info}); err == nil {
		return c.ok("%s gave a typed result, with structuredOutput %q", info.Name, info.StructuredOutput)
	}
	if failure, ok := errors.AsType[*model.Error](err); ctx.Err() != nil || ok && failure.Kind != "" && failure.Kind != model.CutOff && failure.Kind != model.Malformed && failure.Status != http.StatusInternalServerError {
		return c.fail(err)
	}
	for _, setting := range []model.StructuredOutput{model.ViaJSONSchema, model.ViaTool, model.ViaToolAuto} {
		other := info
		if other.StructuredOutput = setting; setting != info.StructuredOutput && try(ctx, fixedModel{r, other}) == nil {
			return c.fail(fmt.Errorf(`set "structuredOutput": %q on %s in the config; that works, whereas %q fails: %w`, setting, info.Name, info.StructuredOutput, err))
		}
	}
	return c.fail(fmt.Errorf("%s gave no typed result under any structuredOutput; turn on tool calling in the server, or use another model: %w", info.Name, err))
}

// fixedModel is a router whose every model is the given one.
type fixedModel struct {
	*Router
	info model.Info
}

func (f fixedModel) Describe(context.Context, string) (model.Info, error) { return f.info, nil }
