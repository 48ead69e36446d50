// Package provider turns a config, the keys in the environment and the servers
// on this machine into one [model.Provider] for every model that they offer.
//
// It links every adapter. A program that needs one model can import just that
// adapter, such as provider/openaichat.
package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// Options adjust a [Router].
type Options struct {
	// DefaultModel takes the place of the config's.
	DefaultModel string
	// LocalServers are the addresses at which to look for a server. Nil means
	// those in ASTRALIS_LOCAL_SERVERS, or else the usual ports on loopback.
	LocalServers []string
}

// A Router sends each request to the provider of its model. It implements [model.Provider].
type Router struct {
	config  *config.Config
	options Options
	known   func() []source // the config's own servers, then the built-in ones
	local   wire.Once[[]*localServer]
	routes  sync.Map // a name as it was given, to its *wire.Once[route]
	idle    struct {
		sync.Mutex
		secrets []string
		read    time.Time
	}
}

// A source is a provider of models: one from the config, a built-in one or a local server.
type source interface {
	id() string
	// ready says what is missing, if anything, without making a request.
	ready() error
	// credential names what to check when the server refuses us.
	credential() string
	secrets() []string
	// models lists what it offers, under their full names.
	models(ctx context.Context) ([]model.Info, error)
	// preferred returns the id of the model to use when none is named, if it has one.
	preferred(ctx context.Context) (string, error)
	// open returns an adapter for a model. It may return errProvisional with it.
	open(ctx context.Context, id string) (model.Provider, error)
	// check reports on its health.
	check(ctx context.Context, offline bool) []Check
}

// errProvisional marks an adapter that may be used once but not kept, because
// the server was not there to say what it is.
var errProvisional = errors.New("the server has not been identified")

// A route is the way to one model.
type route struct {
	model.Provider
	source source
}

// New returns a router. It reads nothing and makes no request until it is used.
func New(c *config.Config, o Options) *Router {
	known := sync.OnceValue(func() []source { return sourcesOf(c) })
	return &Router{config: c, options: o, known: known}
}

// Describe returns what is known of a model. The name is "provider/model-id",
// an id that only one usable provider has, or empty for the default model.
func (r *Router) Describe(ctx context.Context, name string) (model.Info, error) {
	to, err := r.route(ctx, name)
	if err != nil {
		return model.Info{}, err
	}
	info, err := to.Describe(ctx, "")
	entry := r.config.Providers[to.source.id()]
	info.Pace = model.Pace{RequestsPerMinute: entry.RequestsPerMinute, TokensPerMinute: entry.TokensPerMinute}
	return info, advise(err, to.source, model.Info{})
}

// maxReply is far more than any model writes, and keeps a broken server from filling memory.
const maxReply = 64 << 20

// Generate makes one call to the request's model.
func (r *Router) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	to, err := r.route(ctx, req.Model)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	size := 0
	reply, err := to.Generate(ctx, req, func(d model.Delta) {
		size += len(d.Text)
		if size > maxReply {
			cancel()
		} else {
			stream(d)
		}
	})
	if size > maxReply {
		return nil, failf("the reply goes on past %d MiB; check the server, and the model's maxTokens", maxReply>>20)
	}
	if err != nil {
		info, _ := to.Describe(ctx, "") // without it, the advice is only less exact
		return nil, advise(err, to.source, info)
	}
	return reply, nil
}

// Secrets returns every credential that the router could use.
func (r *Router) Secrets() []string {
	secrets := slices.Clone(r.idleSecrets())
	for _, once := range r.routes.Range { // a cloud's adapter finds credentials of its own
		if to := once.(*wire.Once[route]).Known(); to != nil {
			secrets = append(secrets, to.Secrets()...)
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// idleSecrets returns those of every source, in use or not. It is asked at each
// call, and so looks at the environment and the sign-in only once a second.
func (r *Router) idleSecrets() []string {
	r.idle.Lock()
	defer r.idle.Unlock()
	if time.Since(r.idle.read) > time.Second {
		var secrets []string
		for _, s := range r.known() {
			secrets = append(secrets, s.secrets()...)
		}
		r.idle.secrets = slices.DeleteFunc(secrets, func(s string) bool { return s == "" })
		r.idle.read = time.Now()
	}
	return r.idle.secrets
}

// route returns the adapter for a name, provisional or not.
func (r *Router) route(ctx context.Context, name string) (route, error) {
	to, err := r.open(ctx, name)
	if errors.Is(err, errProvisional) {
		return to, nil
	}
	return to, err
}

// open returns the adapter for a name, and keeps it unless it comes with errProvisional.
func (r *Router) open(ctx context.Context, name string) (route, error) {
	once, _ := r.routes.LoadOrStore(name, new(wire.Once[route]))
	return once.(*wire.Once[route]).Get(ctx, func() (route, error) {
		s, id, err := r.resolve(ctx, name)
		if err != nil {
			return route{}, err
		}
		if full := s.id() + "/" + id; full != name {
			return r.open(ctx, full) // all the names of a model share one adapter
		}
		adapter, err := s.open(ctx, id)
		return route{adapter, s}, err
	})
}

func failf(format string, args ...any) *model.Error {
	return &model.Error{Message: fmt.Sprintf(format, args...)}
}

// fixedBy returns a failure with its cure, which is the first argument.
func fixedBy(fix, format string, args ...any) *model.Error {
	return &model.Error{Message: fmt.Sprintf(format, args...), Fix: fix}
}
