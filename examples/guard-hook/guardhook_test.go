package guardhook

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/astralis-go/astralis"
)

func TestABlockedStepDoesNotRun(t *testing.T) {
	var ran []string
	release := astralis.Define("release", func(ctx context.Context, steps []string) (done bool, err error) {
		for _, name := range steps {
			if _, err := astralis.Do(ctx, name, func(context.Context) (bool, error) { ran = append(ran, name); return true, nil }); err != nil {
				return false, err
			}
		}
		return true, nil
	})
	opts := astralis.Options{RunsDir: t.TempDir()}
	opts.Hooks = []astralis.Hook{Block("publish", "send-email")}
	_, err := release.Run(t.Context(), []string{"build", "publish"}, opts)
	if !errors.Is(err, ErrBlocked) || !slices.Equal(ran, []string{"build"}) {
		t.Error(ran, err)
	}
}
