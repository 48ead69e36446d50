package astralis_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
)

func ExampleMain() {
	// This is all of main in a workflow that "astralis run" starts.
	astralis.Main(triage)
}

func ExampleWorkflow_Run() {
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	ctx := context.Background()
	models := &astralistest.Model{Script: astralistest.Script{"classify": {astralistest.Answer(Impact{Symptom: "no pages load", Affects: "everyone"}).WithUsage(40, 10)}}}

	run, err := triage.Run(ctx, Ticket{Text: "The site is down."}, astralis.Options{
		Provider: models,
		RunsDir:  dir,
		Budget:   astralis.Budget{Tokens: 20_000},
		Retries:  3,
	})
	fmt.Println(run.Output, run.Spend, err)
	// Output: Outage: no pages load 1 model call, 50 tokens <nil>
}

func ExampleWorkflow_Resume() {
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	ctx := context.Background()
	refund := astralis.Define("refund", func(ctx context.Context, cents int) (string, error) {
		decision, err := astralis.Approve(ctx, "review", fmt.Sprintf("Refund %d cents?", cents), "")
		return decision.Note, err
	})

	run, err := refund.Run(ctx, 499, astralis.Options{RunsDir: dir, Park: true})
	fmt.Println(err)

	// Days later, in another process:
	answers := map[string]astralis.Decision{"1": {Approved: true, Note: "It arrived broken."}}
	run, err = refund.Resume(ctx, run.Journal, astralis.Options{Choices: astralis.Choices{Answers: answers}})
	fmt.Println(run.Output, err)
	// Output:
	// step 1 waits for an answer: Refund 499 cents?
	// It arrived broken. <nil>
}

func ExampleWorkflow_Replay() {
	run, err := kitchenSink.Replay(context.Background(), "testdata/format1/journal.jsonl")
	fmt.Println(run.Output, err)
	// Output: Order 7 has shipped. Sorry for the wait. Visit 3. <nil>
}

func ExampleHook() {
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	offline := astralis.Hook{
		BeforeStep: func(_ context.Context, step astralis.StepInfo) error {
			if step.Kind == journal.KindInfer {
				return errors.New("no model may be called today")
			}
			return nil
		},
	}
	_, err := triage.Run(context.Background(), Ticket{}, astralis.Options{Hooks: []astralis.Hook{offline}, RunsDir: dir})
	fmt.Println(err)
	// Output: step 1 (infer "classify") failed: no model may be called today
}

type Scored struct {
	Score float64 `json:"score"`
}

func (Scored) EventType() journal.Type { return "scored" }

func ExampleRecord() {
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	w := astralis.Define("score", func(ctx context.Context, score float64) (bool, error) {
		return true, astralis.Record(ctx, Scored{Score: score})
	})
	_, _ = w.Run(context.Background(), 0.9, astralis.Options{RunsDir: dir, OnEvent: func(e journal.Event) {
		if scored, err := journal.Decode[Scored](&e); err == nil {
			fmt.Println(scored.Score)
		}
	}})
	// Output: 0.9
}

func ExampleLoadConversation() {
	run, err := journal.Load("testdata/format1/journal.jsonl")
	if err != nil {
		log.Fatal(err)
	}
	conversation, err := astralis.LoadConversation(run, "4")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(conversation.Messages()[0].Content.Text())
	// Output: Where is order 7?
}
