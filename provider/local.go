package provider

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/wire"
	"github.com/astralis-go/astralis/provider/ollama"
)

const ollamaPort = "11434"

// localKinds are the ids of local servers. A second of one kind is "ollama-2".
func localKinds() []string { return []string{"ollama", "llamacpp", "lmstudio", "vllm", "local"} }

func isLocalID(id string) bool {
	kind, _, _ := strings.Cut(id, "-")
	return slices.Contains(localKinds(), kind)
}

// localAddresses returns the URLs at which to look for a server, without /v1.
func (r *Router) localAddresses() (addresses []string) {
	given := r.options.LocalServers
	if list, set := os.LookupEnv("ASTRALIS_LOCAL_SERVERS"); given == nil && set {
		given = strings.Fields(strings.ReplaceAll(list, ",", " "))
	} else if given == nil {
		given = []string{"127.0.0.1:" + ollamaPort, "127.0.0.1:8080", "127.0.0.1:1234", "127.0.0.1:8000"}
	}
	for _, address := range given {
		if strings.EqualFold(address, "none") {
			continue
		}
		if !strings.Contains(address, "://") {
			address = "http://" + address
		}
		addresses = append(addresses, withoutVersion(address))
	}
	return addresses
}

func (r *Router) placesLooked() string {
	return cmp.Or(strings.Join(r.localAddresses(), ", "), "nowhere, as ASTRALIS_LOCAL_SERVERS asks")
}

// localSources looks for servers, and keeps what it finds once it finds any.
func (r *Router) localSources(ctx context.Context) (sources []source) {
	if !r.config.UsesBuiltins() {
		return nil
	}
	servers, _ := r.local.Get(ctx, func() ([]*localServer, error) {
		servers := discover(ctx, r.localAddresses())
		if len(servers) == 0 {
			return nil, errProvisional
		}
		return servers, ctx.Err()
	})
	for _, s := range servers {
		if _, replaced := r.config.Providers[s.name]; !replaced {
			sources = append(sources, s)
		}
	}
	return sources
}

// discover returns the servers that answer at the addresses within three seconds, each with a name of its own.
func discover(ctx context.Context, addresses []string) []*localServer {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	servers := make([]*localServer, len(addresses))
	var group sync.WaitGroup
	for i, address := range addresses {
		group.Go(func() { servers[i] = identify(ctx, address) })
	}
	group.Wait()
	servers = slices.DeleteFunc(servers, func(s *localServer) bool { return s == nil })
	seen := map[string]int{}
	for _, s := range servers {
		s.name = s.kind
		seen[s.kind]++
		if seen[s.kind] > 1 {
			s.name = fmt.Sprintf("%s-%d", s.kind, seen[s.kind])
		}
	}
	return servers
}

// identify returns the model server at an address, or nil. It is sent no key.
func identify(ctx context.Context, address string) *localServer {
	s := &localServer{address: address, kind: "local"}
	found, err := surveyServer(ctx, s.server())
	if err != nil || !found.ollama && len(found.models) == 0 {
		return nil
	}
	s.listing = found.models
	root := wire.NewServer(endpoint.Endpoint{BaseURL: address}, "", "")
	switch {
	case found.ollama:
		s.kind = "ollama"
	case s.listing[0].owner == "vllm":
		s.kind = "vllm"
	case s.listing[0].owner == "llamacpp":
		s.kind = "llamacpp"
		props, _ := getJSON(ctx, &root, "/props") // without it, less is known
		for i := range s.listing {
			m := &s.listing[i]
			m.Window = cmp.Or(int(props.Get("default_generation_settings.n_ctx").Int()), m.Window)
			m.Images = props.Get("modalities.vision").Bool()
		}
	default:
		if models := lmStudioModels(ctx, &root); models != nil {
			s.kind, s.listing = "lmstudio", models
		}
	}
	return s
}

// lmStudioModels returns LM Studio's chat models, the loaded ones first, or nil for another server.
func lmStudioModels(ctx context.Context, root *wire.Server) (loaded listing) {
	// A model is loaded on demand with a window that the server does not tell. This is its default.
	const onDemandWindow = 4096
	doc, _ := getJSON(ctx, root, "/api/v0/models") // another server has no such path
	var others listing
	for _, entry := range doc.Get("data").ForEach {
		kind, m := entry.Get("type").Str, readListed(entry)
		if kind != "llm" && kind != "vlm" {
			continue
		}
		m.Images = kind == "vlm"
		if window := int(entry.Get("loaded_context_length").Int()); window > 0 {
			m.Window = window
			loaded = append(loaded, m)
		} else {
			m.Window = min(cmp.Or(m.Window, onDemandWindow), onDemandWindow)
			others = append(others, m)
		}
	}
	return append(loaded, others...)
}

// A localServer is one that was found running.
type localServer struct {
	name, kind, address string
	listing             listing
}

func (s *localServer) id() string        { return s.name }
func (s *localServer) ready() error      { return nil }
func (s *localServer) secrets() []string { return nil }

func (s *localServer) credential() string {
	return `whether the server needs a key, and if so list it under "providers" with an "apiKeyEnv"`
}

func (s *localServer) server() endpoint.Endpoint {
	return endpoint.Endpoint{BaseURL: s.address + "/v1", Info: model.Info{API: apiChat}}
}

func (s *localServer) info(m listed) model.Info {
	info := model.Info{Name: s.name + "/" + m.ID, API: apiChat, ContextWindow: m.Window, Images: m.Images, StructuredOutput: model.ViaTool, MayCutPrompts: true}
	if s.kind != "local" { // which may be a proxy for anything
		// These enforce a schema for any model, whereas tool calls need the right template and flags.
		info.StructuredOutput, info.Price = model.ViaJSONSchema, &model.Price{}
	}
	return info
}

func (s *localServer) models(ctx context.Context) (infos []model.Info, err error) {
	if s.kind == "ollama" {
		infos, err = ollama.Models(ctx, s.server())
		for i := range infos {
			infos[i].Name = s.name + "/" + infos[i].Name
		}
		return infos, err
	}
	for _, m := range s.listing {
		infos = append(infos, s.info(m))
	}
	return infos, nil
}

func (s *localServer) preferred(ctx context.Context) (string, error) {
	infos, err := s.models(ctx)
	// One of Ollama's with no price runs in its cloud.
	if len(infos) == 0 || s.kind == "ollama" && infos[0].Price == nil {
		return "", err
	}
	return strings.TrimPrefix(infos[0].Name, s.name+"/"), nil
}

func (s *localServer) open(_ context.Context, id string) (model.Provider, error) {
	e := s.server()
	e.Model = id
	if s.kind == "ollama" {
		e.Info = model.Info{Name: s.name + "/" + id, API: apiOllama}
		return newAdapter(e)
	}
	// llama.cpp would answer for any name at all, with whatever it has loaded.
	m, ok := s.listing.find(id)
	if !ok {
		return nil, fixedBy("it has: "+shortList(s.listing.ids()), "the server at %s has no model %q", s.address, id)
	}
	if m.isOllamas() {
		return nil, hiddenOllama(s.address)
	}
	m.ID = id
	e.Info = s.info(m)
	return newAdapter(e)
}

func (s *localServer) check(ctx context.Context, _ bool) []Check {
	c := checkOf(s, "endpoint")
	infos, err := s.models(ctx)
	switch {
	case err != nil:
		return []Check{c.warn(fmt.Errorf("found at %s, but: %w", s.address, err))}
	case len(infos) == 0:
		return []Check{c.warn(fixedBy("pull one", "found at %s, with no chat model", s.address))}
	}
	return []Check{c.ok("found at %s, with %s", s.address, shortList(s.listing.ids()))}
}
