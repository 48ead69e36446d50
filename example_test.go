package astralis_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
)

type Ticket struct {
	Text string `json:"text"`
}

type Impact struct {
	Symptom string `json:"symptom"`
	Affects string `json:"affects" jsonschema:"enum=one-user,enum=everyone"`
}

var triage = astralis.Define("triage", func(ctx context.Context, t Ticket) (string, error) {
	impact, err := astralis.Infer[Impact](ctx, "classify", astralis.Ask{System: "What is wrong, and for whom?", Prompt: t.Text})
	if err != nil {
		return "", err
	}
	if impact.Affects == "everyone" {
		return "Outage: " + impact.Symptom, nil
	}
	return astralis.Infer[string](ctx, "draft", astralis.Ask{System: "Answer the customer in two sentences.", Prompt: t.Text})
})

func Example() {
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	scripted := &astralistest.Model{Script: astralistest.Script{
		"classify": {astralistest.Answer(Impact{Symptom: "blurry logo", Affects: "one-user"})},
		"draft":    {astralistest.Answer("Thanks, we will fix the logo.")},
	}}

	ctx := context.Background()
	run, err := triage.Run(ctx, Ticket{Text: "The logo is blurry."}, astralis.Options{Provider: scripted, RunsDir: dir})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Output, run.Spend)

	// The journal is all that a replay needs.
	again, err := triage.Replay(ctx, run.Journal)
	fmt.Println(again.Output, err)
	// Output:
	// Thanks, we will fix the logo. 2 model calls
	// Thanks, we will fix the logo. <nil>
}

var inbox = astralis.Define("inbox", func(ctx context.Context, tickets []Ticket) ([]string, error) {
	return astralis.FanoutWorkflow(ctx, "tickets", tickets, 64, triage)
})

func ExampleFanoutWorkflow() {
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	scripted := &astralistest.Model{Script: astralistest.Script{
		"classify": {astralistest.Answer(Impact{Symptom: "lost data", Affects: "everyone"})},
	}}

	tickets := []Ticket{{Text: "Saving fails."}, {Text: "My files are gone."}}
	run, err := inbox.Run(context.Background(), tickets, astralis.Options{Provider: scripted, RunsDir: dir})
	fmt.Printf("%q %v\n", run.Output, err)
	// Output: ["Outage: lost data" "Outage: lost data"] <nil>
}
