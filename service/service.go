// Package service runs a workflow inside a long-lived program, such as a web server. Its
// runs wait for days without a goroutine, outlive the process, and move between replicas.
//
// Any process with the store may start, read, answer and cancel runs. Those that
// call [Service.Serve] do the work.
package service

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/worker"
	"github.com/astralis-go/astralis/internal/worker/terms"
	"github.com/astralis-go/astralis/journal"
)

// A Store keeps runs. Get one from [Folder], or from the package postgres. Its
// methods are for this package, and may change. Any number of services can share one.
type Store = store.Served

// Folder returns the store in a folder, for any number of processes on one machine.
// The astralis command reads it with --runs-dir.
func Folder(dir string) Store { return store.NewQueue(cmp.Or(dir, astralis.DefaultRunsDir)) }

// Options set up a service.
type Options struct {
	// Run has the options of every run, such as the provider and the budget. The service
	// sets Park, and RunID, Journal, Past and Choices for each run.
	Run astralis.Options
	// Concurrency is the most runs that [Service.Serve] works on at once. One that is
	// parked does not count. The default is 64.
	Concurrency int
	// DrainTimeout is how long the steps under way have to end when Serve is told to stop.
	// The default is 25 seconds.
	DrainTimeout time.Duration
	// Logger is warned of runs that fail or need a person, and of a store that is down.
	// The default is [slog.Default].
	Logger *slog.Logger
}

// A Service has the runs of one workflow. It is safe for concurrent use.
type Service[In, Out any] struct {
	store    Store
	workflow *astralis.Workflow[In, Out]
	opts     Options
	live     followers
}

// New returns the service for a workflow's runs in a store. It starts nothing.
func New[In, Out any](store Store, workflow *astralis.Workflow[In, Out], opts Options) *Service[In, Out] {
	opts.Run.Park = true
	opts.Run.Journal = nil
	opts.Run.Past = nil
	opts.Run.Choices = astralis.Choices{}
	return &Service[In, Out]{store: store, workflow: workflow, opts: opts}
}

// ErrNotFound means that the workflow has no run with that id.
var ErrNotFound = errors.New("there is no such run")

// An IDConflictError is a run that was started with the id of another, which has another input.
type IDConflictError = worker.IDConflictError

// Start stores a run for a worker to take, and returns its id. It waits for no step.
// An input that does not fit its type is an [*astralis.SchemaValidationError].
//
// To start a run again with the same id and input does nothing, however far it has got,
// so a request can be retried. Another input is an [*IDConflictError]. An id has at most
// 128 letters, digits and ._@=+-, and an empty one is made up.
func (s *Service[In, Out]) Start(ctx context.Context, id string, input In) (string, error) {
	id = cmp.Or(id, journal.NewID())
	_, err := worker.Submit(ctx, s.store, id, func(w *journal.Writer) error {
		opts := s.opts.Run
		opts.Journal = w
		opts.OnEvent = nil // the run may turn out to exist
		_, err := s.workflow.Run(terms.With(ctx, terms.Terms{RunID: id, Queue: true, Code: programCode()}), input, opts)
		return err
	})
	if err != nil {
		return "", err
	}
	return id, nil
}

// Answer gives a run the answer to a question, which is named by its step's name or id.
// That may be empty if only one is open. The answer is a value of the type that
// [astralis.Await] asks for, a [json.RawMessage] that holds one, or an [astralis.Decision].
// An approval also takes true or false.
//
// Once Answer has returned nil, the answer is stored, and the run will go on with it. It
// may come before its question, unless that is about a tool call, and it may come twice.
// One that is refused is an [*astralis.InvalidAnswerError], an [*astralis.AnswerConflictError],
// an [*astralis.AmbiguousAnswerError] or an [*astralis.NotWaitingError].
func (s *Service[In, Out]) Answer(ctx context.Context, id, question string, answer any) error {
	given, err := mailbox.AnswerOf(question, answer, "service")
	if err != nil {
		return err
	}
	secrets := s.opts.Run.Secrets
	if provider := s.opts.Run.Provider; provider != nil {
		secrets = slices.Concat(secrets, provider.Secrets())
	}
	if err := mailbox.CheckSecrets(given, secrets); err != nil {
		return err
	}
	run, err := s.load(ctx, id)
	if err != nil {
		return err
	}
	_, err = mailbox.Give(ctx, s.store, run, given)
	return err
}

// Cancel stops a run, and withdraws its questions and timers. If the run is going, on any
// replica, its context is canceled soon after. One that has ended, or has stopped for a
// person's choice, is left as it is.
func (s *Service[In, Out]) Cancel(ctx context.Context, id string) error {
	run, err := s.load(ctx, id)
	if err != nil {
		return err
	}
	return worker.Cancel(ctx, s.store, run)
}

// Resume has a worker take up a run that failed, was canceled, or stopped for a person's
// choice, such as whether to redo an effect that a crash left with no result. A run that
// is going is [journal.ErrLocked]. Give answers with [Service.Answer], and not as choices.
func (s *Service[In, Out]) Resume(ctx context.Context, id string, choices astralis.Choices) error {
	if _, err := s.summary(ctx, id); err != nil {
		return err
	}
	return worker.Requeue(ctx, s.store, id, choices)
}
