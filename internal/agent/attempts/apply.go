package attempts

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/journal"
)

// A landing is the result of the step that applies an attempt.
type landing struct {
	RunID string          `json:"runId"`
	Reply json.RawMessage `json:"reply,omitempty"`
	changes.Applied
}

// A ConflictError says that an attempt was not applied, since the workspace has changed under it.
type ConflictError struct {
	RunID string `json:"runId"`
	Paths string `json:"paths"`
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("nothing was applied, since attempt %s changes what has changed here meanwhile: %s", e.RunID, e.Paths)
}

// land applies an attempt, and runs the check on the workspace as that leaves it. Path
// gives the attempt's journal, and is not called in a replay.
func (r *Runner) land(ctx context.Context, path func() string) (Outcome, error) {
	landed, err := astralis.DoIdempotent(ctx, ApplyStep, func(ctx context.Context) (landing, error) { return r.apply(ctx, path()) })
	if err != nil {
		return Outcome{}, err
	}
	_, err = astralis.DoIdempotent(ctx, check.StepName, func(ctx context.Context) (check.Outcome, error) {
		outcome, err := r.home.RunCheck(ctx)
		if err == nil && outcome.Failure != "" { // as an error, a resume runs it again
			err = &FailsHereError{RunID: landed.RunID, Failure: outcome.Failure}
		}
		return outcome, err
	})
	return Outcome{Applied: landed.RunID, Reply: landed.Reply}, err
}

// apply makes an attempt's changes in the workspace, and journals them as one record.
func (r *Runner) apply(ctx context.Context, path string) (landing, error) {
	task, err := journal.Load(path)
	if err != nil {
		return landing{}, err
	}
	records, err := coder.RecordsIn(task.Root.Children...)
	if err != nil {
		return landing{}, err
	}
	path, _ = filepath.Abs(path) // it has just been read
	announce := sync.OnceValue(func() error { return astralis.Record(ctx, coder.AttemptApplied{RunID: task.ID, Journal: path}) })
	var made []changes.Record
	landed := landing{RunID: task.ID}
	landed.Applied, err = changes.Apply(ctx, r.track, changes.Patch{Records: records}, func(record changes.Record) error {
		made = append(made, record)
		if err := announce(); err != nil {
			return err
		}
		return astralis.Record(ctx, record)
	})
	if err != nil {
		return landed, err
	}
	if landed.Conflicts != nil {
		return landed, &ConflictError{RunID: task.ID, Paths: changes.Some(landed.Conflicts, 10)}
	}
	if err := announce(); err != nil {
		return landed, err
	}
	if end, err := journal.Decode[journal.RunEnd](task.Last()); err == nil {
		landed.Reply = end.Output
	}
	summary := changes.Summarize(ctx, r.track, made)
	for _, left := range landed.Missing {
		summary.Problems = append(summary.Problems, fmt.Sprintf("%v was not applied: %s", left.Path, left.Reason))
	}
	return landed, astralis.Record(ctx, summary)
}

// A FailsHereError says that an attempt was applied, and that the check then failed.
type FailsHereError struct {
	RunID   string `json:"runId"`
	Failure string `json:"failure"`
}

func (e *FailsHereError) Error() string {
	return fmt.Sprintf("attempt %s was applied, but on the files as they now are the check %s", e.RunID, e.Failure)
}
