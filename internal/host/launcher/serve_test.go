package launcher

import (
	"io"
	"slices"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/model"
)

func TestTheParentShowsTheDeltasOfRepliesButNotOfSummaries(t *testing.T) {
	fromChild, childOut := io.Pipe()
	childIn, toChild := io.Pipe()
	defer childOut.Close()
	defer toChild.Close()
	parent, child := pipe.New(fromChild, toChild), pipe.New(childIn, childOut)
	var shown []string
	serve(parent, astralis.Options{
		Provider: &astralistest.Model{Script: astralistest.Script{"*": {astralistest.Text("hi")}}},
		OnDelta:  func(d model.Delta) { shown = append(shown, d.StepID+" "+d.Text) },
	})
	for _, conn := range []*pipe.Conn{parent, child} {
		go func() { _ = conn.Serve(t.Context()) }() // a call fails if it ends early
	}
	for _, origin := range []model.Origin{{StepID: "1"}, {StepID: "1.1", Summary: true}} {
		if _, err := pipe.Call[pipe.FromProvider](t.Context(), child, pipe.OpGenerate, model.Request{Origin: origin}, nil); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(shown, []string{"1 hi"}) {
		t.Errorf("the deltas were %q", shown)
	}
}
