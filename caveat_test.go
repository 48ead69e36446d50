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

// askingTwice puts the same Ask in two steps.
func askingTwice(ask astralis.Ask) *flow {
	return define(func(ctx context.Context) (string, error) {
		if _, err := astralis.Infer[string](ctx, "first", ask); err != nil {
			return "", err
		}
		return astralis.Infer[string](ctx, "second", ask)
	})
}

func describedAs(info model.Info, replies ...at.Reply) astralis.Options {
	return astralis.Options{Provider: &at.Model{Info: info, Script: script{"*": replies}}}
}

func TestARunIsToldEachCaveatOnce(t *testing.T) {
	fixed := model.Info{FixedReasoning: true, FixedTemperature: true}
	for name, c := range map[string]struct {
		info model.Info
		ask  astralis.Ask
		want string
	}{
		"guess":         {info: model.Info{GuessedFrom: "lab/old"}, want: "its limits are a guess, from lab/old"},
		"guessed price": {info: model.Info{GuessedFrom: "lab/old", GuessedPrice: true}, want: "limits and price are a guess"},
		"reasoning":     {info: fixed, ask: astralis.Ask{Reasoning: model.ReasoningHigh}, want: `"high" is not sent`},
		"temperature":   {info: fixed, ask: astralis.Ask{Temperature: new(0.0)}, want: "so 0 is not sent"},
		"both": {
			info: model.Info{ReasoningFixesTemperature: true}, ask: astralis.Ask{Reasoning: model.ReasoningLow, Temperature: new(0.5)},
			want: "while it reasons, so 0.5 is not sent",
		},
		"another level": {
			info: model.Info{ReasoningLevels: []model.Reasoning{"high", "max"}}, ask: astralis.Ask{Reasoning: model.ReasoningLow},
			want: `no level of reasoning "low"`,
		},
		"not asked for": {info: fixed},
		"honoured":      {ask: astralis.Ask{Reasoning: model.ReasoningHigh, Temperature: new(0.5)}},
	} {
		t.Run(name, func(t *testing.T) {
			c.ask.Prompt = "Hello"
			w := askingTwice(c.ask)
			d := new(disk)
			d.succeeds(t, w, describedAs(c.info, at.Text("hi")), "hi")
			told := payloads[journal.ModelCaveat](t, d)
			if c.want == "" {
				equal(t, len(told), 0)
				return
			}
			equal(t, len(told), 1)
			if !strings.Contains(told[0].Message, c.want) {
				t.Errorf("got %q", told[0].Message)
			}

			d.crashAfter(t, journal.TypeModelCaveat, "1")
			d.succeeds(t, w, describedAs(c.info, at.Text("hi")), "hi")
			equal(t, len(payloads[journal.ModelCaveat](t, d)), 1)
		})
	}
}

func TestALaterTurnIsNotToldACaveatAgain(t *testing.T) {
	d := new(disk)
	for range 2 {
		opts := d.open(t, describedAs(model.Info{GuessedFrom: "lab/old"}, at.Text("hi")))
		must(t, errOf(sayOnce.Run(t.Context(), none{}, opts)))
	}
	equal(t, len(payloads[journal.InferenceResponse](t, d)), 2)
	equal(t, len(payloads[journal.ModelCaveat](t, d)), 1)
}
