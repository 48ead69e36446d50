package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// Version returns the version of the Ollama at an endpoint, or nothing if the
// server is of another kind.
func Version(ctx context.Context, e endpoint.Endpoint) (string, error) {
	s := newServer(e)
	var reply struct {
		Version string `json:"version"`
	}
	err := s.Get(ctx, "/api/version", &reply)
	if failure, ok := errors.AsType[*model.Error](err); ok && !failure.Transient() {
		return "", nil
	}
	return reply.Version, err
}

// checkVersion refuses a server too old to know "truncate", which it would ignore.
func checkVersion(ctx context.Context, s *wire.Server) error {
	version, err := Version(ctx, s.Endpoint)
	var major, minor, patch int
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch) // a build from source is 0.0.0
	if major == 0 && minor > 0 && (minor < 12 || minor == 12 && patch < 6) {
		return &model.Error{Message: fmt.Sprintf("Ollama %d.%d.%d silently drops whatever does not fit its context window; update it to 0.12.6 or later", major, minor, patch)}
	}
	return err
}

// Models describes the chat models on a server, each named by its id. Those
// that can call tools come first, and then those that are loaded.
func Models(ctx context.Context, e endpoint.Endpoint) ([]model.Info, error) {
	s := newServer(e)
	var installed modelList
	if err := s.Get(ctx, "/api/tags", &installed); err != nil {
		return nil, err
	}
	cards := make([]*card, len(installed.Models))
	var group errgroup.Group
	group.SetLimit(8)
	for i, m := range installed.Models {
		group.Go(func() error {
			cards[i], _ = show(ctx, &s, m.Name) // one broken model must not hide the rest
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	cards = slices.DeleteFunc(cards, func(c *card) bool { return c == nil || !c.can("completion") })
	slices.SortStableFunc(cards, func(a, b *card) int { return cmp.Compare(b.rank(), a.rank()) })
	infos := make([]model.Info, len(cards))
	for i, c := range cards {
		infos[i] = c.complete(model.Info{Name: c.id, API: s.Info.API})
	}
	return infos, nil
}

type modelList struct {
	Models []struct {
		Name          string `json:"name"`
		ContextLength int    `json:"context_length"`
	} `json:"models"`
}

// A card is what the server says of a model.
type card struct {
	Capabilities []string                   `json:"capabilities"`
	Parameters   string                     `json:"parameters"`
	ModelInfo    map[string]json.RawMessage `json:"model_info"`
	RemoteHost   string                     `json:"remote_host"`

	id           string
	loadedWindow int
}

// show asks the server for a model's card, and for the window that it is loaded with.
func show(ctx context.Context, s *wire.Server, id string) (*card, error) {
	data, err := s.Fetch(ctx, http.MethodPost, "/api/show", wire.Pack(map[string]string{"model": id}))
	if failure, ok := errors.AsType[*model.Error](err); ok && failure.Status == http.StatusNotFound {
		failure.Message += fmt.Sprintf("; check the name with `ollama list`, or run `ollama pull %s`", id)
	}
	if err != nil {
		return nil, err
	}
	c := &card{id: id}
	if err := wire.Unmarshal(data, c); err != nil {
		return nil, err
	}
	var loaded modelList
	_ = s.Get(ctx, "/api/ps", &loaded) // it only spares a reload, and a proxy may hide it
	for _, m := range loaded.Models {
		if m.Name == id || m.Name == id+":latest" {
			c.loadedWindow = m.ContextLength
		}
	}
	return c, nil
}

func (c *card) can(capability string) bool { return slices.Contains(c.Capabilities, capability) }

// rank prefers, in this order, a model on this machine, one with tools and one that is loaded.
func (c *card) rank() (rank int) {
	for _, good := range []bool{c.RemoteHost == "", c.can("tools"), c.loadedWindow > 0} {
		rank *= 2
		if good {
			rank++
		}
	}
	return rank
}

// complete fills in what info leaves unsaid. The window never exceeds the
// trained one, since the server would lower it without a word.
func (c *card) complete(info model.Info) model.Info {
	var fromModelfile int
	for line := range strings.Lines(c.Parameters) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[0] == "num_ctx" {
			fromModelfile, _ = strconv.Atoi(fields[1]) // zero is "not set"
		}
	}
	architecture := strings.Trim(string(c.ModelInfo["general.architecture"]), `"`)
	trained, _ := strconv.Atoi(string(c.ModelInfo[architecture+".context_length"])) // zero is "not known"
	info.Images = info.Images || c.can("vision")
	if c.RemoteHost != "" { // Ollama's cloud has its own window, and takes no format
		info.ContextWindow = cmp.Or(info.ContextWindow, trained)
		info.StructuredOutput = cmp.Or(info.StructuredOutput, model.ViaToolAuto)
	}
	info.ContextWindow = cmp.Or(info.ContextWindow, fromModelfile, max(c.loadedWindow, DefaultContextWindow))
	info.ContextWindow = min(info.ContextWindow, cmp.Or(trained, info.ContextWindow))
	info.StructuredOutput = cmp.Or(info.StructuredOutput, model.ViaJSONSchema)
	if info.Price == nil && c.RemoteHost == "" {
		info.Price = &model.Price{}
	}
	return info
}

// learn returns a server with its model's facts filled in.
func learn(ctx context.Context, s wire.Server) (*wire.Server, error) {
	if err := checkVersion(ctx, &s); err != nil {
		return nil, err
	}
	c, err := show(ctx, &s, s.Model)
	if err != nil {
		return nil, err
	}
	parameters, window, err := nestParameters(s.Info.SamplingParams)
	if err != nil {
		return nil, &model.Error{Message: "bad samplingParams: " + err.Error()}
	}
	s.Info.SamplingParams = parameters
	s.Info.ContextWindow = cmp.Or(window, s.Info.ContextWindow)
	s.Info.EmbeddingAPI = true
	s.Info = c.complete(s.Info)
	if !c.can("thinking") {
		s.Efforts = nil // asking for a level would be an error
	} else if s.Efforts == nil && string(c.ModelInfo["general.architecture"]) == `"gptoss"` {
		s.Efforts = []model.Reasoning{model.ReasoningLow, model.ReasoningMedium, model.ReasoningHigh}
	}
	s.Info.FixedReasoning = !s.HasEfforts()
	s.Info.ReasoningLevels = s.Efforts
	return &s, nil
}

// nestParameters moves parameters written for Chat Completions to where Ollama reads
// them. It takes out num_ctx, and returns that as the context window, or 0.
func nestParameters(parameters json.RawMessage) (nested json.RawMessage, window int, err error) {
	if len(parameters) == 0 {
		return nil, 0, nil
	}
	var flat map[string]json.RawMessage
	if err := jsonx.Unmarshal(parameters, &flat); err != nil {
		return nil, 0, err
	}
	options := map[string]json.RawMessage{}
	top := map[string]any{"options": &options}
	for name, value := range flat {
		switch name {
		case "options":
			if err := jsonx.Unmarshal(value, &options); err != nil {
				return nil, 0, err
			}
		case "keep_alive", "think", "tools", "truncate", "messages", "stream": // the last two, to be refused there
			top[name] = value
		case "reasoning_effort":
			top["think"] = value
			if string(value) == `"none"` {
				top["think"] = false
			}
		case "max_tokens":
			options["num_predict"] = value
		case "stop":
			options[name] = value
			if strings.HasPrefix(string(value), `"`) {
				options[name] = json.RawMessage("[" + string(value) + "]")
			}
		default:
			options[name] = value
		}
	}
	window, _ = strconv.Atoi(string(options["num_ctx"])) // zero is "not set"
	delete(options, "num_ctx")
	nested, err = jsonx.Marshal(top)
	return nested, max(window, 0), err
}
