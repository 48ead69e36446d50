package sdk_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/view/otlp"
)

// What our own transport posts must be the request that a collector expects.
func TestOTLP(t *testing.T) {
	bodies := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short one fails to parse
		bodies <- body
	}))
	defer server.Close()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") || name == "TRACEPARENT" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
	exporter, err := otlp.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	flow := astralis.Define("flow", func(_ context.Context, n int) (int, error) { return n, nil })
	if _, err := flow.Run(t.Context(), 1, astralis.Options{RunsDir: t.TempDir(), OnEvent: exporter.Event}); err != nil {
		t.Fatal(err)
	}
	if err := exporter.Close(); err != nil || len(bodies) == 0 {
		t.Fatal("nothing was sent:", err)
	}
	var request collector.ExportTraceServiceRequest
	if err := proto.Unmarshal(<-bodies, &request); err != nil {
		t.Fatal(err)
	}
	if len(request.ResourceSpans) != 1 || request.ResourceSpans[0].ScopeSpans[0].Spans[0].Name != "invoke_workflow flow" {
		t.Errorf("the collector read %v", &request)
	}
}
