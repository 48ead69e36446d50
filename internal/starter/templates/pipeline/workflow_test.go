package main

import (
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
)

func TestTheCategoryPicksTheSecondPrompt(t *testing.T) {
	for category, want := range map[string]string{"bug": "what goes wrong", "feature": "wants and why", "question": "is asking"} {
		model := &astralistest.Model{Script: astralistest.Script{
			"classify":  {astralistest.Answer(Classification{Category: category, Reason: "It says so."})},
			"summarise": {astralistest.Answer(Summary{"In short."})},
		}}
		result, err := workflow.Run(t.Context(), Input{"A message."}, astralis.Options{Provider: model, RunsDir: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		if result.Output != (Output{category, "In short."}) {
			t.Errorf("%s: the output is %+v", category, result.Output)
		}
		if prompt := model.Requests()[1].Messages[0].Content.Text(); !strings.Contains(prompt, want) {
			t.Errorf("%s: the prompt is %q", category, prompt)
		}
	}
}
