package activity_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/view/activity"
)

func TestASleepThatIsCalledOffIsNoFailure(t *testing.T) {
	w := astralis.Define("nap", func(ctx context.Context, _ struct{}) (bool, error) {
		ctx, callOff := context.WithCancel(ctx)
		callOff()
		return astralis.Sleep(ctx, "long", time.Hour) == nil, nil
	})
	var shown strings.Builder
	log := &activity.Log{Out: &shown, Steps: true}
	if _, err := w.Run(t.Context(), struct{}{}, astralis.Options{RunsDir: t.TempDir(), OnEvent: log.Event}); err != nil {
		t.Fatal(err)
	}
	if text := shown.String(); !strings.Contains(text, "step 1 sleeps until") || !strings.Contains(text, "- 1 sleep long, called off") {
		t.Error(text)
	}
}
