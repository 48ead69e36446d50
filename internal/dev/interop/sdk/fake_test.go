// Package sdk_test holds each vendor's SDK to the files that our adapter for that
// vendor is tested with. Served provider/NAME/testdata/reply.stream, the SDK must
// read it as the adapter does, and write the request in turn.json.
package sdk_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	apiKey = "sk-configured-0123456789"
	// These two are in the adapters' files.
	signature  = "c2lnbmVkLXRoaW5raW5n"
	toolSchema = `{"type":"object","properties":{"path":{"type":"string"}},"additionalProperties":false}`

	eventStream = "text/event-stream"
)

// A fake answers every request with an adapter's recorded reply.
type fake struct {
	*httptest.Server
	t       *testing.T
	adapter string

	mu   sync.Mutex
	last request
}

type request struct{ uri, body string }

func serve(t *testing.T, adapter, contentType string) *fake {
	f := &fake{t: t, adapter: adapter}
	reply := f.testdata("reply.stream")
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			t.Error(err)
		}
		f.mu.Lock()
		f.last = request{r.RequestURI, string(body)}
		f.mu.Unlock()
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(reply) // the SDK reports a reply that is cut short
	}))
	t.Cleanup(f.Close)
	return f
}

func (f *fake) testdata(name string) []byte {
	data, err := os.ReadFile(filepath.Join("../../../../provider", f.adapter, "testdata", name))
	if err != nil {
		f.t.Fatal(err)
	}
	return data
}

func (f *fake) lastRequest() request {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.last
}

// wantTurn checks a request's body against the adapter's turn.json.
func (f *fake) wantTurn(body string) {
	f.t.Helper()
	if diff := cmp.Diff(parse(f.t, string(f.testdata("turn.json"))), parse(f.t, body)); diff != "" {
		f.t.Errorf("the request differs (-ours +the SDK's):\n%s", diff)
	}
}

func parse(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}
