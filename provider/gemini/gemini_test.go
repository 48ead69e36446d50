package gemini_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/gemini"
	c "github.com/astralis-go/astralis/provider/internal/conformance"
)

var protocol = c.Protocol{
	New:        gemini.New,
	Encode:     encode,
	Overloaded: event(`{"error":{"code":503,"message":"try later","status":"UNAVAILABLE"}}`),
	Signs:      true,
}

func event(data string) string { return "data: " + data + "\r\n\r\n" }

func parts(list string) string {
	return event(`{"candidates":[{"content":{"role":"model","parts":[` + list + "]}}]}")
}

func finish(reason string) string {
	return event(`{"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"finishReason":"` + reason + `"}]}`)
}

func encode(reply model.Reply) (frames []string) {
	signature := fmt.Sprintf(`,"thoughtSignature":%q`, c.Signature)
	for _, b := range reply.Content {
		if b.Type == model.ToolCall {
			frames = append(frames, parts(fmt.Sprintf(`{"functionCall":{"id":%q,"name":%q,"args":%s}%s}`, b.ID, b.Name, b.Arguments, signature)))
			signature = ""
		} else {
			frames = append(frames, parts(fmt.Sprintf(`{"text":%s,"thought":%t}`, c.JSON(b.Text), b.Type == model.Thinking)))
		}
	}
	reason := "STOP"
	if reply.Stop == model.StopLength {
		reason = "MAX_TOKENS"
	}
	return append(frames, finish(reason), event(fmt.Sprintf(
		`{"usageMetadata":{"promptTokenCount":%d,"cachedContentTokenCount":%d,"candidatesTokenCount":%d,"thoughtsTokenCount":10}}`,
		reply.Usage.Input, reply.Usage.CacheRead, reply.Usage.Output-10)))
}

func TestConformance(t *testing.T) { protocol.Run(t) }

func BenchmarkCall(b *testing.B) { protocol.Benchmark(b) }

func serve(t *testing.T, id string, frames ...string) *c.Fake {
	f := protocol.Serve(t, frames...)
	f.Endpoint.Model = id
	return f
}

const streamPath = "/models/gemini-3-pro:streamGenerateContent?alt=sse"

func TestSecondTurn(t *testing.T) {
	f := serve(t, "gemini-3-pro", protocol.ToolUse()...)
	got := f.Send(f.SecondTurn())
	c.WantTurn(t, got.Body)
	if got.URL.String() != streamPath || got.Header.Get("X-Goog-Api-Key") != c.Key {
		t.Errorf("sent %s with %v", got.URL, got.Header)
	}
}

func TestOptionsByModel(t *testing.T) {
	req := c.Ask()
	req.Tools = []model.Tool{{Name: "read", Parameters: json.RawMessage(`{"properties":{"const":{"const":"a"}}}`)}}
	req.Options = model.Options{Temperature: new(0.0), RequireTool: true, Reasoning: model.ReasoningMax}
	for id, want := range map[string]string{
		"gemini-2.5-flash": `{"temperature":0,"thinkingConfig":{"includeThoughts":true,"thinkingBudget":24576}}`,
		"gemini-3.7-flash": `{"thinkingConfig":{"includeThoughts":true,"thinkingLevel":"HIGH"}}`,
	} {
		serve(t, id, protocol.Say("hi")...).Send(req).Want(t, "generationConfig", want, "toolConfig.functionCallingConfig.mode", `"ANY"`,
			"tools.0.functionDeclarations.0.parametersJsonSchema", `{"properties":{"const":{"enum":["a"],"type":"string"}},"type":"object"}`)
	}
}

func TestSignaturesKeepTheirParts(t *testing.T) {
	f := serve(t, "gemini-3-pro", parts(`{"text":"a"}`), parts(`{"text":"b"}`), parts(`{"text":"","thoughtSignature":"c2ln"},{"text":"c"}`), finish("STOP"))
	f.Send(f.SecondTurn()).Want(t, "contents.1.parts", `[{"text":"ab"},{"text":"","thoughtSignature":"c2ln"},{"text":"c"}]`)
}

func TestForeignCalls(t *testing.T) {
	for id, want := range map[string]string{"gemini-3-pro": `["skip_thought_signature_validator"]`, "gemini-2.5-pro": `[]`} {
		f := serve(t, id, protocol.ToolUse()...)
		req := f.SecondTurn()
		req.Messages[1].Model = "other/model"
		f.Send(req).Want(t, "contents.1.parts.#.thoughtSignature", want)
	}
}

func TestAbsentAndRepeatedIDs(t *testing.T) {
	f := serve(t, "gemini-3-pro", parts(`{"functionCall":{"name":"a"}},{"functionCall":{"id":"x","name":"b"}},{"functionCall":{"id":"x","name":"c"}}`), finish("STOP"))
	req := f.SecondTurn()
	if calls := req.Messages[1].Content; calls[0].ID == "" || calls[0].Arguments != "{}" || calls[1].ID == calls[2].ID {
		t.Errorf("got calls %+v", calls)
	}
	f.Send(req).Want(t, "contents.2.parts.#.functionResponse.{id,name}", `[{"name":"a"},{"id":"x","name":"b"},{"id":"x","name":"c"}]`)
}

func TestToolImages(t *testing.T) {
	for id, path := range map[string]string{"gemini-3-pro": "contents.2.parts.0.functionResponse.parts.0", "gemini-2.5-pro": "contents.3.parts.1"} {
		f := serve(t, id, protocol.ToolUse()...)
		req := f.SecondTurn()
		req.Messages[2].Content = req.Messages[0].Content
		f.Send(req).Want(t, path+".inlineData.data", `"cG5n"`, "contents.2.parts.#", "2")
	}
}

func TestBadEndings(t *testing.T) {
	for reason, kind := range map[string]model.ErrorKind{"SAFETY": model.Refused, "RECITATION": model.Refused, "MALFORMED_FUNCTION_CALL": model.Malformed, "OTHER": ""} {
		_, err := protocol.Serve(t, parts(`{"text":"a"}`), finish(reason)).Generate(c.Ask())
		c.WantError(t, err, kind, reason)
	}
	_, err := protocol.Serve(t, event(`{"promptFeedback":{"blockReason":"BLOCKLIST"}}`)).Generate(c.Ask())
	c.WantError(t, err, model.Refused, "BLOCKLIST")
}

// signIn makes a server of the test's own the only source of Google credentials.
func signIn(t *testing.T, issuer http.HandlerFunc) {
	server := httptest.NewServer(issuer)
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "credentials.json")
	text := fmt.Sprintf(`{"type":"authorized_user","client_id":"i","client_secret":"s","refresh_token":"r","quota_project_id":"payer","token_uri":%q}`, server.URL)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", path)
	t.Setenv("GCE_METADATA_HOST", server.Listener.Addr().String())
}

func callVertex(t *testing.T, e endpoint.Endpoint, project gemini.Project, times int) (secrets []string, err error) {
	provider, err := gemini.Vertex(e, project)
	if err != nil {
		return nil, err
	}
	for range times {
		_, err = provider.Generate(t.Context(), c.Ask(), func(model.Delta) {})
	}
	return provider.Secrets(), err
}

func TestVertex(t *testing.T) {
	var issued atomic.Int32
	signIn(t, func(w http.ResponseWriter, _ *http.Request) {
		issued.Add(1)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token":"ya29.token","expires_in":3600}`)
	})
	f := serve(t, "gemini-3-pro", protocol.Say("hi")...)
	project := gemini.Project{ID: "shop", Location: "us-central1"}
	_, err := callVertex(t, f.Endpoint, project, 1)
	if got := f.Last(); err != nil || got.URL.String() != "/publishers/google"+streamPath || got.Header.Get("X-Goog-Api-Key") != c.Key || issued.Load() != 0 {
		t.Errorf("with a key: sent %+v, got %v", got.Request, err)
	}

	f.Endpoint.APIKey = ""
	secrets, err := callVertex(t, f.Endpoint, project, 2)
	if got := f.Last(); err != nil || got.URL.String() != "/projects/shop/locations/us-central1/publishers/google"+streamPath ||
		got.Header.Get("Authorization") != "Bearer ya29.token" || got.Header.Get("X-Goog-User-Project") != "payer" {
		t.Errorf("with a project: sent %+v, got %v", got.Request, err)
	}
	if issued.Load() != 1 || !slices.Contains(secrets, "ya29.token") {
		t.Errorf("%d tokens were issued, and the secrets are %q", issued.Load(), secrets)
	}
}

func TestVertexFailures(t *testing.T) {
	e := protocol.Serve(t).Endpoint
	e.APIKey = ""
	for status, kind := range map[int]model.ErrorKind{400: model.Auth, 503: model.Outage} {
		signIn(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		_, err := callVertex(t, e, gemini.Project{ID: "shop"}, 1)
		c.WantError(t, err, kind, "Google")
	}
	_, err := gemini.Vertex(e, gemini.Project{})
	c.WantError(t, err, model.Auth, "GOOGLE_CLOUD_PROJECT")
	_, err = gemini.Vertex(e, gemini.Project{ID: "shop", Location: "example.com/"})
	c.WantError(t, err, "", "not a Google Cloud location")
	_, err = gemini.Vertex(endpoint.Endpoint{Model: "claude-opus-4-6", APIKey: c.Key}, gemini.Project{})
	c.WantError(t, err, "", "only Google's models")
}
