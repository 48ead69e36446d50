// Package batch is all that the engine knows of a run that several machines share:
// a fan-out cuts its items into batches, and a [Cluster] has each one done.
package batch

import (
	"context"
	"encoding/json"
	"time"

	"github.com/astralis-go/astralis/journal"
)

// A Cluster has some machine start or resume a batch, and waits until it stops.
// After an error, the batch may still be going. O is the engine's options.
type Cluster[O any] func(ctx context.Context, b *Batch, opts O) (Result, error)

// A Batch is some items of a fan-out, for any machine to work on.
type Batch struct {
	// Key names it within its run.
	Key string `json:"key"`
	// Workflow is the name of the one to call with each item.
	Workflow string `json:"workflow"`
	// Path leads from the root to the fan-out.
	Path []Ancestor `json:"path"`
	// Items are keyed by their index in the fan-out.
	Items       map[int]json.RawMessage `json:"items"`
	Concurrency int                     `json:"concurrency"`
	Deadline    time.Time               `json:"deadline,omitzero"`
	Grant       Grant                   `json:"grant"`
	// KeepGoing is true if an item's failure stops no other.
	KeepGoing bool `json:"keepGoing,omitempty"`
}

// An Ancestor is a step that a batch lies under.
type Ancestor struct {
	Ordinal int          `json:"ordinal"`
	Kind    journal.Kind `json:"kind"`
	Name    string       `json:"name"`
}

// A Grant is what a batch may spend.
type Grant struct {
	Caps journal.Budget `json:"caps"`
	// Spent counts against the caps. It covers the first Counted events of the batch's journal.
	Spent   journal.Spend `json:"spent"`
	Counted int           `json:"counted,omitempty"`
	// Partial is true if the run has more to give.
	Partial bool `json:"partial,omitempty"`
}

// A Result is what came of a batch.
type Result struct {
	// Journal is the whole of the batch's, and is empty if it never began.
	Journal string `json:"journal"`
	// Failure says why no machine could finish the batch, if so.
	Failure string `json:"failure,omitempty"`
}
