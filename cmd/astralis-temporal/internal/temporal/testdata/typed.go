package main

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/astralis-go/astralis"
)

type Bill struct {
	Due   astralis.Date `json:"due"`
	Total json.Number   `json:"total"`
	Paid  struct {
		astralis.OneOf
		Card *string   `json:"card,omitempty"`
		Cash *struct{} `json:"cash,omitempty"`
	} `json:"paid"`
}

func (b Bill) Validate() error {
	if strings.HasPrefix(b.Total.String(), "-") {
		return errors.New("the total is negative")
	}
	return nil
}

// A Case goes to a worker without its bill, and comes back with it.
type Case struct {
	Text    string                 `json:"text"`
	Limit   json.Number            `json:"limit"`
	Bill    *Bill                  `json:"bill,omitempty"`
	History *astralis.Conversation `json:"history,omitempty"`
}

var read = astralis.Define("read", func(ctx context.Context, c Case) (Case, error) {
	loop := astralis.Loop{MaxTurns: 3, Conversation: c.History}
	bill, err := astralis.Agent[Bill](ctx, "bill", astralis.Ask{Prompt: c.Text, Repairs: 2}, loop)
	c.Bill = &bill
	return c, err
})

var all = astralis.Define("all", func(ctx context.Context, cases []Case) ([]Case, error) {
	example, err := astralis.Infer[Bill](ctx, "example", astralis.Ask{Prompt: "An example.", Repairs: 2})
	if err != nil {
		return nil, err
	}
	examples, err := astralis.NewConversation(astralis.Turn[Bill]{Prompt: "The first bill.", Answer: example})
	if err != nil {
		return nil, err
	}
	for i := range cases {
		cases[i].History = examples.Clone()
	}
	return astralis.FanoutWorkflow(ctx, "cases", cases, 2, read)
})

func main() { astralis.Main(all) }
