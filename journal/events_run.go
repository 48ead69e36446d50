package journal

import (
	"encoding/json"
	"time"

	"github.com/astralis-go/astralis/model"
)

// RunStart opens every journal.
type RunStart struct {
	Workflow      string `json:"workflow"`
	FormatVersion int    `json:"formatVersion"`
	// Title is a few words for lists of runs, such as the start of a task.
	Title string `json:"title,omitempty"`
	// Source is the file or folder of a workflow that the astralis command built.
	Source string `json:"source,omitempty"`
	Cwd    string `json:"cwd"`
	Fork   *Fork  `json:"fork,omitempty"`
	Launch
	// Input is as it was given. It comes last, so that a list of runs need not read it.
	Input json.RawMessage `json:"input"`
}

// A Launch describes a process that takes up a run.
type Launch struct {
	PID int `json:"pid,omitempty"`
	// Model is the default model, as it was named.
	Model  string `json:"model,omitempty"`
	Budget Budget `json:"budget,omitzero"`
	// Cache is true if it reuses the replies of earlier runs.
	Cache bool `json:"cache,omitempty"`
	// Code identifies the workflow's source, in a run on workers.
	Code string `json:"code,omitempty"`
}

// A Budget caps what a run spends, over all its resumes.
type Budget = model.Budget

// A Fork says that a journal begins with a copy of part of another.
type Fork struct {
	RunID string `json:"runId"`
	// Before is the first step that was left out.
	Before string `json:"before"`
	// Events is the seq of the last copied event. The other run paid for those.
	Events int `json:"events"`
}

// RunEnd is the outcome of a workflow that returned a valid output.
type RunEnd struct {
	Workflow string `json:"workflow"`
	// FailedItems counts the run's [Run.FailedItems]. It comes before the output, where [Peek] stops reading.
	FailedItems int             `json:"failedItems,omitempty"`
	Output      json.RawMessage `json:"output"`
}

// RunError is the outcome of a workflow that failed.
type RunError struct {
	Workflow string `json:"workflow"`
	Failed
}

// RunInterrupted marks a run that stopped with no outcome, and can be resumed.
type RunInterrupted struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	// Step is where it happened, if in one step.
	Step string `json:"step,omitempty"`
	// Limit is the one that was reached, if that is the reason.
	Limit Limit `json:"limit,omitempty"`
	// Tried has each [Launch.Code] from which the run has diverged since it last got further.
	Tried []string `json:"tried,omitempty"`
}

// A Limit is one of the caps on a run.
type Limit string

// The caps, by the names of their flags.
const (
	LimitModelCalls Limit = "max-model-calls"
	LimitTokens     Limit = "budget-tokens"
	LimitUSD        Limit = "budget-usd"
	LimitAgentDepth Limit = "max-agent-depth"
)

// A Reason says why a run stopped short of an outcome.
type Reason string

// The reasons to stop short.
const (
	// Canceled is a signal, a lost parent process or a canceled context.
	Canceled Reason = "canceled"
	// Crashed is a process that died, a step whose goroutine exited, or an observer that panicked.
	Crashed Reason = "crashed"
	// OverBudget is a call that the budget has no room for, or steps nested too deep.
	OverBudget Reason = "budget"
	// Waiting is a question that nobody is there to answer, or a sleep.
	Waiting Reason = "parked"
	// UnknownOutcome is an effect that began and has no usable result on record.
	UnknownOutcome Reason = "unknown_outcome"
	// Outdated is a finished effect that may have acted on a result that has since changed.
	Outdated Reason = "outdated"
	// Diverged is code that does not do what the journal says that it did.
	Diverged Reason = "diverged"
	// Queued is a run that waits for a worker, as when its own has shut down.
	Queued Reason = "queued"
	// Refused is a run that a worker could not resume with the options or choices that it had.
	Refused Reason = "refused"
	// Unwritable is a journal that can't be written, as on a full disk.
	Unwritable Reason = "unwritable"
)

// RunParked marks a run that can go no further until someone answers, or a time comes.
type RunParked struct {
	// Wake is when the run must be resumed if nobody answers: the earliest of its deadlines.
	Wake time.Time `json:"wake,omitzero"`
	// Mail counts the messages of the run's mailbox that no resume could make more of.
	Mail     int        `json:"mail,omitempty"`
	Waiting  []Question `json:"waiting"`
	Sleeping []Sleeper  `json:"sleeping,omitempty"`
	// Stopped says why a resume could not go on, if that left the run parked.
	Stopped *RunInterrupted `json:"stopped,omitempty"`
}

// RunQueued marks a run that is left for a worker: a new one, one that a worker gave up
// as it shut down, or one that was asked to resume.
type RunQueued struct {
	// Waiting has the questions that the run was parked at, and has not come back to.
	Waiting []Question `json:"waiting,omitempty"`
	// Choices are the astralis.Choices to resume with. They hold while this is the last event.
	Choices json.RawMessage `json:"choices,omitempty"`
}

// RunResumed marks a run that was taken up again.
type RunResumed struct {
	Launch
	// Redo lists steps that the user chose to run afresh.
	Redo []string `json:"redo,omitempty"`
	// Retry lists the [Run.FailedItems] that are tried again.
	Retry []string `json:"retry,omitempty"`
	// Supplied lists steps whose results the user gives.
	Supplied []string `json:"supplied,omitempty"`
	// Answers are those that the user gives, less any that came too late.
	Answers []Approval `json:"answers,omitempty"`
	// AskAgain is true if no earlier answer holds for what has not been done.
	AskAgain bool `json:"askAgain,omitempty"`
	// SetAside has the ids of the answers in the run's mailbox that do not hold for that reason.
	SetAside []string `json:"setAside,omitempty"`
	// Stale lists the steps that a fork copied as [Step.Stale].
	Stale []string `json:"stale,omitempty"`
	// Forked is true when all that comes before is a copy, which no process of this run wrote.
	Forked bool `json:"forked,omitempty"`
	// Extend is true when steps are added, as in a chat, and none runs again.
	Extend bool `json:"extend,omitempty"`
	// Workflow and Input are those of the [Turn] that Extend begins.
	Workflow string          `json:"workflow,omitempty"`
	Input    json.RawMessage `json:"input,omitzero"`
	// TornError is the error that ended the run, if its run_error was a torn line.
	TornError *Failed `json:"tornError,omitempty"`
	// Rules, numbered as in [StepStart], are those by which the error that ended the run is taken back.
	Rules int `json:"rules,omitempty"`
}

// EventType implements [Payload].
func (RunStart) EventType() Type { return TypeRunStart }

// EventType implements [Payload].
func (RunEnd) EventType() Type { return TypeRunEnd }

// EventType implements [Payload].
func (RunError) EventType() Type { return TypeRunError }

// EventType implements [Payload].
func (RunInterrupted) EventType() Type { return TypeRunInterrupted }

// EventType implements [Payload].
func (RunParked) EventType() Type { return TypeRunParked }

// EventType implements [Payload].
func (RunQueued) EventType() Type { return TypeRunQueued }

// EventType implements [Payload].
func (RunResumed) EventType() Type { return TypeRunResumed }
