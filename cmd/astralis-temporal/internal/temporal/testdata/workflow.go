package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/astralis-go/astralis"
)

type Input struct {
	Items       int `json:"items"`
	Concurrency int `json:"concurrency"`
	// These list the items that do more than call the model.
	Ask  []int `json:"ask,omitempty"`
	Hold []int `json:"hold,omitempty"`
	Fail []int `json:"fail,omitempty"`
	Exit []int `json:"exit,omitempty"`
	// Send gives every item an effect.
	Send bool `json:"send,omitempty"`
	// Key puts the model's key in the first item.
	Key bool `json:"key,omitempty"`
	// Late defines the sub-workflow inside the run.
	Late   bool `json:"late,omitempty"`
	Millis int  `json:"millis,omitempty"`
}

type Item struct {
	N    int    `json:"n"`
	Plan Input  `json:"plan"`
	Note string `json:"note,omitempty"`
}

type Text struct {
	Text string `json:"text"`
}

var label = astralis.Define("label", func(ctx context.Context, item Item) (string, error) {
	reply, err := astralis.Infer[Text](ctx, "echo", astralis.Ask{Prompt: item.Note + fmt.Sprint("\nticket-", item.N)})
	listed := func(list []int) bool { return err == nil && slices.Contains(list, item.N) }
	if listed(item.Plan.Ask) {
		_, err = astralis.Approve(ctx, "check", "Send it?", reply.Text)
	}
	if listed(item.Plan.Fail) && !exists("go") {
		err = errors.New("no such customer")
	}
	if listed(item.Plan.Exit) && !exists("go") {
		os.Exit(7)
	}
	if hold := listed(item.Plan.Hold); hold || item.Plan.Send && err == nil {
		_, err = astralis.Do(ctx, "send", func(ctx context.Context) (bool, error) { return true, send(ctx, item.N, hold) })
	}
	return reply.Text, err
})

// send leaves a line in a file. To hold, it then waits for the file "go".
func send(ctx context.Context, n int, hold bool) error {
	f, err := os.OpenFile("sent", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	fmt.Fprintln(f, n)
	for hold && !exists("go") && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	return ctx.Err()
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

var all = astralis.Define("all", func(ctx context.Context, in Input) ([]string, error) {
	items := make([]Item, in.Items)
	for i := range items {
		items[i] = Item{N: i, Plan: in}
	}
	if in.Key {
		items[0].Note = os.Getenv("MODEL_KEY")
	}
	sub := label
	if in.Late {
		sub = astralis.Define("late", func(context.Context, Item) (string, error) { return "", nil })
	}
	if in.Millis > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(in.Millis)*time.Millisecond)
		defer cancel()
	}
	return astralis.Go(ctx, "aside", func(ctx context.Context) ([]string, error) {
		return astralis.FanoutWorkflow(ctx, "items", items, in.Concurrency, sub)
	}).Wait()
})

func main() { astralis.Main(all) }
