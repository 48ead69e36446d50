package launcher

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// childOf returns the child's end of a pipe whose parent has these options.
func childOf(t *testing.T, opts astralis.Options) *pipe.Conn {
	fromChild, childOut := io.Pipe()
	childIn, toChild := io.Pipe()
	t.Cleanup(func() { _, _ = childOut.Close(), toChild.Close() })
	parent, child := pipe.New(fromChild, toChild), pipe.New(childIn, childOut)
	serve(parent, opts)
	for _, conn := range []*pipe.Conn{parent, child} {
		go func() { _ = conn.Serve(t.Context()) }() // a call fails if it ends early
	}
	return child
}

func TestTheParentShowsTheDeltasOfRepliesButNotOfSummaries(t *testing.T) {
	var shown []string
	child := childOf(t, astralis.Options{
		Provider: &astralistest.Model{Script: astralistest.Script{"*": {astralistest.Text("hi")}}},
		OnDelta:  func(d model.Delta) { shown = append(shown, d.StepID+" "+d.Text) },
	})
	for _, origin := range []model.Origin{{StepID: "1"}, {StepID: "1.1", Summary: true}} {
		if _, err := pipe.Call[pipe.FromProvider](t.Context(), child, pipe.OpGenerate, model.Request{Origin: origin}, nil); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(shown, []string{"1 hi"}) {
		t.Errorf("the deltas were %q", shown)
	}
}

// A child retries a call by the kind of its error, which it finds by the name of the type.
func TestAProvidersErrorCrossesThePipeAsAModelError(t *testing.T) {
	outage := &model.Error{Kind: model.Outage, Status: 503, Message: "busy"}
	failure := fmt.Errorf("calling: %w", outage)
	child := childOf(t, astralis.Options{Provider: &astralistest.Model{Script: astralistest.Script{"*": {astralistest.Fail(failure)}}}})
	_, err := pipe.Call[pipe.FromProvider](t.Context(), child, pipe.OpGenerate, model.Request{}, nil)
	if sent := journal.FailureOf(err); sent.Type != "model.Error" || sent.Message != failure.Error() {
		t.Errorf("the child was sent %+v", sent)
	}
	if got, ok := errors.AsType[*model.Error](err); !ok || *got != *outage {
		t.Errorf("the child found %+v", got)
	}
}
