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

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
)

// A Check is one finding about the set-up.
type Check struct {
	// ID is "provider.ID.key", "provider.ID.endpoint", "default-model" or "probe".
	ID     string `json:"id"`
	Status Status `json:"status"`
	// Message is the whole finding: its Cause, and then its Fix if it has one.
	Message string `json:"message"`
	Cause   string `json:"-"`
	Fix     string `json:"-"`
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
	return NewCheck(c.ID, OK, fmt.Sprintf(format, args...), "")
}
func (c Check) warn(err error) Check { return c.finds(Warn, err) }
func (c Check) fail(err error) Check { return c.finds(Fail, err) }

// finds returns the check with err as its finding, and with the fix that err holds, if any.
func (c Check) finds(status Status, err error) Check {
	var fix string
	if failure, ok := errors.AsType[*model.Error](err); ok {
		fix = failure.Fix
	}
	if failure, ok := errors.AsType[*config.Error](err); ok {
		fix = failure.Fix
	}
	return NewCheck(c.ID, status, strings.TrimSuffix(err.Error(), "; "+fix), fix)
}

// NewCheck returns a finding. The fix may be empty.
func NewCheck(id string, status Status, cause, fix string) Check {
	c := Check{ID: id, Status: status, Message: cause, Cause: cause, Fix: fix}
	if fix != "" {
		c.Message += "; " + fix
	}
	return c
}

var errOffline = errors.New("not checked, being offline")

// CheckKeys returns a [*config.Error] if the config names a variable that is
// not set, so that a run can stop before it starts. It makes no request.
func (r *Router) CheckKeys() error {
	for _, id := range ownServers(r.config) {
		if err := unsetVariable(id, r.config.Providers[id]); err != nil {
			return err
		}
	}
	return nil
}

// Check examines each provider's key and server, and the default model. It calls
// no model. Offline, it makes no request at all.
func (r *Router) Check(ctx context.Context, offline bool) []Check {
	sources := r.known()
	if !offline && len(ownServers(r.config)) == 0 {
		sources = slices.Concat(sources, r.localSources(ctx))
	}
	checks := make([][]Check, len(sources))
	var group sync.WaitGroup
	for i, s := range sources {
		group.Go(func() { checks[i] = s.check(ctx, offline) })
	}
	group.Wait()
	all := append(slices.Concat(checks...), r.checkDefault(ctx, offline))
	secrets := redact.New(r.Secrets()...)
	for i, c := range all {
		all[i] = NewCheck(c.ID, c.Status, secrets.Text(c.Cause), secrets.Text(c.Fix))
	}
	return all
}

// checkEndpoint asks a server for its models, and checks that the wanted ones are among them.
func checkEndpoint(ctx context.Context, s source, e endpoint.Endpoint, wanted []string, offline bool) Check {
	c := checkOf(s, "endpoint")
	if offline {
		return c.warn(errOffline)
	}
	models, err := list(ctx, e)
	failure, ok := errors.AsType[*model.Error](err)
	notFound := ok && failure.Status == http.StatusNotFound
	switch _, isBuiltin := s.(*hosted); {
	case errors.Is(err, errNoList):
		return c.warn(fixedBy(`check the provider's "baseUrl"`, "the server answers, but not with a list of models"))
	case ok && failure.Status == http.StatusOK: // a web page, which a server may have in place of a list
		return c.warn(err)
	case notFound && (isBuiltin || e.Info.API == apiMessages):
		return c.warn(failf("the server answers, but does not list its models"))
	case err != nil && isBuiltin: // a key may be in the environment for other ends
		return c.warn(advise(err, s, model.Info{}))
	case err != nil:
		return c.fail(advise(err, s, model.Info{}))
	}
	missing := slices.DeleteFunc(slices.Clone(wanted), func(id string) bool { _, ok := models.find(id); return ok })
	if len(missing) > 0 {
		fix := fmt.Sprintf("it has: %s. Load or pull the model, or correct its id", shortList(models.ids()))
		return c.fail(fixedBy(fix, "the server does not offer %s", shortList(missing)))
	}
	return c.ok("the server offers %s", shortList(models.ids()))
}

func (r *Router) checkDefault(ctx context.Context, offline bool) Check {
	c := Check{ID: "default-model"}
	named := cmp.Or(r.options.DefaultModel, r.config.DefaultModel) != ""
	info, err := r.describeDefault(ctx, offline)
	switch {
	case err != nil && named && !errors.Is(err, errOffline):
		return c.fail(err)
	case err != nil:
		return c.warn(err)
	case !named:
		return c.warn(fixedBy(`set "defaultModel" to choose`, "none is set, so %s will be used", info.Name))
	case info.GuessedFrom != "":
		fix := "check the spelling, run `astralis models --refresh`, or give its facts in the config"
		return c.warn(fixedBy(fix, "%s is not in the catalog, so its facts are a guess, from %s", info.Name, info.GuessedFrom))
	case info.ContextWindow == 0:
		return c.warn(fixedBy("check the spelling", "%s is in no catalog or list, so its window and price are unknown", info.Name))
	}
	return c.ok("%s, with a window of %d tokens", info.Name, info.ContextWindow)
}

// describeDefault describes the default model. Offline, it goes by the config and the
// catalog alone, and returns errOffline where only a server can tell.
func (r *Router) describeDefault(ctx context.Context, offline bool) (model.Info, error) {
	if !offline {
		return r.Describe(ctx, "")
	}
	name := cmp.Or(r.options.DefaultModel, r.config.DefaultModel)
	prefix, id, _ := strings.Cut(name, "/")
	for _, s := range r.known() {
		if s.id() != prefix {
			continue
		}
		switch s := s.(type) {
		case *configured:
			return s.describeOffline(id)
		case *hosted:
			return s.describeOffline(id)
		}
		return model.Info{}, errOffline
	}
	if id == "" || r.config.UsesBuiltins() && isLocalID(prefix) {
		return model.Info{}, errOffline
	}
	if _, err := r.source(ctx, prefix); err != nil {
		return model.Info{}, err
	}
	return model.Info{}, r.unknownProvider(prefix)
}
