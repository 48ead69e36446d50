package pipe

import (
	"encoding/json"
	"time"

	"github.com/astralis-go/astralis/journal"
)

// When a run is shared between machines, the parent keeps the child's journal.
// The job's Journal is then a file with what that holds so far, perhaps nothing.
const (
	// OpLead has the child start or resume the run, and OpBatch work on a part of
	// one. Each takes a [Job].
	OpLead  = "lead"
	OpBatch = "batch"
	// OpAppend is a note with lines for the journal. OpSync returns when they are stored.
	OpAppend = "append"
	OpSync   = "sync"
	// OpSpread has some machine do a [Job] with a batch, and gives a [Part].
	OpSpread = "spread"
)

// A Batch is some items of a fan-out, for any machine to work on.
type Batch struct {
	// Key names it within its run.
	Key      string `json:"key"`
	Workflow string `json:"workflow"`
	// Path leads from the root to the fan-out.
	Path []Ancestor `json:"path"`
	// Items are keyed by their index in the fan-out.
	Items       map[int]json.RawMessage `json:"items"`
	Concurrency int                     `json:"concurrency"`
	Deadline    time.Time               `json:"deadline,omitzero"`
	Grant       Grant                   `json:"grant"`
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

// A Part is what came of a batch.
type Part struct {
	// Journal is the whole of the batch's, and is empty if it never began.
	Journal string `json:"journal"`
	// Failure says why no machine could finish it, if so.
	Failure string `json:"failure,omitempty"`
}
