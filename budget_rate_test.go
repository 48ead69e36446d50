package astralis_test

import (
	"context"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
)

func TestAResumedBudgetRemembersHowDensePromptsAre(t *testing.T) {
	twice := astralis.Define("twice", func(ctx context.Context, prompt string) (reply string, err error) {
		for i := 0; i < 2 && err == nil; i++ {
			reply, err = astralis.Infer[string](ctx, "ask", astralis.Ask{Prompt: prompt})
		}
		return reply, err
	})
	opts := astralistest.Options(t, astralistest.Script{"ask": {astralistest.Text("ok").WithUsage(30, 1)}})
	opts.Budget.ModelCalls = 1
	first, _ := twice.Run(t.Context(), "hi", opts)

	// A guess from the prompt's size alone would find room for a second call.
	opts.Budget = astralis.Budget{ModelCalls: 2, Tokens: 60}
	second, err := twice.Resume(t.Context(), first.Journal, opts)
	if err == nil || second.Spend.Usage.Total != 31 {
		t.Errorf("a budget of 60 tokens spent %s: %v", second.Spend, err)
	}
}
