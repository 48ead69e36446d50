package provider_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/gemini"
	"github.com/astralis-go/astralis/provider/ollama"
	"github.com/astralis-go/astralis/provider/openaichat"
	"github.com/astralis-go/astralis/provider/openairesponses"
)

// embedTwo asks an adapter for two vectors, of a server that gives the answer. It returns the last request too.
func embedTwo(t *testing.T, adapter func(endpoint.Endpoint) model.Provider, answer string) (sent string, _ *model.Reply, _ error) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent = r.URL.Path + " " + string(body)
		fmt.Fprint(w, answer)
	}))
	defer server.Close()
	provider := adapter(endpoint.Endpoint{BaseURL: server.URL, Model: "e"})
	if info, err := provider.Describe(t.Context(), ""); err != nil || !info.EmbeddingAPI {
		t.Fatalf("the adapter offers no embeddings: %v", err)
	}
	req := &model.Request{Options: model.Options{Embed: true, Dimensions: 2, MaxTokens: 1, Provider: json.RawMessage(`{"task":"query"}`)}}
	for _, text := range []string{"a", "b"} {
		req.Messages = append(req.Messages, model.Message{Role: model.RoleUser, Content: model.TextContent(text)})
	}
	reply, err := provider.Generate(t.Context(), req, func(model.Delta) {})
	return sent, reply, err
}

func TestEmbeddingsOnEachProtocol(t *testing.T) {
	const (
		openAISent = `/embeddings {"model":"e","dimensions":2,"task":"query","input":["a","b"]}`
		// These are out of order, and one is in base64.
		openAIAnswer = `{"data":[{"index":1,"embedding":"AABAQAAAgEA="},{"index":0,"embedding":[1,-0.5]}],"usage":{"prompt_tokens":5}}`
		geminiItem   = `{"model":"models/e","content":{"parts":[{"text":%q}]},"outputDimensionality":2,"task":"query"}`
	)
	for name, test := range map[string]struct {
		adapter      func(endpoint.Endpoint) model.Provider
		sent, answer string
	}{
		"chat":      {openaichat.New, openAISent, openAIAnswer},
		"responses": {openairesponses.New, openAISent, openAIAnswer},
		"ollama": {
			ollama.New, `/api/embed {"model":"e","dimensions":2,"truncate":false,"options":{"task":"query"},"input":["a","b"]}`,
			`{"embeddings":[[1,-0.5],[3,4]],"prompt_eval_count":5}`,
		},
		"gemini": {
			gemini.New, fmt.Sprintf(`/models/e:batchEmbedContents {"requests":[`+geminiItem+","+geminiItem+"]}", "a", "b"),
			`{"embeddings":[{"values":[1,-0.5]},{"values":[3,4]}],"usageMetadata":{"promptTokenCount":5}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			sent, reply, err := embedTwo(t, test.adapter, test.answer)
			if err != nil {
				t.Fatal(err)
			}
			if sent != test.sent {
				t.Errorf("sent %s\nwant %s", sent, test.sent)
			}
			if diff := cmp.Diff([]model.Vector{{1, -0.5}, {3, 4}}, reply.Vectors); diff != "" || reply.Usage.Input != 5 {
				t.Errorf("%s with usage %+v", diff, reply.Usage)
			}
		})
	}
}

func TestEmbeddingsThatCannotBeTrusted(t *testing.T) {
	for answer, want := range map[string]string{
		`{"data":[{"index":0,"embedding":[1]},{"index":0,"embedding":[2]}]}`: "misnumbered",
		`{"data":[{"index":7,"embedding":[1]}]}`:                             "misnumbered",
		`{"data":[{"index":0,"embedding":[[1],[2]]}]}`:                       "no list of numbers",
		`{"data":[{"index":0,"embedding":[1,null]}]}`:                        "no list of numbers",
		`{"data":[{"index":0,"embedding":[1,`:                                "not JSON",
		`{"error":{"message":"no such model"}}`:                              "no such model",
	} {
		if _, _, err := embedTwo(t, openaichat.New, answer); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", answer, err, want)
		}
	}
}
