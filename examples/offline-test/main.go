// Offline-test is a small workflow, which is here for the sake of its tests.
package main

import (
	"context"

	"github.com/astralis-go/astralis"
)

type Input struct {
	Text string `json:"text"`
}

type Label struct {
	Kind string `json:"kind" jsonschema:"enum=bug,enum=question"`
}

var workflow = astralis.Define("route", func(ctx context.Context, in Input) (string, error) {
	label, err := astralis.Infer[Label](ctx, "label", astralis.Ask{Prompt: "What kind of message is this?\n\n" + in.Text})
	if label.Kind == "bug" {
		return "engineering", err
	}
	return "support", err
})

func main() { astralis.Main(workflow) }
