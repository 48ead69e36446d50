package upstream

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/catalog"
	"github.com/astralis-go/astralis/model"
)

const (
	piPackage   = "@earendil-works/pi-ai"
	piData      = "package/dist/providers/data/"
	npmRegistry = "https://registry.npmjs.org"
)

func fetchPi(ctx context.Context) (*release, error) {
	registry := strings.TrimRight(cmp.Or(os.Getenv("npm_config_registry"), os.Getenv("NPM_CONFIG_REGISTRY"), npmRegistry), "/")
	var latest struct {
		Version string `json:"version"`
		Dist    struct {
			Tarball   string `json:"tarball"`
			Integrity string `json:"integrity"`
		} `json:"dist"`
	}
	if err := downloadJSON(ctx, registry+"/"+piPackage+"/latest", &latest); err != nil {
		return nil, err
	}
	// A mirror may give the public registry's address, which npm too replaces.
	archive, err := download(ctx, strings.Replace(latest.Dist.Tarball, npmRegistry+"/", registry+"/", 1))
	if err != nil {
		return nil, err
	}
	sum := sha512.Sum512(archive)
	if !strings.Contains(latest.Dist.Integrity, "sha512-"+base64.StdEncoding.EncodeToString(sum[:])) {
		return nil, errors.New("the download does not match the registry's checksum")
	}
	r := &release{Source: catalog.Source{Name: piPackage, Version: latest.Version}}
	if err := r.readPi(archive); err != nil {
		return nil, err
	}
	return r, r.check()
}

func (r *release) readPi(archive []byte) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	files := tar.NewReader(io.LimitReader(unzipped, maxUnpacked))
	for {
		file, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if dir, name := path.Split(file.Name); dir == piData && path.Ext(name) == ".json" {
			if err := r.readPiFile(files, name); err != nil {
				return err
			}
		}
	}
}

// readPiFile reads the manifest, or the file of a provider. Providers have the same ids there as here.
func (r *release) readPiFile(file io.Reader, name string) error {
	if name == ".manifest.json" {
		var manifest struct {
			GeneratedAt time.Time `json:"generatedAt"`
		}
		err := decodeFile(file, name, &manifest)
		r.Date = manifest.GeneratedAt
		return err
	}
	var byProtocol map[string]map[string]piModel
	if err := decodeFile(file, name, &byProtocol); err != nil {
		return err
	}
	for _, protocol := range slices.Sorted(maps.Keys(byProtocol)) {
		for _, m := range byProtocol[protocol] {
			if m.Type == "chat" && piProtocols[m.API] != "" {
				r.add(m.convert(strings.TrimSuffix(name, ".json")))
			}
		}
	}
	return nil
}

const (
	chatCompletions = "openai-completions"
	converse        = "bedrock-converse-stream"
)

// piProtocols gives our protocol for each of pi-ai's. A model on any other is left out.
var piProtocols = map[string]string{
	"openai-completions":      chatCompletions,
	"mistral-conversations":   chatCompletions,
	"openai-responses":        "openai-responses",
	"azure-openai-responses":  "openai-responses",
	"anthropic-messages":      "anthropic-messages",
	"google-generative-ai":    "google-generative-ai",
	"google-vertex":           "google-vertex",
	"bedrock-converse-stream": converse,
}

type piModel struct {
	Type          string   `json:"type"`
	ID            string   `json:"id"`
	API           string   `json:"api"`
	ContextWindow int      `json:"contextWindow"`
	MaxTokens     int      `json:"maxTokens"`
	Input         []string `json:"input"`
	Reasoning     bool     `json:"reasoning"`
	// Levels gives the server's word for each level, which is empty for a level that the model lacks.
	Levels map[model.Reasoning]string `json:"thinkingLevelMap"`
	Cost   struct {
		piRates
		Tiers []piRates `json:"tiers"`
	} `json:"cost"`
	Compat struct {
		Temperature      *bool  `json:"supportsTemperature"`
		Effort           *bool  `json:"supportsReasoningEffort"`
		ThinkingFormat   string `json:"thinkingFormat"`
		ReasoningContent bool   `json:"requiresReasoningContentOnAssistantMessages"`
	} `json:"compat"`
}

// piRates is a [model.Tier] under other keys.
type piRates struct {
	Above      int     `json:"inputTokensAbove"`
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
}

func (m piModel) convert(provider string) catalog.Model {
	price := model.Price{Input: m.Cost.Input, Output: m.Cost.Output, CacheRead: m.Cost.CacheRead, CacheWrite: m.Cost.CacheWrite}
	for _, tier := range m.Cost.Tiers {
		price.Tiers = append(price.Tiers, model.Tier(tier))
	}
	return catalog.Model{
		Provider:         provider,
		ID:               m.ID,
		API:              piProtocols[m.API],
		Window:           m.ContextWindow,
		MaxTokens:        m.MaxTokens,
		Price:            priceOf(m.ID, price),
		Images:           slices.Contains(m.Input, "image"),
		Reasons:          m.Reasoning,
		Efforts:          m.efforts(),
		FixedTemperature: m.Compat.Temperature != nil && !*m.Compat.Temperature,
		ReasoningContent: m.Compat.ReasoningContent,
	}
}

// efforts returns the levels that the server knows by our names for them.
func (m piModel) efforts() (levels []model.Reasoning) {
	// On these protocols a model may refuse the field, so the data must show that it does not.
	mayRefuse := piProtocols[m.API] == chatCompletions || m.API == converse
	takesLevel := !mayRefuse || m.Levels != nil || m.Compat.ThinkingFormat == "openrouter"
	if m.Compat.Effort != nil {
		takesLevel = *m.Compat.Effort
	}
	if !m.Reasoning || !takesLevel {
		return nil
	}
	usual := []model.Reasoning{model.ReasoningLow, model.ReasoningMedium, model.ReasoningHigh}
	for _, level := range model.ReasoningLevels() {
		word, isGiven := m.Levels[level]
		if strings.EqualFold(word, string(level)) || !isGiven && slices.Contains(usual, level) {
			levels = append(levels, level)
		}
	}
	return levels
}
