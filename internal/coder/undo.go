package coder

import (
	"context"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/changes"
	"github.com/astralis-go/astralis/internal/runs"
	"github.com/astralis-go/astralis/journal"
)

type undoInput struct {
	RunID string `json:"runId"`
}

// Undo puts back what a task, a chat or another undo changed in the shelf's
// folder. It is a run itself, so it can be undone. If that run changed nothing,
// there is no run, and the result is the zero one.
func Undo(ctx context.Context, shelf runs.Shelf, run *journal.Run) (none astralis.Result[changes.Outcome], _ error) {
	records, err := recordsIn(ownSteps(run)...)
	if err != nil || !slices.ContainsFunc(records, mayHaveChanged(records)) {
		return none, err
	}
	runsDir, err := shelf.Tasks()
	if err != nil {
		return none, err
	}
	undo := astralis.Define(UndoWorkflow, func(ctx context.Context, _ undoInput) (changes.Outcome, error) {
		return restore(ctx, shelf.Dir, runsDir, records)
	})
	return undo.Run(ctx, undoInput{run.ID}, astralis.Options{RunsDir: runsDir, RunID: runs.NewOwn(runsDir, ""), Title: run.ID, Cwd: shelf.Dir})
}

// ownSteps leaves out the steps that a fork copied, whose changes are another run's.
func ownSteps(run *journal.Run) []*journal.Step {
	fork := run.Start.Fork
	return slices.DeleteFunc(slices.Clone(run.Root.Children), func(step *journal.Step) bool {
		return fork != nil && journal.CompareIDs(step.ID, fork.Before) < 0
	})
}

// mayHaveChanged picks the records that hold a change, or whose call never ended.
func mayHaveChanged(records []changes.Record) func(changes.Record) bool {
	ended := map[string]bool{}
	for _, r := range records {
		ended[r.Call] = !r.Open
	}
	return func(r changes.Record) bool { return len(r.Changes) > 0 || r.Problem != "" || !ended[r.Call] }
}

func restore(ctx context.Context, workspace, runsDir string, records []changes.Record) (changes.Outcome, error) {
	return astralis.Do(ctx, "undo", func(ctx context.Context) (changes.Outcome, error) {
		opts, err := trackOptions(workspace, runsDir)
		if err != nil {
			return changes.Outcome{}, err
		}
		return changes.Undo(ctx, opts, records, func(r changes.Record) error { return astralis.Record(ctx, FileChanges{r}) })
	})
}

// Changes returns the net effect of the given steps of a run in this workspace.
func (c *Coder) Changes(ctx context.Context, steps ...*journal.Step) (changes.Summary, error) {
	records, err := recordsIn(steps...)
	if err != nil {
		return changes.Summary{}, err
	}
	opts, err := trackOptions(c.workspace, c.runsDir)
	if err != nil {
		return changes.Summary{}, err
	}
	summary := changes.Summarize(ctx, opts, records)
	for i, file := range summary.Files {
		summary.Files[i].Diff = c.secrets.Set().Text(file.Diff)
	}
	return summary, nil
}
