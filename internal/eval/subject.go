package eval

import (
	"context"
	"encoding/json"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// A Subject is what is evaluated: a workflow, or the coding agent.
type Subject struct {
	// Source and Version identify its code. A run is reused only by the same code.
	Source, Version string
	// Input and Output are JSON Schemas.
	Input, Output json.RawMessage
	// NeedsFolder refuses a case that has none.
	NeedsFolder bool
	// MaxModelCalls, unless it is zero, fails a run that needs more.
	MaxModelCalls int
	// Run starts or resumes one run. How that went is read from its journal afterwards.
	Run func(context.Context, Attempt) error
}

// An Attempt is one run for a [Subject] to start or resume.
type Attempt struct {
	Input json.RawMessage
	// Workspace is the run's copy of its case's folder, if there is one.
	Workspace string
	// Resume is the journal of a run that has begun, and otherwise empty.
	Resume string
	// Options name the model, and the folder and the id of the run.
	Options astralis.Options
}

// InProcess returns the Run of a subject that is a workflow of this program.
func InProcess[In, Out any](w *astralis.Workflow[In, Out]) func(context.Context, Attempt) error {
	return func(ctx context.Context, a Attempt) error {
		if a.Resume != "" {
			_, err := w.Resume(ctx, a.Resume, a.Options)
			return err
		}
		var input In
		if err := jsonx.Unmarshal(a.Input, &input); err != nil {
			return err
		}
		_, err := w.Run(ctx, input, a.Options)
		return err
	}
}
