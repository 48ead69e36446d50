package main

import (
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
)

func TestEachStepGoesToItsModel(t *testing.T) {
	scripted := &astralistest.Model{Script: astralistest.Script{
		"route":  {astralistest.Answer(Route{"billing"})},
		"answer": {astralistest.Text("We have refunded it.")},
	}}
	result, err := workflow.Run(t.Context(), Input{"I paid twice."}, astralis.Options{Provider: scripted, RunsDir: t.TempDir()})
	if err != nil || result.Output != (Output{"billing", "We have refunded it."}) {
		t.Fatal(result.Output, err)
	}
	if requests := scripted.Requests(); requests[0].Model != small || requests[1].Model != large {
		t.Errorf("the requests went to %s and %s", requests[0].Model, requests[1].Model)
	}
}
