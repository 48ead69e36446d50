// Escalate tries ever larger models until one writes a summary that holds up.
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/astralis-go/astralis"
)

// Replace these with some that "astralis models" lists, the cheapest first.
var writers = []string{"ollama/qwen3:4b", "ollama/qwen3:14b"}

const judge = "ollama/qwen3:32b"

type Input struct {
	Source string `json:"source" jsonschema:"minLength=1"`
}

type Output struct {
	Summary   string `json:"summary"`
	WrittenBy string `json:"writtenBy"`
}

var workflow = astralis.Define("escalate", func(ctx context.Context, in Input) (Output, error) {
	var refuted error
	for i, writer := range writers {
		summary, err := astralis.Infer[string](ctx, fmt.Sprint("write-", i), astralis.Ask{Model: writer, Prompt: "Give the gist of this.\n\n" + in.Source})
		if err != nil {
			return Output{}, err
		}
		_, err = astralis.Verify(ctx, fmt.Sprint("check-", i), astralis.Check{Model: judge, Claim: summary, Evidence: in.Source})
		if _, failed := errors.AsType[*astralis.VerificationFailedError](err); !failed {
			return Output{Summary: summary, WrittenBy: writer}, err
		}
		refuted = err
	}
	return Output{}, fmt.Errorf("no writer's summary held up: %w", refuted)
})

func main() { astralis.Main(workflow) }
