package astralis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A run is one process's turn at a workflow: a first try, a resume or a replay.
type run struct {
	*definition
	opts    Options
	id      string
	journal *store.Recorder // nil in a replay
	past    *journal.Run    // nil on a first try
	root    *step
	budget  *budget

	ctx    context.Context
	cancel context.CancelCauseFunc
	// interruptedBy stops every step from starting. Other interruptions stop only
	// their own branch, so that its siblings get as far as they can.
	interruptedBy atomic.Pointer[InterruptedError]
	// observerPanic is that of OnEvent or OnDelta, which are then called no more.
	observerPanic atomic.Pointer[InterruptedError]
	// changed is set once a step has ended otherwise than it had before.
	changed atomic.Bool

	questions openQuestions
	// earlierSteps counts the top-level steps of the turns before this one.
	earlierSteps int

	mu           sync.Mutex
	haltedBy     *InterruptedError // that of the first branch, by id, that is not just parked
	models       map[string]model.Info
	secretList   []string // what secrets is made of
	lastReported []string // the secrets as last reported
	secrets      redact.Set
}

func newRun(ctx context.Context, d *definition, opts Options, past *journal.Run) *run {
	r := &run{definition: d, opts: opts, past: past, budget: newBudget(opts.Budget), models: map[string]model.Info{}}
	r.ctx, r.cancel = context.WithCancelCause(hiddenDeadline{ctx})
	r.root = &step{run: r, ctx: r.ctx}
	if past != nil {
		r.id, r.root.past, r.budget.spent = past.ID, &past.Root, past.Spend()
	}
	if opts.Journal != nil {
		r.journal = store.NewRecorder(opts.Journal, guardObserver(r, "OnEvent", opts.OnEvent))
		r.id = r.journal.RunID()
		r.opts.OnDelta = guardObserver(r, "OnDelta", opts.OnDelta)
		r.startRedacting()
	}
	return r
}

// A hiddenDeadline ends when its context does, but reports no deadline. That of a run's
// context ends only this process, and would mask the later deadline of a question.
type hiddenDeadline struct{ context.Context }

func (hiddenDeadline) Deadline() (time.Time, bool) { return time.Time{}, false }

func (r *run) launch() journal.Launch {
	return journal.Launch{PID: os.Getpid(), Model: r.opts.Model, Budget: r.opts.Budget, Code: r.opts.code}
}

// execute writes the opening event, calls the workflow, and writes how it ended.
func (r *run) execute(input json.RawMessage, opening journal.Payload) (rawResult, error) {
	defer r.cancel(nil)
	r.earlierSteps = r.root.children
	var output json.RawMessage
	_, err := r.write("", opening)
	if err == nil {
		err = r.root.join(guard(func() (err error) {
			output, err = r.call(context.WithValue(r.ctx, stepKey{}, r.root), input)
			return err
		}))
	}
	r.root.close()
	if err == nil {
		r.root.checkNothingSkipped()
	}
	if r.root.stopReason() == nil {
		_ = r.root.checkAnswersUsed(err) // seen by outcome
	}
	closing, err := r.closingEvent(output, err)
	if _, lost := r.write("", closing); lost != nil {
		err = lost
	} else if lost := r.sync(); lost != nil {
		err = lost
	} else if stop := r.observerPanic.Load(); stop != nil && err == nil {
		err = stop // on the closing event
	}
	result := rawResult{RunID: r.id, Spend: r.budget.total()}
	if r.journal != nil {
		result.Journal = r.journal.Path()
	}
	if err == nil {
		result.Output = output
	}
	return result, err
}

func (r *run) closingEvent(output json.RawMessage, err error) (journal.Payload, error) {
	latched := r.interruption()
	r.mu.Lock()
	defer r.mu.Unlock()
	waiting := r.questions.waiting()
	if stop := cmp.Or(latched, r.haltedBy); stop != nil {
		stopped := journal.RunInterrupted{Reason: stop.Reason, Message: stop.Message, Step: stop.StepID, Limit: stop.Limit}
		// A run that was parked stays so, unless it is canceled, which withdraws its questions.
		if r.questions.wasParked() && len(waiting) > 0 && stop.Reason != journal.Canceled {
			return journal.RunParked{Waiting: waiting, Stopped: &stopped}, stop
		}
		return stopped, stop
	}
	if len(waiting) > 0 {
		return journal.RunParked{Waiting: waiting}, parkedAt(waiting[0])
	}
	if err != nil {
		return journal.RunError{Workflow: r.name, Failed: r.withoutFoundSecrets(describeFailure(err))}, err
	}
	return journal.RunEnd{Workflow: r.name, Output: output}, nil
}

// describeFailure describes err, with the deepest step that failed and what it met.
func describeFailure(err error) journal.Failed {
	f := journal.Failed{Error: err.Error(), Cause: journal.FailureOf(err)}
	if step, ok := errors.AsType[*StepError](err); ok {
		step = step.Deepest()
		f.FailedStepID, err = step.StepID, step.Err
	}
	f.Details = journal.FailureOf(err).Details
	return f
}

// interruption returns why no step may start, or nil.
func (r *run) interruption() *InterruptedError {
	if err := r.ctx.Err(); err != nil && r.interruptedBy.Load() == nil {
		message := "the run was interrupted"
		if cause := context.Cause(r.ctx); !errors.Is(cause, context.Canceled) {
			message += ": " + cause.Error()
		}
		return r.interrupt(&InterruptedError{Reason: journal.Canceled, Message: message, Err: err})
	}
	return r.interruptedBy.Load()
}

// stopping reports whether the run is sure to end with no outcome.
func (r *run) stopping() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.interruptedBy.Load() != nil || r.haltedBy != nil || r.questions.anyParked()
}

// interrupt stops the run, and returns the first reason that it was given.
func (r *run) interrupt(stop *InterruptedError) *InterruptedError {
	r.interruptedBy.CompareAndSwap(nil, stop)
	return r.interruptedBy.Load()
}

func (r *run) noteHalt(stop *InterruptedError) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A difference explains what else went wrong, so it comes first.
	switch first := r.haltedBy; {
	case first == nil,
		first.Reason != stop.Reason && stop.Reason == journal.Diverged,
		first.Reason == stop.Reason && journal.CompareIDs(stop.StepID, first.StepID) < 0:
		r.haltedBy = stop
	}
}

func (r *run) write(stepID string, p journal.Payload) (int, error) {
	if r.journal == nil {
		return 0, nil
	}
	seq, err := r.journal.Write(stepID, p)
	if errors.Is(err, journal.ErrUnencodable) {
		return 0, misconfigured("%v", err)
	}
	return seq, r.unwritable(err)
}

func (r *run) sync() error {
	if r.journal == nil {
		return nil
	}
	return r.unwritable(r.journal.Sync())
}

// unwritable stops the run at once, since what it does next would go unrecorded.
func (r *run) unwritable(err error) error {
	if err == nil {
		return nil
	}
	stop := r.interrupt(&InterruptedError{Reason: journal.Unwritable, Message: fmt.Sprintf("the journal can't be written: %v", err), Err: err})
	r.cancel(stop)
	return stop
}

// A secretFinder is a provider that knows more of what is secret than a list of
// values can say, as the coding agent's does. What it finds is taken out of text
// that comes from outside, before a model or the journal has it. The journal
// itself goes by the list alone, so that it keeps a model's replies whole.
type secretFinder interface {
	Redactor() redact.Set
}

func (r *run) startRedacting() {
	r.listedSecrets()
	if finder, ok := r.opts.Provider.(secretFinder); ok {
		r.journal.RedactQuotes(func(text string) string { return finder.Redactor().Text(text) })
	}
}

// withoutFoundSecrets takes out of an error what the provider finds, and the journal would not.
func (r *run) withoutFoundSecrets(f journal.Failed) journal.Failed {
	if finder, ok := r.opts.Provider.(secretFinder); ok {
		return withoutSecrets(f, finder.Redactor())
	}
	return f
}

// redactor returns what is secret by now. A provider may learn more as it goes.
func (r *run) redactor() redact.Set {
	listed := r.listedSecrets()
	if finder, ok := r.opts.Provider.(secretFinder); ok {
		return finder.Redactor()
	}
	return listed
}

// listedSecrets returns the values that the options and the provider have given, and tells the journal of them.
func (r *run) listedSecrets() redact.Set {
	secrets := r.opts.Secrets
	if r.opts.Provider != nil {
		secrets = append(slices.Clip(secrets), r.opts.Provider.Secrets()...)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Equal(secrets, r.lastReported) {
		return r.secrets
	}
	r.lastReported = slices.Clone(secrets)
	if fresh := slices.DeleteFunc(slices.Clone(secrets), func(s string) bool { return slices.Contains(r.secretList, s) }); len(fresh) > 0 {
		r.secretList = append(r.secretList, fresh...)
		r.secrets = redact.New(r.secretList...)
		r.journal.Redact(r.secretList)
	}
	return r.secrets
}

func (r *run) secretValues() []string {
	r.redactor()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.secretList)
}
