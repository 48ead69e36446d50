package otelastralis_test

import (
	"context"
	"fmt"
	"log"
	"os"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/otelastralis"
)

func ExampleObserve() {
	greet := astralis.Define("greet", func(ctx context.Context, name string) (string, error) {
		return astralis.Infer[string](ctx, "write", astralis.Ask{Prompt: "Greet " + name + "."})
	})
	models := &astralistest.Model{Script: astralistest.Script{"write": {astralistest.Text("Hello, Ada.")}}}
	spans := tracetest.NewInMemoryExporter()
	tracerProvider := sdk.NewTracerProvider(sdk.WithSyncer(spans))
	ctx := context.Background()
	runsDir, err := os.MkdirTemp("", "runs")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(runsDir)

	result, err := greet.Run(ctx, "Ada", astralis.Options{
		Provider: models,
		RunsDir:  runsDir,
		OnEvent:  otelastralis.Observe(ctx, tracerProvider, otelastralis.Options{}),
	})

	fmt.Println(result.Output, err)
	for _, span := range spans.GetSpans() {
		fmt.Println(span.Name)
	}
	// Output:
	// Hello, Ada. <nil>
	// chat model
	// infer write
	// invoke_workflow greet
}
