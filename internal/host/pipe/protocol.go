package pipe

import (
	"encoding/json"
	"os"

	"github.com/astralis-go/astralis/internal/host/batch"
	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/model"
)

// Version changes whenever the two sides of an older pair would misunderstand each other.
const Version = 1

// StatusInterrupted is the exit status of a child that a signal ended before it could say so.
const StatusInterrupted = 130

// Env is set for a child, which then reads descriptor 3 and writes descriptor 4.
const Env = "ASTRALIS_PIPE"

// Parent returns a child's end of the pipe, or nil if astralis did not start
// this process. Its own children inherit none of it.
func Parent() *Conn {
	if os.Getenv(Env) == "" {
		return nil
	}
	_ = os.Unsetenv(Env) // it is set
	return New(posix.Inherited(3, "astralis pipe"), posix.Inherited(4, "astralis pipe"))
}

// What a child sends.
const (
	// OpHello is the first note, a [Hello].
	OpHello = "hello"
	// OpDescribe takes a model's name, and OpGenerate a request. Both give a [FromProvider].
	OpDescribe = "describe"
	OpGenerate = "generate"
	// OpApprove takes a question and gives a decision.
	OpApprove = "approve"
	// OpEvent and OpDelta are notes.
	OpEvent = "event"
	OpDelta = "delta"
)

// What a parent sends. Each takes a [Job] and gives a result.
const (
	OpRun    = "run"
	OpResume = "resume"
	OpReplay = "replay"
)

// Hello introduces a child.
type Hello struct {
	Version int `json:"version"`
	// Workflow is the name of the one that the child runs, if it runs one.
	Workflow string          `json:"workflow,omitempty"`
	Input    json.RawMessage `json:"input,omitempty"`
	Output   json.RawMessage `json:"output,omitempty"`
	// Serves is true if the child knows [Job.Served].
	Serves bool `json:"serves,omitempty"`
}

// A Job is a run for a child to own. O is the engine's options.
type Job[O any] struct {
	// Input is text, since the child is the one to find that it is not JSON.
	Input   string `json:"input,omitempty"`
	Journal string `json:"journal,omitempty"`
	Options O      `json:"options"`
	// These say what the parent listens to, and whether it has someone to ask.
	Events   bool `json:"events,omitempty"`
	Deltas   bool `json:"deltas,omitempty"`
	Approver bool `json:"approver,omitempty"`
	// Code identifies the child's source, for [OpLead] and [OpBatch].
	Code string `json:"code,omitempty"`
	// Served is the run's id, in an [OpLead] on a folder or a database. The child then spreads
	// no fan-out, and heeds [OpDrain]. With Queue, it only checks and records a new run.
	Served string `json:"served,omitempty"`
	Queue  bool   `json:"queue,omitempty"`
	// Batch is set for [OpBatch] and [OpSpread].
	Batch *batch.Batch `json:"batch,omitempty"`
}

// FromProvider is the answer of the parent's provider.
type FromProvider struct {
	Info  model.Info   `json:"info,omitzero"`
	Reply *model.Reply `json:"reply,omitempty"`
	// Secrets are all that it has by now.
	Secrets []string `json:"secrets,omitempty"`
	// Slowing is true if the parent is slowing down calls after a rate limit, which another child may have met.
	Slowing bool `json:"slowing,omitempty"`
}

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
	// OpDrain is a note from the parent, which wants a served run back.
	OpDrain = "drain"
	// OpSpread has some machine do a [Job] with a batch, and gives a [batch.Result].
	OpSpread = "spread"
)
