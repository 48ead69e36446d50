package upstream

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"github.com/astralis-go/astralis/internal/catalog"
	"github.com/astralis-go/astralis/model"
)

const catwalkModule = "charm.land/catwalk"

// catwalkProviders gives our id for each of catwalk's files that is used. Its
// file for Vertex is not, since that mixes in models on another protocol.
var catwalkProviders = []struct{ file, provider string }{
	{"anthropic", "anthropic"},
	{"azure", "azure"},
	{"baseten", "baseten"},
	{"bedrock-europe", "amazon-bedrock"},
	{"bedrock-united-states", "amazon-bedrock"},
	{"cerebras", "cerebras"},
	{"copilot", "github-copilot"},
	{"deepseek", "deepseek"},
	{"fireworks", "fireworks"},
	{"gemini", "google"},
	{"groq", "groq"},
	{"huggingface", "huggingface"},
	{"kimi", "kimi-coding"},
	{"minimax", "minimax"},
	{"minimax-china", "minimax-cn"},
	{"moonshot", "moonshotai"},
	{"moonshot", "moonshotai-cn"},
	{"openai", "openai"},
	{"opencode-go", "opencode-go"},
	{"opencode-zen", "opencode"},
	{"xai", "xai"},
	{"zai", "zai"},
	{"zhipu-coding", "zai-coding-cn"},
	{"openrouter", "openrouter"},
	{"vercel", "vercel-ai-gateway"},
}

// goProxy returns the first proxy in GOPROXY, or the public one if that names none.
func goProxy() (string, error) {
	for entry := range strings.FieldsFuncSeq(os.Getenv("GOPROXY"), func(r rune) bool { return strings.ContainsRune(",| ", r) }) {
		switch {
		case entry == "off":
			return "", errors.New("GOPROXY is off")
		case entry == "direct":
			continue
		case !strings.Contains(entry, "://"):
			entry = "https://" + entry
		}
		return strings.TrimRight(entry, "/"), nil
	}
	return "https://proxy.golang.org", nil
}

func fetchCatwalk(ctx context.Context) (*release, error) {
	proxy, err := goProxy()
	if err != nil {
		return nil, err
	}
	releases := proxy + "/" + catwalkModule + "/@v/"
	version, err := latestVersion(ctx, releases+"list")
	if err != nil {
		return nil, err
	}
	var info struct{ Time time.Time }
	if err := downloadJSON(ctx, releases+version+".info", &info); err != nil {
		return nil, err
	}
	archive, err := download(ctx, releases+version+".zip")
	if err != nil {
		return nil, err
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	r := &release{Source: catalog.Source{Name: catwalkModule, Version: version, Date: info.Time}}
	for _, p := range catwalkProviders {
		name := catwalkModule + "@" + version + "/internal/providers/configs/" + p.file + ".json"
		if err := r.readCatwalkFile(files, name, p.provider); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return r, r.check()
}

// latestVersion returns the highest release in a proxy's list. Not every proxy answers for "@latest".
func latestVersion(ctx context.Context, address string) (string, error) {
	list, err := download(ctx, address)
	if err != nil {
		return "", err
	}
	versions := slices.DeleteFunc(strings.Fields(string(list)), func(v string) bool { return !semver.IsValid(v) || semver.Prerelease(v) != "" })
	if len(versions) == 0 {
		return "", errors.New("the proxy lists no release")
	}
	return slices.MaxFunc(versions, semver.Compare), nil
}

func (r *release) readCatwalkFile(files fs.FS, name, provider string) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	var content struct {
		Models []catwalkModel `json:"models"`
	}
	if err := decodeFile(file, name, &content); err != nil {
		return err
	}
	for _, m := range content.Models {
		r.add(m.convert(provider))
	}
	return nil
}

type catwalkModel struct {
	ID        string            `json:"id"`
	Input     float64           `json:"cost_per_1m_in"`
	Output    float64           `json:"cost_per_1m_out"`
	InCached  float64           `json:"cost_per_1m_in_cached"`
	OutCached float64           `json:"cost_per_1m_out_cached"`
	Window    int               `json:"context_window"`
	MaxTokens int               `json:"default_max_tokens"`
	Reasons   bool              `json:"can_reason"`
	Levels    []model.Reasoning `json:"reasoning_levels"`
	Images    bool              `json:"supports_attachments"`
}

func (m catwalkModel) convert(provider string) catalog.Model {
	price := model.Price{Input: m.Input, Output: m.Output}
	// The two fields for cached tokens are used either way round, and sometimes hold the price of output.
	for _, rate := range []float64{m.InCached, m.OutCached} {
		if rate > 0 && rate < m.Input {
			price.CacheRead = min(rate, cmp.Or(price.CacheRead, rate))
		} else if rate > m.Input && rate <= 2*m.Input && rate != m.Output {
			price.CacheWrite = rate
		}
	}
	converted := catalog.Model{
		Provider:  provider,
		ID:        m.ID,
		Window:    m.Window,
		MaxTokens: m.MaxTokens,
		Price:     priceOf(m.ID, price),
		Images:    m.Images,
		Reasons:   m.Reasons,
	}
	for _, level := range model.ReasoningLevels() {
		if slices.Contains(m.Levels, level) {
			converted.Efforts = append(converted.Efforts, level)
		}
	}
	return converted
}
