package twomodels

import (
	"context"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

func TestEachModelGetsARunOfItsOwn(t *testing.T) {
	ask := astralis.Define("ask", func(ctx context.Context, question string) (string, error) {
		return astralis.Infer[string](ctx, "ask", astralis.Ask{Prompt: question})
	})
	ownName := func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		return astralistest.Text(req.Model)(ctx, req)
	}
	models := []string{"local/small", "local/large"}
	results, err := RunOn(t.Context(), ask, "Who are you?", astralistest.Options(t, astralistest.Script{"ask": {ownName}}), models...)
	if err != nil {
		t.Fatal(err)
	}
	for i, name := range models {
		if run, err := journal.Load(results[i].Journal); err != nil || run.Start.Model != name || results[i].Output != name {
			t.Errorf("%s: %+v, %v", name, results[i], err)
		}
	}
}
