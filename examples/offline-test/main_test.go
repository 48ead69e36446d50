package main

import (
	"testing"

	"github.com/astralis-go/astralis/astralistest"
)

func TestABugGoesToEngineering(t *testing.T) {
	script := astralistest.Script{"label": {astralistest.Answer(Label{Kind: "bug"})}}
	if team := astralistest.Run(t, workflow, Input{Text: "It will not start."}, script); team != "engineering" {
		t.Errorf("it went to %s", team)
	}
}

// Any run's journal will do, such as one from a real model that is kept in testdata.
func TestARecordedRunStillHolds(t *testing.T) {
	script := astralistest.Script{"label": {astralistest.Answer(Label{Kind: "question"})}}
	recorded, err := workflow.Run(t.Context(), Input{Text: "Where is the manual?"}, astralistest.Options(t, script))
	if err != nil {
		t.Fatal(err)
	}
	if team := astralistest.Replay(t, workflow, recorded.Journal); team != "support" {
		t.Errorf("it went to %s", team)
	}
}
