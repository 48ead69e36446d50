package conformance

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
)

// Key is the API key of a [Fake]'s endpoint.
const Key = "sk-configured-0123456789"

// A Fake is a model server that answers as it is told and keeps the last request.
type Fake struct {
	// Endpoint points at the server. Change it before a call to try a setting.
	Endpoint endpoint.Endpoint
	// Answer handles each request.
	Answer http.HandlerFunc

	protocol    Protocol
	t           testing.TB
	mu          sync.Mutex
	last        Request
	requests    atomic.Int32
	connections atomic.Int32
}

// A Request is one that a [Fake] received.
type Request struct {
	*http.Request
	Body string
}

// Serve starts a fake that answers with the given frames.
func (p Protocol) Serve(t testing.TB, frames ...string) *Fake {
	f := &Fake{protocol: p, t: t, Answer: p.Stream(frames...)}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.Aside != nil && p.Aside(w, r) {
			return
		}
		var body strings.Builder
		body.Grow(int(max(r.ContentLength, 0)))
		_, _ = io.Copy(&body, r.Body) // a cancelled call may cut it short
		f.requests.Add(1)
		f.mu.Lock()
		f.last = Request{r, body.String()}
		answer := f.Answer
		f.mu.Unlock()
		answer(w, r)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			f.connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	f.Endpoint = endpoint.Endpoint{
		BaseURL: server.URL, Model: "test-model", APIKey: Key,
		Info:    model.Info{Name: "fake/test-model", Images: true},
		Reasons: true, Efforts: []model.Reasoning{model.ReasoningLow, model.ReasoningHigh},
	}
	return f
}

// Stream returns a handler that sends each frame as it is, at once.
func (p Protocol) Stream(frames ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", p.contentType())
		for _, frame := range frames {
			_, _ = io.WriteString(w, frame) // the client may have gone
			w.(http.Flusher).Flush()
		}
	}
}

// Generate makes one call to the fake, through a new adapter.
func (f *Fake) Generate(req *model.Request) (*model.Reply, error) {
	return f.protocol.New(f.Endpoint).Generate(f.t.Context(), req, func(model.Delta) {})
}

// Send is Generate for a call that must succeed. It returns what the server received.
func (f *Fake) Send(req *model.Request) Request {
	f.t.Helper()
	_, err := f.Generate(req)
	check(f.t, err)
	return f.Last()
}

// Last returns the latest request.
func (f *Fake) Last() Request {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.last
}

// Ask returns a request with one user message and then the given ones.
func Ask(more ...model.Message) *model.Request {
	return &model.Request{
		Model:    "fake/test-model",
		Messages: append([]model.Message{{Role: model.RoleUser, Content: model.TextContent("the task")}}, more...),
	}
}

// Event returns a server-sent event.
func Event(data string) string { return "data: " + data + "\n\n" }
