package astralis_test

import (
	"context"
	"fmt"
	"os"

	"github.com/astralis-go/astralis"
)

func ExamplePredates() {
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	ctx := context.Background()
	before := astralis.Define("refund", func(ctx context.Context, order string) (astralis.Decision, error) {
		return astralis.Approve(ctx, "manager", "Refund it?", order)
	})
	parked, _ := before.Run(ctx, "A-7", astralis.Options{RunsDir: dir, Park: true})

	checkForFraud := func(context.Context) (bool, error) {
		fmt.Println("checking for fraud")
		return true, nil
	}
	after := astralis.Define("refund", func(ctx context.Context, order string) (astralis.Decision, error) {
		if !astralis.Predates(ctx, "fraud-check") {
			if _, err := astralis.Do(ctx, "fraud", checkForFraud); err != nil {
				return astralis.Decision{}, err
			}
		}
		return astralis.Approve(ctx, "manager", "Refund it?", order)
	})
	yes := astralis.Choices{Answers: map[string]astralis.Decision{"1": {Approved: true}}}
	old, err := after.Resume(ctx, parked.Journal, astralis.Options{Choices: yes})
	fmt.Println("the parked run:", old.Output.Approved, err)

	_, err = after.Run(ctx, "A-8", astralis.Options{RunsDir: dir, Park: true})
	fmt.Println("a new run:", err)
	// Output:
	// the parked run: true <nil>
	// checking for fraud
	// a new run: step 2 waits for an answer: Refund it?
}
