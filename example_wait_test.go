package astralis_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
)

type Payout struct {
	Cents int `json:"cents" jsonschema:"minimum=1"`
}

var claim = astralis.Define("claim", func(ctx context.Context, order string) (string, error) {
	payout, err := astralis.Await[Payout](ctx, "payout", astralis.Wait{
		Question: "How much do we pay for " + order + "?",
		Timeout:  72 * time.Hour,
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return "nobody decided", nil
	}
	return fmt.Sprint("paid ", payout.Cents), err
})

func ExampleAwait() {
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	ctx := context.Background()

	run, _ := claim.Run(ctx, "order 7", astralis.Options{RunsDir: dir})
	question := run.Waiting[0]
	answers := map[string]astralis.Decision{question.StepID: {Value: `{"cents": 500}`}}
	run, err := claim.Resume(ctx, run.Journal, astralis.Options{Choices: astralis.Choices{Answers: answers}})

	fmt.Println(question.Question, run.Output, err)
	// Output: How much do we pay for order 7? paid 500 <nil>
}

func ExampleSleep() {
	demonstrate(nil, func(ctx context.Context) (bool, error) {
		pending, callOff := context.WithCancel(ctx)
		defer callOff()
		reminder := astralis.Go(pending, "reminder", func(ctx context.Context) (string, error) {
			if err := astralis.Sleep(ctx, "a day", 24*time.Hour); err != nil {
				return "", err
			}
			return astralis.Do(ctx, "remind", func(ctx context.Context) (string, error) { return sendEmail(ctx, "Still waiting.") })
		})
		_, _ = astralis.Approve(ctx, "refund", "Refund it?", "")
		callOff()
		_, err := reminder.Wait() // context.Canceled, if it was called off in time
		return errors.Is(err, context.Canceled), nil
	})
	// Output: true
}

func TestAClaimLapses(t *testing.T) {
	late := astralistest.Mail{After: 80 * time.Hour, To: "payout", Value: Payout{Cents: 500}}
	run, err := astralistest.Simulate(t, claim, "order 7", nil, late)
	if err != nil || run.Output != "nobody decided" {
		t.Fatal(run.Output, err)
	}
}
