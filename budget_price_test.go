package astralis_test

import (
	"context"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	at "github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

var tiered = model.Info{MaxTokens: 1000, Price: &model.Price{Input: 1, Output: 10, Tiers: []model.Tier{
	{Above: 2000, Input: 4, Output: 40},
	{Above: 1000, Input: 2, Output: 20},
}}}

func TestTheLengthOfAPromptChoosesThePrice(t *testing.T) {
	for input, want := range map[int]float64{1000: 0.002, 1001: 0.004002, 3000: 0.016} {
		d := new(disk)
		d.succeeds(t, sayOnce, describedAs(tiered, at.Text("hi").WithUsage(input, 100)), "hi")
		equal(t, *payloads[journal.InferenceResponse](t, d)[0].Usage.Cost, want)
	}
}

func TestWhatWasBilledIsTheCost(t *testing.T) {
	for _, billed := range []float64{0, 0.25} {
		reply := func(context.Context, *model.Request) (*model.Reply, error) {
			return &model.Reply{Content: model.TextContent("hi"), Stop: model.StopEnd, Usage: &model.Usage{Input: 9, Output: 9, Cost: &billed}}, nil
		}
		d := new(disk)
		d.succeeds(t, sayOnce, describedAs(tiered, reply), "hi")
		equal(t, *payloads[journal.InferenceResponse](t, d)[0].Usage.Cost, billed)
	}
}

func TestABudgetHoldsAtThePriceOfALongPrompt(t *testing.T) {
	const budget = 0.03
	long := define(func(ctx context.Context) (string, error) {
		return astralis.Infer[string](ctx, "long", astralis.Ask{Prompt: strings.Repeat("word ", 2000)})
	})
	usesAll := func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		return at.Text("hi").WithUsage(2500, req.Options.MaxTokens)(ctx, req)
	}
	opts := describedAs(tiered, usesAll)
	opts.Budget.USD = budget
	d := new(disk)
	d.succeeds(t, long, opts, "hi")
	if cost := *payloads[journal.InferenceResponse](t, d)[0].Usage.Cost; cost > budget {
		t.Errorf("it cost $%g", cost)
	}
}

func TestNoBudgetRestsOnAGuessedPrice(t *testing.T) {
	guessed := tiered
	guessed.GuessedFrom = "lab/old"
	guessed.GuessedPrice = true
	opts := describedAs(guessed, at.Text("hi"))
	opts.Budget.USD = 100
	d := new(disk)
	expect[error](t, errOf(d.run(t, sayOnce, opts)), "only a guess", `"cost"`)
	equal(t, len(payloads[journal.InferenceRequest](t, d)), 0)
}
