package astralis

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A StepError is the failure of a step. It wraps the cause, which for a step
// with children may be the StepError of one of them. The cause is as
// [journal.Failure.Err] gives it back, so that it is the same live and on resume.
type StepError struct {
	StepID string       `json:"stepId"`
	Kind   journal.Kind `json:"stepKind"`
	Name   string       `json:"stepName"`
	Err    error
}

func (e *StepError) Error() string {
	return fmt.Sprintf("%s failed: %v", label(e.StepID, e.Kind, e.Name), e.Err)
}

func (e *StepError) Unwrap() error { return e.Err }

// Deepest returns the error of the step at which the failure began: e, or one that it wraps.
func (e *StepError) Deepest() *StepError {
	if inner, ok := errors.AsType[*StepError](e.Err); ok {
		return inner.Deepest()
	}
	return e
}

// label names a step in a message.
func label(id string, kind journal.Kind, name string) string {
	if id == "" {
		return "the workflow"
	}
	return fmt.Sprintf("step %s (%s %q)", id, kind, name)
}

// An InterruptedError stops a run short of an outcome, so that it can be
// resumed. Return it as you would any error: catching it changes nothing, since
// no further step starts and no later result is recorded.
type InterruptedError struct {
	Reason  journal.Reason `json:"reason"`
	Message string         `json:"message"`
	// StepID is where it happened, if in one step.
	StepID string `json:"stepId"`
	// Limit is the one that was reached, if that is the reason.
	Limit journal.Limit `json:"limit"`
	// Err is the context's error, or the journal's, if that was the reason.
	Err error
}

func (e *InterruptedError) Error() string { return e.Message }

func (e *InterruptedError) Unwrap() error { return e.Err }

// A GatewayError is a model call that failed, or could not be made.
type GatewayError = model.Error

// A SchemaValidationError is a value that does not fit its type.
type SchemaValidationError struct {
	// What names the value, such as "the input".
	What string `json:"what"`
	// Violations lists each mismatch once, with its path.
	Violations []string `json:"violations"`
	// Raw is the value. Text that is not JSON is given as a JSON string.
	Raw json.RawMessage `json:"raw"`
}

func (e *SchemaValidationError) Error() string {
	return fmt.Sprintf("%s does not fit its schema: %s", e.What, strings.Join(e.Violations, "; "))
}

// OfInput reports whether the value is the input of a workflow.
func (e *SchemaValidationError) OfInput() bool { return e.What == theInput }

const theInput = "the input"

// A ConfigError is a mistake in how a workflow or its run is set up. It is never
// the fault of a model or the network.
type ConfigError struct {
	Message string `json:"message"`
}

func (e *ConfigError) Error() string { return e.Message }

func misconfigured(format string, args ...any) error {
	return &ConfigError{Message: fmt.Sprintf(format, args...)}
}

// A FanoutError lists the workers of a fan-out that failed, in item order.
type FanoutError struct {
	Indexes []int `json:"failedIndexes"`
	// Errs[i] is the error of the worker for item Indexes[i].
	Errs []error
}

func (e *FanoutError) Error() string {
	parts := make([]string, len(e.Errs))
	for i, err := range e.Errs {
		parts[i] = fmt.Sprintf("item %d: %v", e.Indexes[i], err)
	}
	return strings.Join(parts, "; ")
}

func (e *FanoutError) Unwrap() []error { return e.Errs }

// A ToolError is a tool that ran and failed.
type ToolError struct {
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args"`
	// Message is the error, after any output.
	Message string `json:"error"`
	// Err is what the tool returned, as [journal.Failure.Err] gives it back.
	Err error
}

func (e *ToolError) Unwrap() error { return e.Err }

func (e *ToolError) Error() string { return fmt.Sprintf("tool %s failed: %s", e.Tool, e.Message) }

// An AgentError is an agent that had to stop without an answer.
type AgentError struct {
	Limit   AgentLimit `json:"limit"`
	Message string     `json:"message"`
}

func (e *AgentError) Error() string { return e.Message }

// An AgentLimit is what stopped an agent.
type AgentLimit string

// The limits of an agent.
const (
	// TurnLimit is [Loop.MaxTurns].
	TurnLimit AgentLimit = "turns"
	// ContextLimit is a request whose protected parts alone are too large.
	ContextLimit AgentLimit = "context"
	// RepeatLimit is an agent that only repeats calls that fail, or whose results no longer fit.
	RepeatLimit AgentLimit = "repeats"
)

// A VerificationFailedError is a claim that a [Verify] step did not pass.
type VerificationFailedError struct {
	Claim    string   `json:"claim"`
	Findings []string `json:"findings"`
}

func (e *VerificationFailedError) Error() string {
	return "the claim did not hold: " + strings.Join(e.Findings, "; ")
}

// An ApprovalRejectedError is a no, or a question with nobody to ask.
type ApprovalRejectedError struct {
	Note     string `json:"note"`
	Approver string `json:"approver"`
}

func (e *ApprovalRejectedError) Error() string {
	if e.Note == "" {
		return "not approved"
	}
	return "not approved: " + e.Note
}

// An ApprovalUnavailableError is an approver that failed or a question that lapsed,
// which is neither a yes nor a no.
type ApprovalUnavailableError struct{ Err error }

func (e *ApprovalUnavailableError) Error() string { return "no answer came: " + e.Err.Error() }

func (e *ApprovalUnavailableError) Unwrap() error { return e.Err }

// The errors of an answer that is given to a run from outside.
type (
	// An AnswerConflictError is an answer to a question that has had another. Its field
	// Earlier is the one that stands.
	AnswerConflictError = mailbox.ConflictError
	// An InvalidAnswerError is an answer that does not fit its question. Its field Violations says how.
	InvalidAnswerError = mailbox.InvalidError
	// An AmbiguousAnswerError is an answer that could be to any of the questions in its field Waiting.
	AmbiguousAnswerError = mailbox.AmbiguousError
	// A NotWaitingError is an answer that no question will take, such as one that is too late.
	NotWaitingError = mailbox.NotWaitingError
)

// A NoActiveStepError is a step started with a context that belongs to no run,
// or to a step that has ended.
type NoActiveStepError struct {
	// Ended is the id of that step, if there was one.
	Ended string `json:"endedStepId"`
}

func (e *NoActiveStepError) Error() string {
	if e.Ended != "" {
		return fmt.Sprintf("step %s has ended, and its context can't be used any more: finish the work inside the step, or start it with astralis.Go", e.Ended)
	}
	return "this context is not that of a running workflow: pass on the one that the workflow's function was given"
}

// A PanicError is a panic in a workflow, a step, a tool or a hook.
type PanicError struct {
	Value string `json:"value"`
	// Stack has a line for each of the program's own frames, innermost first.
	Stack []string `json:"stack"`
}

func (e *PanicError) Error() string { return "panic: " + e.Value }

// blameContext returns the error of ctx if that has ended, since it is then the
// likely cause of err. Otherwise it returns err, which may be nil.
func blameContext(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// guard calls f, and turns a panic into its error.
func guard(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: fmt.Sprint(value), Stack: userFrames()}
		}
	}()
	if err = f(); err != nil {
		_ = err.Error() // a nil pointer as an error panics here, and not while it is being recorded
	}
	return err
}

// guardObserver returns a callback whose panic stops the run. The step that it
// was called from is not at fault, and may have had its outcome written already.
func guardObserver[T any](r *run, name string, observe func(T)) func(T) {
	if observe == nil {
		return nil
	}
	return func(value T) {
		if r.observerPanic.Load() != nil {
			return
		}
		if err := guard(func() error { observe(value); return nil }); err != nil {
			stop := &InterruptedError{Reason: journal.Crashed, Message: fmt.Sprintf("in Options.%s: %v", name, err), Err: err}
			r.observerPanic.Store(stop)
			_ = r.interrupt(stop) // seen when a step next starts
		}
	}
}

// userFrames returns the calling goroutine's stack, less the frames of the runtime and the engine.
func userFrames() []string {
	var stack []string
	pcs := make([]uintptr, 64)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs)])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if !strings.HasPrefix(f.Function, "runtime.") && !strings.HasPrefix(f.Function, "github.com/astralis-go/astralis.") {
			stack = append(stack, fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Function))
		}
	}
	return stack
}
