package upstream_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/astralis-go/astralis/internal/catalog"
	"github.com/astralis-go/astralis/internal/catalog/upstream"
	"github.com/astralis-go/astralis/model"
)

const (
	latestPath  = "/@earendil-works/pi-ai/latest"
	tarballPath = "/pi.tgz"
	zipPath     = "/charm.land/catwalk/@v/v0.10.0.zip"
)

const piOpenAI = `{"openai-responses":{
	"a":{"type":"chat","id":"new","api":"openai-responses","baseUrl":"https://elsewhere.example","contextWindow":900,"maxTokens":90,
		"input":["text","image"],"reasoning":true,"thinkingLevelMap":{"minimal":"low","medium":null,"max":"max"},"compat":{"supportsTemperature":false},
		"cost":{"input":2,"output":8,"cacheRead":0.2,"cacheWrite":0.04,"tiers":[{"inputTokensAbove":500,"input":4,"output":12}]}},
	"b":{"type":"chat","id":"on-a-plan","api":"openai-responses","contextWindow":9,"cost":{"input":0,"output":0}},
	"c":{"type":"chat","id":"m:free","api":"openai-responses","contextWindow":9,"cost":{"input":0,"output":0}},
	"d":{"type":"chat","id":"pays-you","api":"openai-responses","contextWindow":9,"cost":{"input":1,"output":-1}},
	"e":{"type":"chat","id":"\u001b[2J","api":"openai-responses","contextWindow":9},
	"f":{"type":"image","id":"painter","api":"openai-responses","contextWindow":9},
	"g":{"type":"chat","id":"foreign","api":"pi-messages","contextWindow":9}}}`

// mirror serves both sources, with data of a date, and returns its files by path.
func mirror(t *testing.T, date time.Time) map[string]string {
	files := map[string]string{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file, ok := files[r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, file) // the client may hang up
	}))
	t.Cleanup(server.Close)
	t.Setenv("npm_config_registry", server.URL+"/")
	t.Setenv("GOPROXY", server.URL+",direct")
	servePi(t, files, server.URL, map[string]string{
		".manifest.json": fmt.Sprintf(`{"generatedAt":%q}`, date.Format(time.RFC3339)),
		"openai.json":    piOpenAI,
	})
	files["/charm.land/catwalk/@v/list"] = "v0.9.0\nv0.10.0\nv0.11.0-rc1\n"
	files["/charm.land/catwalk/@v/v0.10.0.info"] = `{"Time":"2020-01-01T00:00:00Z"}`
	files[zipPath] = zipOf(t, map[string]string{
		"openai": `{"models":[{"id":"new","context_window":1,"cost_per_1m_in":1,"cost_per_1m_out":8},{"id":"old","context_window":7,"cost_per_1m_in":1}]}`,
		"xai":    `{"models":[{"id":"old","context_window":7,"cost_per_1m_in":4,"cost_per_1m_out":9,"cost_per_1m_in_cached":5,"cost_per_1m_out_cached":1}]}`,
	})
	return files
}

func servePi(t *testing.T, files map[string]string, address string, data map[string]string) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	w := tar.NewWriter(zipped)
	for name, text := range data {
		check(t, w.WriteHeader(&tar.Header{Name: "package/dist/providers/data/" + name, Size: int64(len(text))}))
		_, err := io.WriteString(w, text)
		check(t, err)
	}
	check(t, w.Close())
	check(t, zipped.Close())
	sum := sha512.Sum512(archive.Bytes())
	files[tarballPath] = archive.String()
	files[latestPath] = fmt.Sprintf(`{"version":"9.0.0","dist":{"tarball":%q,"integrity":"sha512-%s"}}`, address+tarballPath, base64.StdEncoding.EncodeToString(sum[:]))
}

func zipOf(t *testing.T, providers map[string]string) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for name, text := range providers {
		file, err := w.Create("charm.land/catwalk@v0.10.0/internal/providers/configs/" + name + ".json")
		check(t, err)
		_, err = io.WriteString(file, text)
		check(t, err)
	}
	check(t, w.Close())
	return archive.String()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// days returns a date so many days after the embedded catalog's.
func days(n int) time.Time { return catalog.Embedded().Edition().Main.Date.AddDate(0, 0, n) }

func refresh(t *testing.T, date time.Time, wantUpdated bool) {
	t.Helper()
	mirror(t, date)
	if updated, err := upstream.Refresh(t.Context()); err != nil || updated != wantUpdated {
		t.Fatalf("got %v, %v", updated, err)
	}
}

// wantSaved checks which catalog is in use, and that it has a model that only the embedded one lists.
func wantSaved(t *testing.T, want bool) {
	t.Helper()
	c, _ := catalog.Open()
	_, isSaved := c.Find("openai", "new")
	_, hasDropped := c.Find("anthropic", catalog.Embedded().Models("anthropic")[0].ID)
	if isSaved != want || !hasDropped {
		t.Errorf("the saved catalog is in use: %v; a dropped model is found: %v", isSaved, hasDropped)
	}
}

func TestWhatIsTakenFromTheSources(t *testing.T) {
	mirror(t, days(0))
	c, err := upstream.Fetch(t.Context())
	check(t, err)
	const api = "openai-responses"
	want := []catalog.Model{
		{Provider: "openai", ID: "m:free", API: api, Window: 9, Price: &model.Price{}},
		{
			Provider: "openai", ID: "new", API: api, Window: 900, MaxTokens: 90, Images: true, FixedTemperature: true,
			Reasons: true, Efforts: []model.Reasoning{"low", "high", "max"},
			Price: &model.Price{Input: 2, Output: 8, CacheRead: 0.2, Tiers: []model.Tier{{Above: 500, Input: 4, Output: 12}}},
		},
		{Provider: "openai", ID: "old", Window: 7}, // its source prices "new" too low
		{Provider: "openai", ID: "on-a-plan", API: api, Window: 9},
		{Provider: "openai", ID: "pays-you", API: api, Window: 9},
		{Provider: "xai", ID: "old", Window: 7, Price: &model.Price{Input: 4, Output: 9, CacheRead: 1, CacheWrite: 5}},
	}
	if diff := cmp.Diff(want, append(c.Models("openai"), c.Models("xai")...)); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyLaterDataIsUsed(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	refresh(t, days(-1), false)
	wantSaved(t, false)

	// This is what an earlier release would have left.
	stale, err := upstream.Fetch(t.Context())
	check(t, err)
	path, err := catalog.SavedPath()
	check(t, err)
	check(t, stale.Write(path))
	wantSaved(t, false)

	refresh(t, days(1), true)
	refresh(t, days(1), false)
	refresh(t, days(-1), false)
	wantSaved(t, true)
}

func TestADamagedCopyIsPassedOverAndThenReplaced(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	refresh(t, days(1), true)
	path, err := catalog.SavedPath()
	check(t, err)
	data, err := os.ReadFile(path)
	check(t, err)
	whole := string(data)
	for _, text := range []string{"", "{}\n", "\x00\xff", whole[:len(whole)-9], whole[9:], strings.Replace(whole, `"input":2`, `"input":1`, 1), whole + strings.Repeat(" ", 9<<20)} {
		check(t, os.WriteFile(path, []byte(text), 0o600))
		if _, err := catalog.Open(); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%.40q: got %v", text, err)
		}
		wantSaved(t, false)
	}
	refresh(t, days(1), true)
	wantSaved(t, true)
}

func TestAFailedRefreshChangesNothing(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	refresh(t, days(1), true)
	piWith := func(data map[string]string) func(map[string]string) {
		return func(files map[string]string) {
			servePi(t, files, strings.TrimSuffix(os.Getenv("npm_config_registry"), "/"), data)
		}
	}
	for want, spoil := range map[string]func(files map[string]string){
		"HTTP 404; to use a mirror, set npm_config_registry": func(files map[string]string) { delete(files, latestPath) },
		"HTTP 404; to use a mirror, set GOPROXY":             func(files map[string]string) { delete(files, zipPath) },

		"does not name a release": func(files map[string]string) { files[latestPath] = "<html>" },
		"checksum":                func(files map[string]string) { files[tarballPath] += "x" },
		"not a valid zip":         func(files map[string]string) { files[zipPath] = files[zipPath][:99] },
		"over 32 MiB":             func(files map[string]string) { files[zipPath] = strings.Repeat("x", 33<<20) },
		"over 16 MiB":             piWith(map[string]string{"openai.json": strings.Repeat(" ", 17<<20)}),
		"can't read":              piWith(map[string]string{"openai.json": "{}"}),
		"yet to come":             piWith(map[string]string{"openai.json": piOpenAI, ".manifest.json": `{"generatedAt":"2999-01-01T00:00:00Z"}`}),
		"GOPROXY is off":          func(map[string]string) { t.Setenv("GOPROXY", "off") },
	} {
		spoil(mirror(t, days(1).Add(time.Hour)))
		if _, err := upstream.Refresh(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		wantSaved(t, true)
	}
}
