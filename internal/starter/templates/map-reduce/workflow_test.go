package main

import (
	"regexp"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
)

func TestDigestsAreMergedInOrder(t *testing.T) {
	// Replies are keyed by step, so it does not matter which worker asks first.
	model := &astralistest.Model{Script: astralistest.Script{
		"digest-0": {astralistest.Answer(Digest{"Tides", []string{"The moon pulls."}})},
		"digest-1": {astralistest.Answer(Digest{"Winds", []string{"Warm air rises."}})},
		"digest-2": {astralistest.Answer(Digest{"Rain", []string{"Vapour cools."}})},
		"merge":    {astralistest.Answer(Merged{"How the coast gets its weather."})},
	}}
	input := Input{Documents: []string{"On tides.", "On winds.", "On rain."}}
	result, err := workflow.Run(t.Context(), input, astralis.Options{Provider: model, RunsDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	if result.Output != (Output{3, "How the coast gets its weather."}) {
		t.Errorf("the output is %+v", result.Output)
	}
	if prompt := model.Requests()[3].Messages[0].Content.Text(); !regexp.MustCompile(`(?s)Tides.*Winds.*Rain`).MatchString(prompt) {
		t.Errorf("the last prompt is %q", prompt)
	}
}
