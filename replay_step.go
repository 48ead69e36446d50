package astralis

import (
	"context"

	"github.com/astralis-go/astralis/journal"
)

// ReplayStep is [Workflow.Replay] for a journal that several calls of Run have
// added to, as a chat's is (see [Options.Past]). The workflow's first step is held
// to the top-level step with the given id, and it need not go on to the later ones.
func (w *Workflow[In, Out]) ReplayStep(ctx context.Context, past *journal.Run, stepID string) (Result[Out], error) {
	input, err := w.recordedInput(past, nil)
	if step := past.Step(stepID); step == nil || step.Parent != &past.Root {
		err = misconfigured("run %s has no top-level step %q", past.ID, stepID)
	}
	if err != nil {
		return Result[Out]{RunID: past.ID}, err
	}
	r := newRun(ctx, &w.definition, Options{}, nil)
	r.id, r.past, r.root.past, r.root.children = past.ID, past, new(journal.Step), ordinal(stepID)-1
	return typed[Out](r.execute(input, nil))
}
