package provider_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// isolate takes away the keys, the sign-in and the local servers of whoever runs the tests.
func isolate(t *testing.T) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); name != "" && name != "TMPDIR" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("ASTRALIS_LOCAL_SERVERS", "none")
}

// A network stands in for every host, so that no request leaves the process.
// It answers by host and path, with a body or a status and a body.
type network struct {
	mu      sync.Mutex
	answers map[string]string
	sent    []string
}

func fakeNetwork(t *testing.T, answers map[string]string) *network {
	isolate(t)
	n := &network{answers: answers}
	original := wire.Client().Transport
	wire.Client().Transport = n
	t.Cleanup(func() { wire.Client().Transport = original })
	return n
}

func (n *network) RoundTrip(r *http.Request) (*http.Response, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body)
	}
	n.sent = append(n.sent, fmt.Sprintf("%s%s %v %s", r.URL.Host, r.URL.Path, r.Header, body))
	w := httptest.NewRecorder()
	if answer, ok := n.answers[r.URL.Host+r.URL.Path]; ok {
		if status := 0; answer[0] > '0' && answer[0] <= '9' {
			_, _ = fmt.Sscan(answer, &status)
			w.WriteHeader(status)
			answer = answer[4:]
		}
		fmt.Fprint(w, answer)
		return w.Result(), nil
	}
	for place := range n.answers {
		if strings.HasPrefix(place, r.URL.Host+"/") {
			http.NotFound(w, r)
			return w.Result(), nil
		}
	}
	return nil, errors.New("connection refused")
}

func (n *network) log() string { return strings.Join(n.sent, "\n") }

const chatReply = `data: {"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}` + "\n\n"

// localServers returns one server of each kind, on its usual port.
func localServers() map[string]string {
	return map[string]string{
		"127.0.0.1:11434/v1/models":   `{"data":[{"id":"qwen:latest","owned_by":"library"}]}`,
		"127.0.0.1:11434/api/version": `{"version":"0.24.0"}`,
		"127.0.0.1:11434/api/tags":    `{"models":[{"name":"qwen:latest"}]}`,
		"127.0.0.1:11434/api/show":    `{"capabilities":["completion","tools"]}`,
		"127.0.0.1:11434/api/chat":    `{"message":{"content":"hi"},"done":true}` + "\n",

		"127.0.0.1:8080/v1/models":           `{"data":[{"id":"twin","owned_by":"llamacpp","meta":{"n_ctx":2048,"n_ctx_train":131072}}]}`,
		"127.0.0.1:8080/v1/chat/completions": chatReply,

		"127.0.0.1:1234/v1/models": `{"data":[{"id":"cold"},{"id":"twin"},{"id":"embed"}]}`,
		"127.0.0.1:1234/api/v0/models": `{"data":[{"id":"cold","type":"llm","max_context_length":99999},{"id":"embed","type":"embeddings"},
			{"id":"twin","type":"vlm","max_context_length":99999,"loaded_context_length":16384}]}`,

		"127.0.0.1:8000/v1/models": `{"data":[{"id":"Qwen/Big","owned_by":"vllm","max_model_len":8192}]}`,
	}
}

// usualPorts undoes isolate's setting. Only a fake network may be behind it.
func (*network) usualPorts() { os.Unsetenv("ASTRALIS_LOCAL_SERVERS") }

func project(t *testing.T, text string) *config.Project {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, config.FileName), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := config.Load(config.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func router(t *testing.T, text string) *provider.Router {
	t.Helper()
	return provider.New(project(t, text).Trusted, provider.Options{})
}

// server returns a config with one provider, "own", of one model.
func server(baseURL, fields, id string) string {
	return fmt.Sprintf(`{"providers":{"own":{"baseUrl":%q,%s"models":[{"id":%q,"contextWindow":4096,"maxTokens":100}]}}}`, baseURL, fields, id)
}

func describe(t *testing.T, p model.Provider, name string) model.Info {
	t.Helper()
	info, err := p.Describe(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func ask(t *testing.T, p model.Provider, name, text string) (*model.Reply, error) {
	req := &model.Request{Model: name, Messages: []model.Message{{Role: model.RoleUser, Content: model.TextContent(text)}}}
	return p.Generate(t.Context(), req, func(model.Delta) {})
}

func wantText(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if text, absent := strings.CutPrefix(want, "!"); strings.Contains(fmt.Sprint(got), text) == absent {
			t.Errorf("want %q in: %v", want, got)
		}
	}
}
