package main

import (
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
)

func TestTheSecondRunSeesTheFirstRunsNote(t *testing.T) {
	memory.Dir = t.TempDir()
	const note = "A journal has one event on each line."
	script := astralistest.Script{"answer": {astralistest.Answer(Answer{Answer: "Events.", NewNote: note})}}
	if first := astralistest.Run(t, workflow, Input{"What is in a journal?"}, script); first != (Output{"Events.", 1}) {
		t.Errorf("the first output is %+v", first)
	}

	model := &astralistest.Model{Script: script}
	second, err := workflow.Run(t.Context(), Input{"How do I count them?"}, astralis.Options{Provider: model, RunsDir: t.TempDir()})
	if err != nil || second.Output.NotesKept != 2 {
		t.Fatalf("the second run gave %+v, %v", second.Output, err)
	}
	if prompt := model.Requests()[0].Messages[0].Content.Text(); !strings.Contains(prompt, note) {
		t.Errorf("the prompt is %q", prompt)
	}
}
