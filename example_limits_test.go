package astralis_test

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/model"
)

func ExampleAsk_fallback() {
	outage := astralistest.Fail(&model.Error{Kind: model.Outage, Message: "overloaded"})
	script := astralistest.Script{"title": {outage, astralistest.Answer("Spring prices")}}
	demonstrate(script, func(ctx context.Context) (string, error) {
		return astralis.Infer[string](ctx, "title", astralis.Ask{
			Prompt:   "Give this report a title.",
			Model:    "hosted/large",
			Fallback: []string{"other/large", "local/small"},
		})
	})
	// Output: Spring prices
}

func translate(ctx context.Context, word string) (string, error) {
	return astralis.Infer[string](ctx, word, astralis.Ask{Prompt: "Say in French: " + word})
}

var dictionary = astralistest.Script{
	"one": {astralistest.Answer("un")},
	"two": {astralistest.Fail(&model.Error{Kind: model.Outage, Message: "overloaded"})},
}

func ExampleFanoutAll() {
	words := []string{"one", "two"}
	demonstrate(dictionary, func(ctx context.Context) (done []string, _ error) {
		outcomes, err := astralis.FanoutAll(ctx, "each", words, 8, func(ctx context.Context, word string, _ int) (string, error) {
			return translate(ctx, word)
		})
		for i, outcome := range outcomes {
			if outcome.Err != nil {
				fmt.Println("left out:", words[i])
				continue
			}
			done = append(done, outcome.Value)
		}
		return done, err
	})
	// Output:
	// left out: two
	// [un]
}

func ExampleSharedBudget() {
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	opts := astralis.Options{
		Provider:     &astralistest.Model{Script: dictionary},
		SharedBudget: astralis.NewSharedBudget(astralis.Budget{ModelCalls: 1}),
		RunsDir:      dir,
	}
	first, _ := translation.Run(context.Background(), "one", opts)
	_, err := translation.Run(context.Background(), "two", opts)
	if stop, ok := errors.AsType[*astralis.InterruptedError](err); ok {
		fmt.Println(first.Output, "and then", stop.Limit)
	}
	// Output: un and then max-model-calls
}

var translation = astralis.Define("translation", translate)

func ExampleFanoutWorkflowAll() {
	demonstrate(dictionary, func(ctx context.Context) (string, error) {
		outcomes, err := astralis.FanoutWorkflowAll(ctx, "each", []string{"one", "two"}, 8, translation)
		if err != nil {
			return "", err
		}
		return fmt.Sprint(outcomes[0].Value, " ", outcomes[1].Err != nil), nil
	})
	// Output: un true
}

func ExampleOptions_cache() {
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	opts := astralis.Options{Provider: &astralistest.Model{Script: dictionary}, RunsDir: dir, Cache: true}
	for range 2 {
		run, _ := translation.Run(context.Background(), "one", opts)
		fmt.Printf("%s: %s\n", run.Output, run.Spend)
	}
	// Output:
	// un: 1 model call
	// un: 0 model calls, 1 from the cache
}

func ExampleOptions_pace() {
	dir, _ := os.MkdirTemp("", "runs")
	defer os.RemoveAll(dir)
	// The config sets this for a router. Any other provider gives it with a model's facts.
	info := model.Info{Pace: model.Pace{RequestsPerMinute: 500, TokensPerMinute: 200_000}}
	run, _ := translation.Run(context.Background(), "one", astralis.Options{Provider: &astralistest.Model{Script: dictionary, Info: info}, RunsDir: dir})
	fmt.Println(run.Output)
	// Output: un
}
