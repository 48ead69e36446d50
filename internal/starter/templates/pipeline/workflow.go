// This workflow sorts a message into a category, and summarises it in the way
// that suits the category.
package main

import (
	"context"

	"github.com/astralis-go/astralis"
)

type Input struct {
	Text string `json:"text" jsonschema:"minLength=1"`
}

type Output struct {
	Category string `json:"category"`
	Summary  string `json:"summary"`
}

type Classification struct {
	Category string `json:"category" jsonschema:"enum=bug,enum=feature,enum=question"`
	Reason   string `json:"reason"`
}

type Summary struct {
	Summary string `json:"summary"`
}

var workflow = astralis.Define("pipeline", func(ctx context.Context, in Input) (Output, error) {
	class, err := astralis.Infer[Classification](ctx, "classify", astralis.Ask{
		System: "You sort the inbox of a software team.",
		Prompt: "Does the writer report something broken (bug), want something new (feature), or ask how to do something (question)?\n\n" + in.Text,
	})
	if err != nil {
		return Output{}, err
	}

	// The answer has been validated, so ordinary code can branch on it.
	var instruction string
	switch class.Category {
	case "bug":
		instruction = "In two sentences, say what goes wrong and how to make it happen."
	case "feature":
		instruction = "In two sentences, say what the writer wants and why."
	default:
		instruction = "In one sentence, say what the writer is asking."
	}

	summary, err := astralis.Infer[Summary](ctx, "summarise", astralis.Ask{Prompt: instruction + "\n\n" + in.Text})
	return Output{Category: class.Category, Summary: summary.Summary}, err
})

func main() { astralis.Main(workflow) }
