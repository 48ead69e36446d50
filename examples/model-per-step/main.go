// Model-per-step has a small model route a request, and a large one answer it.
package main

import (
	"context"

	"github.com/astralis-go/astralis"
)

// Replace these with two that "astralis models" lists.
const (
	small = "ollama/qwen3:4b"
	large = "ollama/qwen3:32b"
)

type Input struct {
	Text string `json:"text" jsonschema:"minLength=1"`
}

type Route struct {
	Category string `json:"category" jsonschema:"enum=billing,enum=technical"`
}

type Output struct {
	Category string `json:"category"`
	Answer   string `json:"answer"`
}

var workflow = astralis.Define("model-per-step", func(ctx context.Context, in Input) (Output, error) {
	route, err := astralis.Infer[Route](ctx, "route", astralis.Ask{Model: small, Prompt: "Which desk should take this?\n\n" + in.Text})
	if err != nil {
		return Output{}, err
	}
	answer, err := astralis.Infer[string](ctx, "answer", astralis.Ask{Model: large, System: "You work at the " + route.Category + " desk.", Prompt: in.Text})
	return Output{Category: route.Category, Answer: answer}, err
})

func main() { astralis.Main(workflow) }
