package astralis

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/astralis-go/astralis/internal/host/batch"
	"github.com/astralis-go/astralis/internal/pace"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// DefaultRunsDir is where journals go, under the working folder.
const DefaultRunsDir = ".astralis/runs"

// Options set up a run. Only a workflow that calls a model needs any: a Provider.
type Options struct {
	Provider model.Provider `json:"-"`
	// Model is for steps that name none. Empty means the provider's default.
	Model string `json:"model,omitempty"`
	// Budget caps the run. On a resume, a cap that is not given stays as it was.
	Budget Budget `json:"budget,omitzero"`
	// SharedBudget, if set, caps the run in place of Budget. [Result.Spend] is then that of all its runs.
	SharedBudget *SharedBudget `json:"-"`
	// Retries is how often a call is made again after a rate limit or an outage.
	Retries int `json:"retries,omitempty"`
	// Cache reuses the valid answers that earlier runs with Cache, and with the same
	// RunsDir, got to the same requests. They are kept in RunsDir/.cache.
	// A run that began with it keeps it when it is resumed.
	Cache bool `json:"cache,omitempty"`
	// KeepReplies lets a resumed run keep the replies that it has on record, although a prompt,
	// a tool's definition or a step's model has been edited since. The calls that are still to
	// be made use the new prompts. It keeps no answer of a person to another question.
	KeepReplies bool `json:"keepReplies,omitempty"`
	// StallTimeout ends a call that sends nothing for this long. The default is
	// five minutes, since a local model may be that slow to start.
	StallTimeout time.Duration `json:"stallTimeout,omitempty"`
	// MaxAgentDepth caps agents started by the tools of agents. The default is 5.
	MaxAgentDepth int `json:"maxAgentDepth,omitempty"`

	// Approver answers questions. With none, an [Await] parks the run, to be resumed
	// with [Choices.Answers], and any other question gets a no. With Park, those park
	// too, and so does a [Sleep].
	Approver Approver `json:"-"`
	Park     bool     `json:"park,omitempty"`

	Hooks []Hook `json:"-"`
	// OnEvent is given each event once it is written, one at a time and in order.
	// A panic in it, or in OnDelta, interrupts the run.
	OnEvent func(journal.Event) `json:"-"`
	// OnDelta is given replies and tool output as they arrive, which the journal
	// does not keep. Steps that run in parallel call it in parallel.
	OnDelta func(Delta) `json:"-"`

	// Secrets are kept out of the journal, as are those of the provider.
	Secrets []string `json:"secrets,omitempty"`

	// RunsDir holds a folder for each run. The default is [DefaultRunsDir].
	RunsDir string `json:"runsDir,omitempty"`
	// RunID defaults to [journal.NewID].
	RunID string `json:"runId,omitempty"`
	// Title, Source and Cwd are recorded in run_start. Cwd is the folder that the
	// run works on, if that is not the working folder.
	Title  string `json:"title,omitempty"`
	Cwd    string `json:"cwd,omitempty"`
	Source string `json:"source,omitempty"`
	// Journal, if set, is written in place of a file under RunsDir, and is left
	// open. Past is what it already holds, if anything: Run adds a turn after
	// it, as a chat does, and Resume continues its last turn. Add events of your own
	// with [Record]: one that is written straight to Journal keeps its secrets, and is
	// not given to OnEvent.
	Journal *journal.Writer `json:"-"`
	Past    *journal.Run    `json:"-"`

	// Choices decide what a resumed run stopped for.
	Choices Choices `json:"choices,omitzero"`

	cluster batch.Cluster[Options] // set if other machines take part
	code    string                 // which they all have
	keeper  pace.Keeper            // set if the parent process paces the calls
}

func (o *Options) check() error {
	b := o.Budget
	switch {
	case b.Tokens < 0 || b.ModelCalls < 0 || !(b.USD >= 0) || math.IsInf(b.USD, 0):
		return misconfigured("a budget must be a positive number, or zero for no cap")
	case o.Retries < 0 || o.StallTimeout < 0 || o.MaxAgentDepth < 0:
		return misconfigured("the retries, the stall timeout and the agent depth can't be negative")
	case o.Journal != nil && o.Journal.Len() > 0 && o.Past == nil:
		return misconfigured("Options.Journal already holds events: give them as Options.Past")
	}
	return nil
}

// Observe adds f to those that OnEvent gives each event to.
func (o *Options) Observe(f func(journal.Event)) {
	if first := o.OnEvent; first != nil {
		o.OnEvent = func(e journal.Event) { first(e); f(e) }
	} else {
		o.OnEvent = f
	}
}

// Choices are what only a person can decide about a run that stopped. They are
// keyed by step id.
type Choices struct {
	// Answers are for the questions that the run parked at. They imply [Options.Park].
	Answers map[string]Decision `json:"answers,omitempty"`
	// AskAgain is for a journal that can't speak for the user. No answer in it then
	// holds for what has not been done.
	AskAgain bool `json:"askAgain,omitempty"`
	// Redo runs steps afresh, whatever they did before. Later steps are reused
	// as long as they come out the same.
	Redo []string `json:"redo,omitempty"`
	// Supply gives steps their results, in place of running them.
	Supply map[string]json.RawMessage `json:"supply,omitempty"`
	// Keep lets the finished effects at or under these steps stand, although a
	// result before them has changed.
	Keep []string `json:"keep,omitempty"`
	// Input is needed if a secret was redacted from the recorded one.
	Input json.RawMessage `json:"input,omitempty"`
}

type (
	// A Budget caps tokens, dollars and model calls. Each is reserved before a call.
	Budget = journal.Budget
	// A Question is put to an [Approver].
	Question = journal.Question
	// A Decision is the answer of an [Approver].
	Decision = journal.Decision
	// JSON is the text of the value in a [Decision].
	JSON = journal.JSON
	// A Delta is a provisional part of a model's reply, or of a tool's output.
	Delta = model.Delta
	// A DeltaKind says what a [Delta] is part of.
	DeltaKind = model.DeltaKind
)

// An Approver puts a question to a person. One that has a schema is answered with
// a [Decision] that has a value, and is put again if that does not fit. Steps that run in parallel call it
// in parallel.
type Approver func(context.Context, Question) (Decision, error)

// The kinds of [Delta].
const (
	DeltaText      = model.DeltaText
	DeltaThinking  = model.DeltaThinking
	DeltaToolCall  = model.DeltaToolCall
	DeltaAnswer    = model.DeltaAnswer
	DeltaWithdrawn = model.DeltaWithdrawn
	DeltaStdout    = model.DeltaStdout
	DeltaStderr    = model.DeltaStderr
)
