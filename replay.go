package astralis

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/astralis-go/astralis/journal"
)

// This file replays a run: it runs the workflow on its record, with nothing allowed to go live.

// replayFile replays each turn of a run, and returns the result of the last.
func (d *definition) replayFile(ctx context.Context, path string) (result rawResult, _ error) {
	past, err := journal.Load(path)
	if err != nil {
		return result, err
	}
	for i, turn := range past.Turns {
		result, err = d.replayTurn(ctx, path, past, i, nil)
		if err != nil && !stopsAsRecorded(turn.Outcome, err) {
			break
		}
	}
	return result, err
}

// stopsAsRecorded reports whether the error of a replay says only what the record does:
// that a turn or a step with this outcome, which may be nil, failed or was cut short.
func stopsAsRecorded(outcome *journal.Event, err error) bool {
	if stop, ok := errors.AsType[*InterruptedError](err); ok {
		return outcome == nil && stop.Reason == journal.UnknownOutcome
	}
	return outcome == nil || outcome.Type == journal.TypeRunError || outcome.Type == journal.TypeStepError
}

// replayTurn replays past.Turns[i], with its recorded input unless another is given.
func (d *definition) replayTurn(ctx context.Context, path string, past *journal.Run, i int, input json.RawMessage) (rawResult, error) {
	turn := &past.Turns[i]
	input, err := d.inputOf(past, turn, input)
	if err != nil {
		return rawResult{RunID: past.ID, Journal: path}, err
	}
	steps := past.Root.Children
	if i+1 < len(past.Turns) {
		next := ordinal(past.Turns[i+1].After) + 1
		end, _ := slices.BinarySearchFunc(steps, next, func(s *journal.Step, n int) int { return ordinal(s.ID) - n })
		steps = steps[:end]
	}
	result, err := d.replay(ctx, past, input, ordinal(turn.After), &journal.Step{Children: steps, Outcome: turn.Outcome})
	result.Journal = path
	if i == len(past.Turns)-1 {
		result.Spend = past.Spend()
	}
	return result, err
}

// ReplayStep is [Workflow.Replay] for one top-level step of a journal that several
// calls of Run have added to, as a chat's is (see [Options.Past]). The workflow's first
// step is checked against that one, and it need not go on to the later ones. If the step
// fails or is cut short just as it was, the output is zero and there is no error.
func (w *Workflow[In, Out]) ReplayStep(ctx context.Context, past *journal.Run, stepID string) (Result[Out], error) {
	empty := Result[Out]{RunID: past.ID}
	step := past.Step(stepID)
	if step == nil || step.Parent != &past.Root {
		return empty, misconfigured("run %s has no top-level step %q", past.ID, stepID)
	}
	input, err := w.inputOf(past, &past.Turns[0], nil)
	if err != nil {
		return empty, err
	}
	result, err := w.replay(ctx, past, input, ordinal(stepID)-1, new(journal.Step))
	if err != nil && stopsAsRecorded(step.Outcome, err) {
		return empty, nil
	}
	return typed[Out](result, err)
}

// replay calls the workflow on the record of the top-level steps that follow the first
// few. Root holds those that it must come to, and the outcome of their turn.
func (d *definition) replay(ctx context.Context, past *journal.Run, input json.RawMessage, earlierSteps int, root *journal.Step) (rawResult, error) {
	r := newRun(ctx, d, Options{}, past)
	r.root.past = root
	r.root.children = earlierSteps
	return r.execute(input, nil)
}

// inputOf returns the input of a turn, unless another is given.
func (d *definition) inputOf(past *journal.Run, turn *journal.Turn, given json.RawMessage) (json.RawMessage, error) {
	switch {
	case turn.Workflow != d.name:
		return nil, misconfigured("run %s is of the workflow %q, and this is %q", past.ID, turn.Workflow, d.name)
	case given != nil:
		return given, nil
	case turn.Start.Redacted:
		return nil, misconfigured("a secret was redacted from the input of run %s, so it can be resumed only if the input is given again", past.ID)
	}
	return past.WithFiles(turn.Input)
}
