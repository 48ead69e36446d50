// Resume summarises a batch of items. It has no code for going on after a
// failure, since the journal holds all that is finished.
package main

import (
	"context"

	"github.com/astralis-go/astralis"
)

type Item struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

type Input struct {
	Items []Item `json:"items"`
}

var workflow = astralis.Define("batch", func(ctx context.Context, in Input) ([]string, error) {
	return astralis.Fanout(ctx, "each", in.Items, 1, func(ctx context.Context, item Item, _ int) (string, error) {
		return astralis.Infer[string](ctx, "summarise-"+item.ID, astralis.Ask{Prompt: "Put this in one line.\n\n" + item.Text})
	})
})

func main() { astralis.Main(workflow) }
