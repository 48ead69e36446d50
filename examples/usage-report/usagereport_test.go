package usagereport

import (
	"context"
	"maps"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
)

func TestTokensByModel(t *testing.T) {
	poll := astralis.Define("poll", func(ctx context.Context, models []string) ([]string, error) {
		return astralis.Fanout(ctx, "each", models, 2, func(ctx context.Context, model string, _ int) (string, error) {
			return astralis.Infer[string](ctx, "ask", astralis.Ask{Model: model, Prompt: "Ready?"})
		})
	})
	opts := astralistest.Options(t, astralistest.Script{"ask": {astralistest.Text("Yes.").WithUsage(10, 5)}})
	result, err := poll.Run(t.Context(), []string{"local/a", "local/b", "local/a"}, opts)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := TokensByModel(result.Journal); err != nil || !maps.Equal(got, map[string]int{"local/a": 30, "local/b": 15}) {
		t.Error(got, err)
	}
}
