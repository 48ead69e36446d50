// Package otlp exports the spans of runs as the standard OTEL_* variables say.
package otlp

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/otelastralis"
)

const (
	closeTimeout = 3 * time.Second
	// maxQueue is above the SDK's default, which a quick fan-out overruns.
	maxQueue = 1 << 15
)

// An Exporter sends spans in the background.
type Exporter struct {
	// Event takes the next event of a run.
	Event    func(journal.Event)
	provider *sdk.TracerProvider
	problem  atomic.Pointer[error]
}

func variable(name string) string { return strings.ToLower(strings.TrimSpace(os.Getenv(name))) }

// Start returns an exporter, or nil if the environment asks for none.
func Start(ctx context.Context) (*Exporter, error) {
	exporters := strings.Split(variable("OTEL_TRACES_EXPORTER"), ",")
	hasEndpoint := setting("ENDPOINT") != ""
	wanted := slices.Contains(exporters, "otlp") || exporters[0] == "" && hasEndpoint
	if !wanted || variable("OTEL_SDK_DISABLED") == "true" {
		return nil, nil
	}
	if protocol := strings.ToLower(setting("PROTOCOL")); !slices.Contains([]string{"", "http/protobuf", "http/json"}, protocol) {
		return nil, fmt.Errorf("astralis speaks OTLP over HTTP, and not as %s: set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf, with the receiver's HTTP port (often 4318) in the endpoint", protocol)
	}

	x := new(Exporter)
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { x.problem.CompareAndSwap(nil, &err) }))
	client, err := newClient()
	if err != nil {
		return nil, err
	}
	exporter, err := otlptrace.New(ctx, client)
	if err != nil {
		return nil, err
	}
	var batching []sdk.BatchSpanProcessorOption
	if variable("OTEL_BSP_MAX_QUEUE_SIZE") == "" {
		batching = append(batching, sdk.WithMaxQueueSize(maxQueue))
	}
	service, err := resource.New(ctx, resource.WithAttributes(semconv.ServiceName("astralis")), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		otel.Handle(err) // the attributes that could be read still hold
	}
	x.provider = sdk.NewTracerProvider(sdk.WithBatcher(exporter, batching...), sdk.WithResource(service))

	ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": os.Getenv("TRACEPARENT"), "tracestate": os.Getenv("TRACESTATE")})
	content := slices.Contains([]string{"true", "span_only", "span_and_event"}, variable("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"))
	x.Event = otelastralis.Observe(ctx, x.provider, otelastralis.Options{Content: content})
	return x, nil
}

// Close waits a little for the last spans to be sent, and returns the first thing that went wrong.
func (x *Exporter) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	err := x.provider.Shutdown(ctx)
	if problem := x.problem.Load(); problem != nil {
		return *problem
	}
	if ctx.Err() != nil {
		return fmt.Errorf("the receiver did not take them within %s", closeTimeout)
	}
	return err
}
