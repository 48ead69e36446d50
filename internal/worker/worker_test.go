package worker_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/worker"
	"github.com/astralis-go/astralis/internal/worker/terms"
	"github.com/astralis-go/astralis/journal"
)

type flow = astralis.Workflow[int, int]

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func submit(t *testing.T, s store.Served, w *flow, id string) {
	_, err := worker.Submit(t.Context(), s, id, func(j *journal.Writer) error {
		_, err := w.Run(terms.With(t.Context(), terms.Terms{RunID: id, Queue: true}), 0, astralis.Options{Journal: j})
		return err
	})
	must(t, err)
}

// serve has a worker with the given code work until stop is called. It counts its jobs in taken.
func serve(t *testing.T, s store.Served, w *flow, code string, taken *atomic.Int64) (stop func()) {
	resume := func(ctx context.Context, job worker.Job) error {
		taken.Add(1)
		ctx = terms.With(ctx, terms.Terms{RunID: job.Run.ID, Code: code, Draining: func() bool { return job.Drain.Err() != nil }})
		_, err := w.Resume(ctx, "", astralis.Options{Journal: job.Writer, Past: job.Run, Choices: job.Choices})
		return err
	}
	one := worker.Worker{Store: s, Workflow: w.Name(), Code: code, Resume: resume, Warn: func(err error) { t.Log(err) }}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { one.Serve(ctx) })
	stop = func() { cancel(); serving.Wait() }
	t.Cleanup(stop)
	return stop
}

func await(t *testing.T, s store.Store, id string, holds func(journal.Summary) bool) {
	t.Helper()
	for began := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		summary, err := s.Summary(t.Context(), id)
		must(t, err)
		if holds(summary) {
			return
		}
		if time.Since(began) > time.Minute {
			t.Fatalf("the run stays as %+v", summary)
		}
	}
}

func is(status journal.Status) func(journal.Summary) bool {
	return func(s journal.Summary) bool { return s.Status == status }
}

// version returns a workflow whose first step has the given name.
func version(step string) *flow {
	return astralis.Define("test", func(ctx context.Context, _ int) (int, error) {
		if _, err := astralis.Do(ctx, step, func(context.Context) (int, error) { return 1, nil }); err != nil {
			return 0, err
		}
		return astralis.Await[int](ctx, "number", astralis.Wait{Question: "Which?"})
	})
}

func TestEachCodeTriesADivergedRunOnce(t *testing.T) {
	s := store.NewQueue(t.TempDir())
	var taken, wrong atomic.Int64
	submit(t, s, version("old"), "one")
	stop := serve(t, s, version("old"), "old", &taken)
	await(t, s, "one", is(journal.StatusParked))
	stop()

	must(t, worker.Requeue(t.Context(), s, "one", astralis.Choices{}))
	stopA := serve(t, s, version("a"), "a", &wrong)
	stopB := serve(t, s, version("b"), "b", &wrong)
	await(t, s, "one", func(run journal.Summary) bool {
		return run.Status == journal.StatusParked && len(run.Tried) == len("a b")
	})
	stopA()
	stopB()
	for _, code := range []string{"a", "b"} {
		leases, err := s.Take(t.Context(), store.Want{Workflows: []string{"test"}, Code: code, Max: 1})
		if len(leases) > 0 || err != nil || wrong.Load() != 2 {
			t.Fatalf("after %d tries, %s gets %d runs: %v", wrong.Load(), code, len(leases), err)
		}
	}
	serve(t, s, version("old"), "old", &taken)
	await(t, s, "one", func(run journal.Summary) bool { return run.Status == journal.StatusParked && run.Reason == "" })
}

// A losingStore's leases can be said to be lost, although their journals can still be written.
type losingStore struct {
	store.Served
	lost chan struct{}
	once sync.Once
}

func (s *losingStore) Take(ctx context.Context, w store.Want) ([]*store.Lease, error) {
	leases, err := s.Served.Take(ctx, w)
	for _, lease := range leases {
		s.once.Do(func() { lease.Lost = s.lost })
	}
	return leases, err
}

func TestALostLeaseStopsTheStepAndDoesNotCancelTheRun(t *testing.T) {
	s := &losingStore{Served: store.NewQueue(t.TempDir()), lost: make(chan struct{})}
	var taken atomic.Int64
	w := astralis.Define("test", func(ctx context.Context, _ int) (int, error) {
		return astralis.DoIdempotent(ctx, "read", func(ctx context.Context) (int, error) {
			if taken.Load() == 1 {
				close(s.lost)
				<-ctx.Done()
			}
			return 1, ctx.Err()
		})
	})
	submit(t, s, w, "one")
	serve(t, s, w, "code", &taken)
	await(t, s, "one", is(journal.StatusDone))
	if taken.Load() != 2 {
		t.Errorf("the run was taken %d times", taken.Load())
	}
}

// A hookedStore shows each lease to taken before the worker has it, and is slow to tell of mail.
type hookedStore struct {
	store.Served
	taken func(*store.Lease)
}

func (s hookedStore) Take(ctx context.Context, w store.Want) ([]*store.Lease, error) {
	leases, err := s.Served.Take(ctx, w)
	for _, lease := range leases {
		s.taken(lease)
	}
	return leases, err
}

func (s hookedStore) Watch(ctx context.Context, change store.Change, runID string) <-chan struct{} {
	if change == store.NewMail {
		return nil
	}
	return s.Served.Watch(ctx, change, runID)
}

func TestACancelIsNotLostAsARunIsTakenAndParks(t *testing.T) {
	s := store.NewQueue(t.TempDir())
	submit(t, s, version("a"), "one")
	cancels := hookedStore{s, func(lease *store.Lease) {
		if err := mailbox.Cancel(t.Context(), s, lease.Run); err != nil {
			t.Error(err)
		}
	}}
	serve(t, cancels, version("a"), "a", new(atomic.Int64))
	await(t, s, "one", func(run journal.Summary) bool { return run.Reason == journal.Canceled })
}

func TestARunTakenAsTheWorkerStopsIsLeftAsItWas(t *testing.T) {
	s := store.NewQueue(t.TempDir())
	submit(t, s, version("a"), "one")
	ctx, stop := context.WithCancel(t.Context())
	one := worker.Worker{Store: hookedStore{s, func(*store.Lease) { stop() }}, Workflow: "test", Warn: func(err error) { t.Error(err) }}
	one.Resume = func(context.Context, worker.Job) error {
		t.Error("the run was resumed")
		return nil
	}
	one.Serve(ctx)
	await(t, s, "one", is(journal.StatusQueued))
}

// stopped returns the lease on a new run, which it has ended with stop.
func stopped(t *testing.T, s store.Served, id string, stop journal.RunInterrupted) *journal.Writer {
	submit(t, s, version("a"), id)
	w, _, err := s.Open(t.Context(), id)
	must(t, err)
	_, err = w.Write("", stop)
	must(t, err)
	return w
}

func TestCancelStopsARunThatAWorkerWouldTryAgain(t *testing.T) {
	s := store.NewQueue(t.TempDir())
	for reason, want := range map[journal.Reason]journal.Reason{
		journal.Diverged: journal.Canceled, journal.Unwritable: journal.Canceled, journal.UnknownOutcome: journal.UnknownOutcome,
	} {
		id := strings.ReplaceAll(string(reason), " ", "-")
		must(t, stopped(t, s, id, journal.RunInterrupted{Reason: reason, Tried: []string{"old"}}).Close())
		run, err := worker.Load(t.Context(), s, id)
		must(t, err)
		must(t, worker.Cancel(t.Context(), s, run))
		if now, err := s.Summary(t.Context(), id); now.Reason != want {
			t.Errorf("a run that was %s is %s: %v", reason, now.Reason, err)
		}
	}
}

// A closingStore lets go of a writer only once it has refused another.
type closingStore struct {
	store.Served
	held *journal.Writer
}

func (s closingStore) Open(ctx context.Context, runID string) (*journal.Writer, *journal.Run, error) {
	defer s.held.Close()
	return s.Served.Open(ctx, runID)
}

func TestRequeueWaitsForTheLeaseOfARunThatHasJustStopped(t *testing.T) {
	s := store.NewQueue(t.TempDir())
	held := stopped(t, s, "one", journal.RunInterrupted{Reason: journal.UnknownOutcome})
	must(t, worker.Requeue(t.Context(), closingStore{s, held}, "one", astralis.Choices{}))
	await(t, s, "one", is(journal.StatusQueued))
}

func TestADivergedRunRemembersOnlyTheLatestCodes(t *testing.T) {
	s := store.NewQueue(t.TempDir())
	submit(t, s, version("old"), "one")
	stop := serve(t, s, version("old"), "old", new(atomic.Int64))
	await(t, s, "one", is(journal.StatusParked))
	stop()
	w, run, err := s.Open(t.Context(), "one")
	must(t, err)
	diverged := journal.RunInterrupted{Reason: journal.Diverged}
	for i := range 300 {
		diverged.Tried = append(diverged.Tried, fmt.Sprint(i))
	}
	_, err = w.Write("", journal.RunParked{Waiting: run.Waiting(), Stopped: &diverged})
	must(t, err)
	must(t, w.Close())
	serve(t, s, version("new"), "new", new(atomic.Int64))
	want := strings.Join(diverged.Tried[300-31:], " ") + " new"
	await(t, s, "one", func(run journal.Summary) bool { return run.Tried == want })
}

func TestASuppliedResultOutlastsTheWorkerThatTookItUp(t *testing.T) {
	for name, after := range map[string][]journal.Payload{"death": nil, "drain": {journal.RunQueued{}}} {
		t.Run(name, func(t *testing.T) {
			s := store.NewQueue(t.TempDir())
			var payments atomic.Int64
			pays := astralis.Define("test", func(ctx context.Context, _ int) (int, error) {
				return astralis.Do(ctx, "pay", func(context.Context) (int, error) {
					payments.Add(1)
					return 0, errors.New("the bank did not reply")
				})
			})
			submit(t, s, pays, "one")
			stop := serve(t, s, pays, "code", new(atomic.Int64))
			await(t, s, "one", is(journal.StatusFailed))
			stop()
			must(t, worker.Requeue(t.Context(), s, "one", astralis.Choices{Supply: map[string]json.RawMessage{"1": []byte("7")}}))
			w, _, err := s.Open(t.Context(), "one")
			must(t, err)
			for _, event := range append([]journal.Payload{journal.RunResumed{Supplied: []string{"1"}}}, after...) {
				_, err = w.Write("", event)
				must(t, err)
			}
			must(t, w.Close())

			serve(t, s, pays, "code", new(atomic.Int64))
			await(t, s, "one", func(run journal.Summary) bool { return is(journal.StatusDone)(run) || payments.Load() > 1 })
			run, err := worker.Load(t.Context(), s, "one")
			must(t, err)
			if end, _ := journal.Decode[journal.RunEnd](run.Last()); string(end.Output) != "7" || payments.Load() != 1 {
				t.Errorf("the output is %s, after %d payments", end.Output, payments.Load())
			}
		})
	}
}
