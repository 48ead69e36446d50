package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/astralis-go/astralis"
)

type Item struct {
	Name string `json:"name"`
	// Ask has the item wait for an approval, and Exit has it end the process.
	Ask  bool `json:"ask,omitempty"`
	Exit bool `json:"exit,omitempty"`
	// Count has it wait for a number, and Sleep for so many milliseconds.
	Count bool `json:"count,omitempty"`
	Sleep int  `json:"sleep,omitempty"`
}

type Input struct {
	Items []Item `json:"items"`
	// All has the fan-out go on past an item that fails.
	All bool `json:"all,omitempty"`
}

type Text struct {
	Text string `json:"text"`
}

func echo(ctx context.Context, text string) (string, error) {
	reply, err := astralis.Infer[Text](ctx, text, astralis.Ask{Prompt: text})
	return reply.Text, err
}

var one = astralis.Define("one", func(ctx context.Context, item Item) (string, error) {
	if item.Exit {
		os.Exit(7)
	}
	text, err := echo(ctx, item.Name)
	if err == nil && item.Sleep > 0 {
		err = astralis.Sleep(ctx, "nap", time.Duration(item.Sleep)*time.Millisecond)
	}
	if err == nil && item.Count {
		var n int
		n, err = astralis.Await[int](ctx, "count", astralis.Wait{Question: "How many?"})
		text = fmt.Sprint(text, ":", n)
	}
	if err != nil || !item.Ask {
		return text, err
	}
	_, err = astralis.Approve(ctx, "check", "Keep it?", text)
	if errors.As(err, new(*astralis.ApprovalRejectedError)) {
		return text + ":rejected", nil
	}
	return text + ":approved", err
})

func each(ctx context.Context, in Input) (texts []string, _ error) {
	if !in.All {
		return astralis.FanoutWorkflow(ctx, "items", in.Items, 4, one)
	}
	outcomes, err := astralis.FanoutWorkflowAll(ctx, "items", in.Items, 1, one)
	for _, outcome := range outcomes {
		texts = append(texts, outcome.Value)
	}
	return texts, err
}

// all calls the model for "first" and "last" on the leader, and for each item in a batch.
var all = astralis.Define("all", func(ctx context.Context, in Input) ([]string, error) {
	if _, err := echo(ctx, "first"); err != nil {
		return nil, err
	}
	texts, err := each(ctx, in)
	if err != nil {
		return nil, err
	}
	_, err = echo(ctx, "last")
	return texts, err
})

func main() { astralis.Main(all) }
