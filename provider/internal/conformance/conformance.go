// Package conformance is the suite that every adapter must pass.
package conformance

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
)

// Signature is what a [Protocol] that signs thinking signs it with. It is valid base64.
const Signature = "c2lnbmVkLXRoaW5raW5n"

// A Protocol is an adapter and the server's side of its wire format.
type Protocol struct {
	New func(endpoint.Endpoint) model.Provider
	// Encode returns the frames in which a server streams a reply. Its Usage is never nil.
	Encode func(model.Reply) []string
	// Overloaded is the frame of an error in mid-stream, which says "try later".
	Overloaded string
	// ContentType defaults to text/event-stream.
	ContentType string
	// Signs is set if Encode attaches [Signature] to thinking, for the adapter to send back.
	Signs bool
	// NoCache is set if the protocol does not count cached tokens.
	NoCache bool
	// NoPDF is set if the protocol has no place for a PDF.
	NoPDF bool
	// Aside, if set, answers requests other than the model call, and reports whether it did.
	Aside func(http.ResponseWriter, *http.Request) bool
}

func (p Protocol) contentType() string { return cmp.Or(p.ContentType, "text/event-stream") }

// Run checks the adapter.
func (p Protocol) Run(t *testing.T) {
	t.Run("replies split at any byte", p.replies)
	t.Run("cut streams", p.cutStreams)
	t.Run("error in mid-stream", p.errorInStream)
	t.Run("HTTP errors", p.httpErrors)
	t.Run("dead server", p.deadServer)
	t.Run("redirect", p.redirect)
	t.Run("cancel", p.cancel)
	t.Run("request", p.request)
	t.Run("provider options", p.providerOptions)
	t.Run("the caller's HTTP client", p.ownClient)
	t.Run("images", p.images)
	t.Run("PDFs", p.pdfs)
	t.Run("history", p.history)
	t.Run("a conversation that grows and changes", p.conversation)
	t.Run("credentials", p.credentials)
	t.Run("connections", p.connections)
	t.Run("a server that hangs up", p.hangUp)
}

func (p Protocol) usage() *model.Usage {
	if p.NoCache {
		return &model.Usage{Input: 120, Output: 30}
	}
	return &model.Usage{Input: 120, CacheRead: 100, Output: 30}
}

func (p Protocol) say(text string) model.Reply {
	return model.Reply{Content: model.TextContent(text), Stop: model.StopEnd, Usage: p.usage()}
}

func (p Protocol) toolUse() model.Reply {
	return model.Reply{Stop: model.StopToolUse, Usage: p.usage(), Content: model.Content{
		{Type: model.Thinking, Text: "a private thought"},
		{Type: model.Text, Text: "Let me look."},
		{Type: model.ToolCall, ID: "call_1", Name: "read", Arguments: `{"path":"ü.go"}`},
		{Type: model.ToolCall, ID: "call_2", Name: "ls", Arguments: `{}`},
	}}
}

// essence leaves out what differs by protocol: opaque data and the spelling of ids.
func essence(r model.Reply) string {
	r.Source = model.Source{}
	r.Content = slices.Clone(r.Content)
	for i := range r.Content {
		b := &r.Content[i]
		b.Opaque = nil
		if b.ID != "" {
			b.ID = "set"
		}
	}
	return string(must(jsonx.Marshal(r)))
}

func (p Protocol) replies(t *testing.T) {
	cutOff := p.say("It was a dark and")
	cutOff.Stop = model.StopLength
	random := rand.New(rand.NewPCG(1, 2))
	for _, want := range []model.Reply{p.say("héllo \"世界\" 🌍\n\ndata: <b>\\"), p.toolUse(), cutOff, p.say(strings.Repeat("long ", 50_000))} {
		whole := strings.Join(p.Encode(want), "")
		for _, most := range []int{1, 7, 100, len(whole)} {
			var pieces []string
			for rest := whole; rest != ""; {
				n := min(1+random.IntN(most)+len(whole)/2000, len(rest))
				pieces, rest = append(pieces, rest[:n]), rest[n:]
			}
			if got := generate(t, p.New(p.Serve(t, pieces...).Endpoint), Ask()); essence(*got) != essence(want) {
				t.Fatalf("got  %.600s\nwant %.600s", essence(*got), essence(want))
			}
		}
	}
}

func (p Protocol) cutStreams(t *testing.T) {
	want := p.toolUse()
	whole := strings.Join(p.Encode(want), "")
	for _, abort := range []bool{false, true} {
		f := p.Serve(t)
		for n := 0; n < len(whole); n += 1 + len(whole)/100 {
			f.mu.Lock()
			f.Answer = func(w http.ResponseWriter, r *http.Request) {
				p.Stream(whole[:n])(w, r)
				if abort {
					panic(http.ErrAbortHandler)
				}
			}
			f.mu.Unlock()
			got, err := f.Generate(Ask())
			if err != nil {
				WantError(t, err, model.Outage, "")
				continue
			}
			got.Usage = want.Usage // only a trailer may be missing
			if essence(*got) != essence(want) {
				t.Fatalf("a stream cut at byte %d of %d passed as %s", n, len(whole), essence(*got))
			}
		}
	}
}

func (p Protocol) errorInStream(t *testing.T) {
	_, err := p.Serve(t, p.Say("hello")[0], p.Overloaded).Generate(Ask())
	WantError(t, err, model.Outage, "try later")
}

func (p Protocol) httpErrors(t *testing.T) {
	for _, c := range []struct {
		status  int
		message string
		kind    model.ErrorKind
	}{
		{400, "no such field", ""},
		{400, "prompt is too long", model.Overflow},
		{401, "who are you", model.Auth},
		{402, "pay up", model.Quota},
		{429, "slow down", model.RateLimit},
		{500, "oops", model.Outage},
		{529, "busy", model.Outage},
	} {
		f := p.Serve(t)
		f.Answer = func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			if c.kind == model.RateLimit {
				w.Header().Set("Retry-After", "7")
			}
			w.WriteHeader(c.status)
			fmt.Fprintf(w, `{"message":%[1]q,"error":{"message":%[1]q,"code":%d}}`, c.message, c.status)
		}
		_, err := f.Generate(Ask())
		WantError(t, err, c.kind, c.message)
		got, _ := errors.AsType[*model.Error](err)
		if got.Status != c.status || (got.RetryAfter == 7*time.Second) != (c.kind == model.RateLimit) || f.requests.Load() != 1 {
			t.Errorf("status %d: got %+v after %d requests", c.status, *got, f.requests.Load())
		}
	}
}

func (p Protocol) deadServer(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	_, err := p.New(endpoint.Endpoint{BaseURL: server.URL, Model: "m", APIKey: Key}).Generate(t.Context(), Ask(), func(model.Delta) {})
	WantError(t, err, model.Outage, server.Listener.Addr().String())
}

func (p Protocol) redirect(t *testing.T) {
	elsewhere, f := p.Serve(t, p.Say("hello")...), p.Serve(t)
	f.Answer = http.RedirectHandler(elsewhere.Endpoint.BaseURL, http.StatusTemporaryRedirect).ServeHTTP
	_, err := f.Generate(Ask())
	WantError(t, err, "", "redirect")
	if elsewhere.requests.Load() > 0 {
		t.Error("the redirect was followed")
	}
}

func (p Protocol) cancel(t *testing.T) {
	for _, frames := range [][]string{nil, p.Say("hello")[:1]} {
		ctx, cancel := context.WithCancel(t.Context())
		f := p.Serve(t)
		f.Answer = func(w http.ResponseWriter, r *http.Request) {
			p.Stream(frames...)(w, r)
			time.AfterFunc(10*time.Millisecond, cancel)
			<-r.Context().Done()
		}
		if _, err := p.New(f.Endpoint).Generate(ctx, Ask(), func(model.Delta) {}); !errors.Is(err, context.Canceled) {
			t.Errorf("after %d frames: got %v, want the context's error", len(frames), err)
		}
	}
}

func (p Protocol) request(t *testing.T) {
	f := p.Serve(t, p.Say("hello")...)
	req := Ask()
	req.Origin.StepName = "a-step-name"
	wantBody(t, f.Send(req), []string{"the task"}, []string{"temperature", "tools", "a-step-name", `"high"`, `"low"`})

	req.System = "the rules"
	req.Tools = []model.Tool{{Name: "lookup", Description: "finds things", Parameters: json.RawMessage(`{"type":"object","properties":{"needle":{"type":"string"}}}`)}}
	req.Options = model.Options{Temperature: new(0.25), MaxTokens: 4321}
	f.Endpoint.Info.SamplingParams = json.RawMessage(`{"min_p":0.125}`)
	wantBody(t, f.Send(req), []string{"the rules", "lookup", "finds things", "needle", "0.25", "4321", `"min_p":0.125`}, nil)

	f.Endpoint.Info.FixedTemperature = true
	wantBody(t, f.Send(req), nil, []string{"temperature"})

	req.Tools, req.Options.Format = nil, req.Tools[0].Parameters
	wantBody(t, f.Send(req), []string{"needle"}, nil)
}

func (p Protocol) images(t *testing.T) {
	image := func(data string) model.Block {
		return model.Block{Type: model.Image, MediaType: "image/png", Data: []byte(data)}
	}
	req := Ask(
		model.Message{Role: model.RoleAssistant, Content: model.Content{{Type: model.ToolCall, ID: "c", Name: "read", Arguments: "{}"}}},
		model.Message{Role: model.RoleTool, CallID: "c", Tool: "read", Content: model.Content{image("from a tool")}},
	)
	req.Messages[0].Content = append(req.Messages[0].Content, image("from the user"))
	encoded := []string{base64.StdEncoding.EncodeToString([]byte("from a tool")), base64.StdEncoding.EncodeToString([]byte("from the user"))}
	f := p.Serve(t, p.Say("hello")...)
	wantBody(t, f.Send(req), encoded, nil)
	f.Endpoint.Info.Images = false
	wantBody(t, f.Send(req), []string{"cannot read images"}, encoded)
}

func (p Protocol) history(t *testing.T) {
	f := p.Serve(t, p.ToolUse()...)
	reply := generate(t, p.New(f.Endpoint), Ask())
	after := func(author string, content model.Content) *model.Request {
		req := Ask(exchange(author, content, "result of ")...)
		for _, call := range content.Calls() {
			req.Tools = append(req.Tools, model.Tool{Name: call.Name, Parameters: json.RawMessage(`{"type":"object"}`)})
		}
		return req
	}
	said := []string{"Let me look.", "ü.go", "result of read", "result of ls"}
	private := []string{"a private thought"}
	if p.Signs {
		private = append(private, Signature)
	}
	wantBody(t, f.Send(after(f.Endpoint.Info.Name, reply.Content)), append(said, private...), nil)

	foreign := func() *model.Request {
		odd := model.Block{Type: model.ToolCall, ID: "odd|id+" + strings.Repeat("x", 100), Name: "find", Arguments: `{"broken`}
		return after("other/model", append(slices.Clone(reply.Content), odd))
	}
	req := foreign()
	wantBody(t, f.Send(req), said, append(private, "odd|id", "broken"))
	if !reflect.DeepEqual(req, foreign()) {
		t.Error("the request was modified")
	}
}

func (p Protocol) credentials(t *testing.T) {
	elsewhere := p.Serve(t)
	for _, name := range strings.Fields(`OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID AZURE_OPENAI_API_KEY
		ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN GOOGLE_API_KEY GEMINI_API_KEY OLLAMA_API_KEY`) {
		t.Setenv(name, "ambient")
	}
	for _, vendor := range []string{"OPENAI", "ANTHROPIC", "GOOGLE_GEMINI", "GOOGLE_VERTEX"} {
		t.Setenv(vendor+"_BASE_URL", elsewhere.Endpoint.BaseURL)
		t.Setenv(vendor+"_CUSTOM_HEADERS", "X-Extra: ambient")
	}
	f := p.Serve(t, p.Say("hello")...)
	f.Endpoint.Headers = map[string]string{"X-Team": "blue"}
	got := f.Send(Ask())
	if sent := fmt.Sprint(got.URL, got.Header); strings.Contains(sent, "ambient") || !strings.Contains(sent, Key) || got.Header.Get("X-Team") != "blue" {
		t.Errorf("sent %s", sent)
	}
	if secrets := p.New(f.Endpoint).Secrets(); !slices.Equal(secrets, []string{Key}) {
		t.Errorf("secrets are %q", secrets)
	}
}

// hangUp plays llama.cpp at its worst, when it closes a used connection just as the next call arrives.
func (p Protocol) hangUp(t *testing.T) {
	f, used := p.Serve(t), new(sync.Map)
	f.Answer = func(w http.ResponseWriter, r *http.Request) {
		if _, again := used.LoadOrStore(r.RemoteAddr, true); again {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Server", "llama.cpp")
		p.Stream(p.Say("hello")...)(w, r)
	}
	for range 3 {
		f.Send(Ask())
	}
}

func (p Protocol) connections(t *testing.T) {
	const workers, rounds = 64, 4
	f := p.Serve(t)
	var arrived sync.WaitGroup
	f.Answer = func(w http.ResponseWriter, r *http.Request) {
		arrived.Done()
		arrived.Wait()
		p.Stream(p.Say("hello")...)(w, r)
	}
	provider := p.New(f.Endpoint)
	for range rounds {
		var calls sync.WaitGroup
		f.mu.Lock()
		arrived.Add(workers)
		f.mu.Unlock()
		for range workers {
			calls.Go(func() {
				if _, err := provider.Generate(t.Context(), Ask(), func(model.Delta) {}); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
	}
	if n := f.connections.Load(); n >= workers*(rounds-1) {
		t.Errorf("%d rounds of %d calls opened %d connections", rounds, workers, n)
	}
}

// WantError fails the test unless err is a model's error of that kind, which says the text.
func WantError(t *testing.T, err error, kind model.ErrorKind, text string) {
	t.Helper()
	got, ok := errors.AsType[*model.Error](err)
	if !ok {
		t.Fatalf("got %v (%[1]T), want a *model.Error", err)
	}
	if got.Kind != kind || !strings.Contains(got.Error(), text) {
		t.Fatalf("got %+v, want kind %q and %q", *got, kind, text)
	}
}

func wantBody(t *testing.T, req Request, present, absent []string) {
	t.Helper()
	if !json.Valid([]byte(req.Body)) {
		t.Errorf("the request is not JSON: %s", req.Body)
	}
	for _, text := range slices.Concat(present, absent) {
		if want := slices.Contains(present, text); strings.Contains(req.Body, text) != want {
			t.Errorf("%q should be present: %v, in %s", text, want, req.Body)
		}
	}
}

// generate makes a call that must succeed, and must stream the text of its reply.
func generate(t testing.TB, provider model.Provider, req *model.Request) *model.Reply {
	t.Helper()
	var streamed strings.Builder
	reply, err := provider.Generate(t.Context(), req, func(d model.Delta) {
		if d.Kind == model.DeltaText {
			streamed.WriteString(d.Text)
		}
	})
	check(t, err)
	if streamed.String() != reply.Content.Text() {
		t.Fatalf("streamed %.100q, and replied %.100q", &streamed, reply.Content.Text())
	}
	return reply
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
