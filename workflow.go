package astralis

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/journal"
)

// A Workflow is a named function whose steps are journaled.
type Workflow[In, Out any] struct{ definition }

// A definition is a workflow less its types.
type definition struct {
	name          string
	input, output *schema.Schema
	call          func(ctx context.Context, input json.RawMessage) (json.RawMessage, error)
	checkInput    func(json.RawMessage) error
}

// Define names a workflow. Its input and output are validated against schemas
// derived from their types, in which a field is required unless its json tag
// says omitempty, and a jsonschema tag adds constraints:
//
//	Stars int `json:"stars" jsonschema:"minimum=1,maximum=5"`
//
// Define panics if the name is empty or a type can't be a schema.
func Define[In, Out any](name string, fn func(context.Context, In) (Out, error)) *Workflow[In, Out] {
	input, inErr := schema.For[In]()
	output, outErr := schema.For[Out]()
	if err := errors.Join(inErr, outErr); err != nil {
		panic(fmt.Sprintf("astralis.Define(%q): %v", name, err))
	}
	if name == "" {
		panic("astralis.Define: the workflow needs a name")
	}
	call := func(ctx context.Context, text json.RawMessage) (json.RawMessage, error) {
		in, err := decode[In](theInput, text)
		if err != nil {
			return nil, err
		}
		out, err := fn(ctx, in)
		if err != nil {
			return nil, err
		}
		return encode("the output", out)
	}
	w := &Workflow[In, Out]{definition{name, input, output, call, checkInput[In]}}
	defined.add(&w.definition)
	return w
}

// Name returns the name that the workflow was defined with.
func (w *Workflow[In, Out]) Name() string { return w.name }

// A Result is how a run went. All but Output is set after a failure too.
type Result[Out any] struct {
	Output Out    `json:"output"`
	RunID  string `json:"runId"`
	// Journal is the path of the journal.
	Journal string `json:"journal"`
	// Spend covers the whole run, over all its resumes.
	Spend journal.Spend `json:"spend"`
	// FailedItems counts, in a run that succeeded, the failures that fan-outs have
	// gone on past. [Workflow.Resume] tries those items again.
	FailedItems int `json:"failedItems,omitempty"`
	// Waiting has the questions of a run that is parked. Wake is when to resume it if
	// nobody answers: the earliest end of a sleep or a question's deadline, or zero.
	Waiting []Question `json:"waiting,omitempty"`
	Wake    time.Time  `json:"wake,omitzero"`
}

// Run starts a run. If it stops short of an outcome, as when ctx is canceled,
// the error is an [*InterruptedError].
func (w *Workflow[In, Out]) Run(ctx context.Context, input In, opts Options) (Result[Out], error) {
	text, err := toJSON(theInput, input)
	if err != nil {
		return Result[Out]{}, err
	}
	return typed[Out](w.start(ctx, text, opts))
}

// Resume continues the run whose journal is at path, in that journal. What has
// finished is replayed and not done again, and the error that ended the run,
// if any, is tried again, as are the failed items of a run that has ended. If the
// code no longer does what a finished step recorded, it stops with the difference,
// and a run that was parked stays so.
func (w *Workflow[In, Out]) Resume(ctx context.Context, path string, opts Options) (Result[Out], error) {
	return typed[Out](w.resume(ctx, path, opts))
}

// Replay runs the workflow on the answers in the journal at path. It calls no
// model, tool, approver or body of a [Do], and writes nothing. It stops at the
// first step that differs from the record.
func (w *Workflow[In, Out]) Replay(ctx context.Context, path string) (Result[Out], error) {
	return typed[Out](w.replayFile(ctx, path))
}

// typed decodes the output of a run that succeeded.
func typed[Out any](raw Result[json.RawMessage], err error) (Result[Out], error) {
	result := Result[Out]{RunID: raw.RunID, Journal: raw.Journal, Spend: raw.Spend, FailedItems: raw.FailedItems, Waiting: raw.Waiting, Wake: raw.Wake}
	if err == nil && raw.Output != nil { // a run that was only queued has none
		err = jsonx.Unmarshal(raw.Output, &result.Output)
	}
	return result, err
}
