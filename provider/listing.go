package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/catalog"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/wire"
	"github.com/astralis-go/astralis/provider/ollama"
)

// A listing is a server's own list of its models.
type listing []listed

type listed struct {
	catalog.Model
	owner string
	// served is set if the window is that of the running server, not of the model at large.
	served bool
	// tellsImages is set if the server says whether the model reads images.
	tellsImages bool
}

// over returns a guess with the server's own facts in place of the guessed ones.
func (m listed) over(guess catalog.Model) catalog.Model {
	guess.Window = cmp.Or(m.Window, guess.Window)
	guess.MaxTokens = cmp.Or(m.MaxTokens, guess.MaxTokens)
	if m.tellsImages {
		guess.Images = m.Images
	}
	if m.Price != nil {
		guess.Price = m.Price
		guess.GuessedPrice = false
	}
	if m.Window > 0 && !guess.GuessedPrice {
		guess.GuessedFrom = ""
	}
	return guess
}

// isOllamas reports whether the entry comes from Ollama, perhaps through a proxy.
func (m listed) isOllamas() bool { return m.owner == "library" || m.owner == "ollama" }

func hiddenOllama(address string) error {
	fix := fmt.Sprintf(`let /api/ through to it, or raise its OLLAMA_CONTEXT_LENGTH and list it in the config with "api": %q`, apiChat)
	return fixedBy(fix, "the server at %s is Ollama with its own API hidden, and on any other it silently drops whatever does not fit its window", address)
}

func (l listing) find(id string) (listed, bool) {
	if i := slices.IndexFunc(l, func(m listed) bool { return sameModel(m.ID, id) }); i >= 0 {
		return l[i], true
	}
	return listed{}, false
}

func (l listing) ids() (ids []string) {
	for _, m := range l {
		ids = append(ids, m.ID)
	}
	return ids
}

var errNoList = errors.New("the answer is not a list of models")

// getJSON fetches a document within a time limit. One that is not JSON has no fields.
func getJSON(ctx context.Context, s *wire.Server, path string, headers ...string) (gjson.Result, error) {
	limited, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	body, err := s.Fetch(limited, http.MethodGet, path, nil, headers...)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		err = &model.Error{Kind: model.Outage, Message: "the server gave no answer in 5 seconds"}
	}
	return gjson.ParseBytes(body), err
}

// list asks a server for its models.
func list(ctx context.Context, e endpoint.Endpoint) (listing, error) {
	path, keyHeader := "/models", "Authorization"
	var headers []string
	switch e.Info.API {
	case apiMessages:
		path, keyHeader = "/v1/models?limit=1000", "X-Api-Key"
		headers = []string{"Anthropic-Version", "2023-06-01"}
		e.BaseURL = withoutVersion(e.BaseURL)
	case apiGemini:
		path, keyHeader = "/models?pageSize=1000", "X-Goog-Api-Key"
	case apiOllama:
		e.BaseURL = withoutVersion(e.BaseURL) + "/v1"
	}
	s := wire.NewServer(e, e.Info.API, keyHeader)
	doc, err := getJSON(ctx, &s, path, headers...)
	if err != nil {
		return nil, err
	}
	entries := first(doc, "data", "models", "@this")
	if !entries.IsArray() && doc.Get("object").Str != "list" {
		return nil, errNoList
	}
	var models listing
	for _, entry := range entries.ForEach {
		if m := readListed(entry); m.ID != "" && !strings.ContainsFunc(m.ID, unicode.IsControl) {
			models = append(models, m)
		}
	}
	return models, nil
}

func withoutVersion(baseURL string) string {
	return strings.TrimSuffix(strings.TrimRight(baseURL, "/"), "/v1")
}

// readListed knows each vendor's name for the same few facts.
func readListed(doc gjson.Result) listed {
	served := int(first(doc, "meta.n_ctx", "max_model_len").Int())
	m := listed{owner: doc.Get("owned_by").Str, served: served > 0}
	m.ID = cmp.Or(doc.Get("id").Str, strings.TrimPrefix(doc.Get("name").Str, "models/"))
	m.Window = cmp.Or(served, int(first(doc, "context_length", "context_window", "max_context_length", "max_input_tokens", "inputTokenLimit").Int()))
	m.MaxTokens = int(first(doc, "top_provider.max_completion_tokens", "max_completion_tokens", "max_tokens", "outputTokenLimit").Int())
	images := first(doc, "capabilities.vision", "capabilities.image_input.supported", "architecture.input_modalities")
	m.tellsImages = images.Exists()
	m.Images = images.Bool() || strings.Contains(images.Raw, `"image"`)
	// OpenRouter's prices, which are per token.
	if pricing := doc.Get("pricing"); pricing.Get("prompt").Float() > 0 {
		perMillion := func(name string) float64 { return pricing.Get(name).Float() * 1e6 }
		m.Price = &model.Price{
			Input: perMillion("prompt"), Output: perMillion("completion"),
			CacheRead: perMillion("input_cache_read"), CacheWrite: perMillion("input_cache_write"),
		}
	}
	return m
}

// first returns the value at the first of the paths that has one.
func first(doc gjson.Result, paths ...string) (value gjson.Result) {
	for _, path := range paths {
		if value = doc.Get(path); value.Type != gjson.Null {
			break
		}
	}
	return value
}

// A survey is what a server turned out to be.
type survey struct {
	ollama bool
	models listing
}

// surveyServer lists a server's models. It tries Ollama's own API only when the
// list looks like Ollama's, so that other servers see no request foreign to them.
func surveyServer(ctx context.Context, e endpoint.Endpoint) (survey, error) {
	models, err := list(ctx, e)
	tagged := func(m listed) bool { return m.isOllamas() || strings.Contains(m.ID, ":") }
	failure, _ := errors.AsType[*model.Error](err)
	listsLikeOllama := err == nil && (len(models) == 0 || slices.ContainsFunc(models, tagged))
	refusesOnItsPort := failure != nil && !failure.Transient() && strings.Contains(e.BaseURL, ":"+ollamaPort)
	if !listsLikeOllama && !refusesOnItsPort {
		return survey{models: models}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	version, err := ollama.Version(ctx, e)
	if err != nil {
		err = &model.Error{Kind: model.Outage, Message: err.Error()}
	}
	return survey{version != "", models}, err
}
