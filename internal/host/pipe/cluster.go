package pipe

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

// A Part is what came of a batch.
type Part struct {
	// Journal is the whole of the batch's, and is empty if it never began.
	Journal string `json:"journal"`
	// Failure says why no machine could finish it, if so.
	Failure string `json:"failure,omitempty"`
}
