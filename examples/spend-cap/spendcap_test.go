package spendcap

import (
	"context"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
)

var chain = astralis.Define("chain", func(ctx context.Context, text string) (_ string, err error) {
	for i := 0; i < 4 && err == nil; i++ {
		text, err = astralis.Infer[string](ctx, "shorten", astralis.Ask{Prompt: text})
	}
	return text, err
})

var script = astralistest.Script{"shorten": {astralistest.Text("Less.").WithUsage(1, 99)}}

func TestItStopsAtTheCap(t *testing.T) {
	result, err := Run(t.Context(), chain, "Words.", astralistest.Options(t, script), 205, func(journal.Spend) bool { return false })
	if err == nil || result.Spend.Usage.Total != 200 {
		t.Error(result.Spend, err)
	}
}

func TestALargerCapPaysOnlyForTheRest(t *testing.T) {
	asked := 0
	result, err := Run(t.Context(), chain, "Words.", astralistest.Options(t, script), 205, func(journal.Spend) bool { asked++; return true })
	if err != nil || asked != 1 || result.Spend.Calls != 4 {
		t.Error(asked, result.Spend, err)
	}
}
