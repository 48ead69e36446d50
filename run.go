package astralis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/astralis-go/astralis/internal/answers"
	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
)

// A run is one process's part in a run of a workflow: a first try, a resume or a replay.
type run struct {
	*definition
	opts    Options
	id      string
	journal *store.Recorder // nil in a replay
	root    *step
	budget  *budget

	past *journal.Run // nil on a first try
	// resumeState reads past when it is first called, which is after takeUp has added to that.
	resumeState func() *resume.State
	// earlierSteps counts the top-level steps of the turns before this one.
	earlierSteps int
	// changed is set once a step has ended otherwise than it had before.
	changed   atomic.Bool
	questions openQuestions
	mail      runMail
	activity  activity
	changes   codeChanges
	// rehearsal is set if this replay stands for a resume.
	rehearsal *rehearsal
	// failedItems counts the workers that fan-outs have gone on past, and that a resume would try again.
	failedItems atomic.Int64

	// mayPark is closed, by allowParking, once a sleep may park the run.
	mayPark      chan struct{}
	allowParking func()
	// isBatch is true of the part of a fan-out that another machine was given.
	isBatch bool

	ctx    context.Context
	cancel context.CancelCauseFunc
	// interruptedBy, once set, keeps every step from starting.
	interruptedBy atomic.Pointer[InterruptedError]
	// observerPanic is that of OnEvent or OnDelta, which are then called no more.
	observerPanic atomic.Pointer[InterruptedError]

	finder secretFinder // the provider, if it is one
	models sync.Map     // a model.Info for each name that the provider has described
	// outages has the models whose calls have found them unavailable, and undescribed
	// those that could not be described for that reason.
	outages, undescribed outageList
	cache                *answers.Cache // nil without Options.Cache
	// caveats has the messages that the user has been told.
	caveats sync.Map

	mu       sync.Mutex
	haltedBy *InterruptedError // the halt to end with, parking apart

	secrets      redact.Set
	secretList   []string // what secrets is made of
	lastReported []string // by the options and the provider
}

// newRun sets up a run that writes to opts.Journal, or nowhere if that is nil. Past is nil
// unless the run is to replay its steps.
func newRun(ctx context.Context, d *definition, opts Options, past *journal.Run) *run {
	r := &run{definition: d, opts: opts, past: past, budget: opts.budget()}
	r.ctx, r.cancel = context.WithCancelCause(hiddenDeadline{ctx})
	r.root = &step{run: r, ctx: r.ctx}
	r.prepareWaits()
	if past != nil {
		r.id = past.ID
		r.root.past = &past.Root
		r.resumeState = sync.OnceValue(func() *resume.State { return resume.Read(past) })
	}
	if opts.Journal != nil {
		r.journal = store.NewRecorder(opts.Journal, guardObserver(r, "OnEvent", opts.OnEvent))
		r.id = r.journal.RunID()
		r.mail.blobs = r.journal.Blobs()
		r.opts.OnDelta = guardObserver(r, "OnDelta", opts.OnDelta)
		r.listedSecrets() // which tells the journal of them
		r.finder, _ = opts.Provider.(secretFinder)
	}
	if opts.Cache && r.journal != nil {
		r.cache = answers.In(cmp.Or(opts.RunsDir, DefaultRunsDir))
	}
	if r.finder != nil {
		r.journal.Hide = func(text string) string { return r.finder.Redactor().Text(text) }
	}
	return r
}

// A hiddenDeadline ends when its context does, but reports no deadline. That of a run's
// context ends only this process, and would mask the later deadline of a question.
type hiddenDeadline struct{ context.Context }

func (hiddenDeadline) Deadline() (time.Time, bool) { return time.Time{}, false }

func (r *run) launch() journal.Launch {
	return journal.Launch{PID: os.Getpid(), Model: r.opts.Model, Budget: r.opts.Budget, Cache: r.opts.Cache, Code: r.code()}
}

// execute writes the opening event, calls the workflow, and writes how it ended.
func (r *run) execute(input json.RawMessage, opening journal.Payload) (rawResult, error) {
	defer r.cancel(nil)
	r.earlierSteps = r.root.children
	var output json.RawMessage
	if r.opts.Park {
		r.allowParking()
	}
	r.activity.enter(r.root, nil)
	_, err := r.write("", opening)
	if err == nil {
		err = r.root.join(guard(func() (err error) {
			output, err = r.call(context.WithValue(r.ctx, stepKey{}, r.root), input)
			return err
		}))
	}
	r.root.enterPhase(closed)
	if err == nil {
		r.root.checkNothingSkipped()
	}
	if r.root.stopReason() == nil {
		_ = r.root.checkAnswersUsed(err) // closingEvent sees the halt
	}
	closing, err := r.closingEvent(output, err)
	_, lost := r.write("", r.forWorkers(closing))
	if lost == nil {
		lost = r.sync()
	}
	if lost != nil {
		err = lost
	} else if stop := r.observerPanic.Load(); stop != nil && err == nil {
		err = stop // on the closing event
	}
	result := rawResult{RunID: r.id, Spend: r.budget.total()}
	if r.journal != nil {
		result.Journal = r.journal.Path()
	}
	if parked, ok := closing.(journal.RunParked); ok && lost == nil {
		result.Waiting, result.Wake = parked.Waiting, parked.Wake
	}
	if err == nil {
		result.Output = output
		result.FailedItems = int(r.failedItems.Load())
	}
	return result, err
}

// closingEvent returns the run's last event and its error, given what the workflow returned.
// An interruption or a halt comes first, then the questions that wait, and then that.
func (r *run) closingEvent(output json.RawMessage, err error) (journal.Payload, error) {
	interruption := r.interruption()
	r.mu.Lock()
	defer r.mu.Unlock()
	parked, waits := r.questions.waits()
	parked.Mail = r.mail.settled()
	if stop := cmp.Or(interruption, r.haltedBy); stop != nil {
		stopped := journal.RunInterrupted{Reason: stop.Reason, Message: stop.Message, Step: stop.StepID, Limit: stop.Limit}
		// A run that was parked stays so, unless it is canceled, which withdraws its questions.
		if r.questions.wasParked && waits && stop.Reason != journal.Canceled {
			parked.Stopped = &stopped
			return parked, stop
		}
		return stopped, stop
	}
	if waits {
		return parked, parkedAt(parked)
	}
	if err != nil {
		return journal.RunError{Workflow: r.name, Failed: r.describeFailure(err)}, err
	}
	return journal.RunEnd{Workflow: r.name, Output: output, FailedItems: int(r.failedItems.Load())}, nil
}

// describeFailure describes err, with the deepest step that failed and what it met. It
// takes out the secrets that the provider finds, which the journal would not.
func (r *run) describeFailure(err error) journal.Failed {
	f := journal.Failed{Error: err.Error(), Cause: journal.FailureOf(err)}
	if step, ok := errors.AsType[*StepError](err); ok {
		step = step.Deepest()
		f.FailedStepID = step.StepID
		err = step.Err
	}
	f.Details = journal.FailureOf(err).Details
	if r.finder != nil {
		return withoutSecrets(f, r.finder.Redactor())
	}
	return f
}

// write adds an event to the journal, and returns its seq. In a replay it does nothing.
// If the journal fails, the run is interrupted.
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

// sync returns when all events so far are on disk, and fails as write does.
func (r *run) sync() error {
	if r.journal == nil {
		return nil
	}
	return r.unwritable(r.journal.Sync())
}

// unwritable interrupts and cancels the run after an error of the journal, since what it
// does next would go unrecorded. It returns nil for nil.
func (r *run) unwritable(err error) error {
	if err == nil {
		return nil
	}
	stop := r.interrupt(&InterruptedError{Reason: journal.Unwritable, Message: fmt.Sprintf("the journal can't be written: %v", err), Err: err})
	r.cancel(stop)
	return stop
}
