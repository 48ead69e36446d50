package otlp_test

import (
	"compress/gzip"
	"context"
	"encoding/hex"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/view/otlp"
)

type receiver struct {
	mu     sync.Mutex
	header http.Header
	got    tracepb.TracesData // internal/dev/interop/sdk reads the same as a collector does
}

// receive starts a receiver, and leaves it as the only one that the environment names.
func receive(t *testing.T) *receiver {
	r := new(receiver)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		body, _ := io.ReadAll(req.Body)
		if err := (proto.UnmarshalOptions{Merge: true}).Unmarshal(body, &r.got); err != nil || req.URL.Path != "/v1/traces" {
			t.Errorf("a request to %s: %v", req.URL.Path, err)
		}
		r.header = req.Header
	}))
	t.Cleanup(server.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") || name == "TRACEPARENT" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
	return r
}

func export(t *testing.T) {
	t.Helper()
	exporter, err := otlp.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	opts := at.Options(t, at.Script{"ask": {at.Text("private reply").WithUsage(7, 3)}})
	opts.OnEvent = exporter.Event
	_, err = astralis.Define("flow", func(ctx context.Context, prompt string) (string, error) {
		return astralis.Infer[string](ctx, "ask", astralis.Ask{Prompt: prompt})
	}).Run(t.Context(), "private prompt", opts)
	if closed := exporter.Close(); err != nil || closed != nil {
		t.Fatal(err, closed)
	}
}

func TestSpansReachAReceiver(t *testing.T) {
	r := receive(t)
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	t.Setenv("TRACEPARENT", "00-"+traceID+"-00f067aa0ba902b7-01")
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=blue")
	t.Setenv("OTEL_SERVICE_NAME", "nightly")
	export(t)

	var names []string
	for _, resource := range r.got.ResourceSpans {
		for _, span := range resource.ScopeSpans[0].Spans {
			if names = append(names, span.Name); hex.EncodeToString(span.TraceId) != traceID {
				t.Errorf("%s is not in the caller's trace", span.Name)
			}
		}
	}
	if got := strings.Join(names, ", "); got != "chat model, infer ask, invoke_workflow flow" {
		t.Errorf("the spans are %s", got)
	}
	text := prototext.Format(&r.got)
	if strings.Contains(text, "private") || !strings.Contains(text, "nightly") || !strings.Contains(text, "gen_ai.usage.input_tokens") || r.header.Get("X-Team") != "blue" {
		t.Errorf("got %v\n%s", r.header, text)
	}
}

func TestContentOnRequest(t *testing.T) {
	r := receive(t)
	t.Setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "True")
	export(t)
	if text := prototext.Format(&r.got); !strings.Contains(text, "private prompt") || !strings.Contains(text, "private reply") {
		t.Error(text)
	}
}

func TestNoExporter(t *testing.T) {
	for _, c := range []struct {
		name, value string
		refused     bool
	}{
		{"OTEL_EXPORTER_OTLP_ENDPOINT", "", false},
		{"OTEL_SDK_DISABLED", "TRUE", false},
		{"OTEL_TRACES_EXPORTER", "none", false},
		{"OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			receive(t)
			t.Setenv(c.name, c.value)
			if exporter, err := otlp.Start(t.Context()); exporter != nil || (err != nil) != c.refused {
				t.Errorf("got %v, %v", exporter, err)
			}
		})
	}
}

func TestCompressedOverTLSToABusyReceiver(t *testing.T) {
	receive(t)
	var bodies []string
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		unzipped, err := gzip.NewReader(req.Body)
		if err != nil || req.URL.Path != "/own" || req.Header.Get("Authorization") != "Bearer a b" {
			t.Errorf("a request to %s, with %v: %v", req.URL.Path, req.Header, err)
			return
		}
		body, _ := io.ReadAll(unzipped)
		if bodies = append(bodies, string(body)); len(bodies) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	certificate := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", server.URL+"/own")
	t.Setenv("OTEL_EXPORTER_OTLP_CERTIFICATE", certificate)
	t.Setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_HEADERS", "Authorization=Bearer%20a%20b")
	export(t)
	if server.Close(); len(bodies) != 2 || !strings.Contains(bodies[1], "invoke_workflow flow") {
		t.Errorf("got %q", bodies)
	}
}
