package service_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/service"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError[E error](t *testing.T, err error) E {
	t.Helper()
	found, ok := errors.AsType[E](err)
	if !ok {
		t.Fatalf("the error is %v, and not a %T", err, found)
	}
	return found
}

// newService returns a replica on the folder.
func newService[In, Out any](t *testing.T, dir string, opts service.Options, fn func(context.Context, In) (Out, error)) *service.Service[In, Out] {
	opts.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	return service.New(service.Folder(dir), astralis.Define("test", fn), opts)
}

// serve has a replica work until stop is called, which returns when it has drained.
func serve[In, Out any](t *testing.T, s *service.Service[In, Out]) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := s.Serve(ctx); err != nil {
			t.Error(err)
		}
	})
	stop = func() { cancel(); serving.Wait() }
	t.Cleanup(stop)
	return stop
}

func start[In, Out any](t *testing.T, s *service.Service[In, Out], id string, input In) {
	t.Helper()
	_, err := s.Start(t.Context(), id, input)
	must(t, err)
}

func wait[In, Out any](t *testing.T, s *service.Service[In, Out], id string, want journal.Status) service.Run[In, Out] {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	run, err := s.Wait(ctx, id)
	must(t, err)
	if run.Status != want {
		t.Fatalf("run %s is %s, and not %s: %v", id, run.Status, want, run.Err)
	}
	return run
}

// followTo returns once a run has an event of the given type.
func followTo[In, Out any](t *testing.T, s *service.Service[In, Out], id string, want journal.Type) {
	t.Helper()
	for u, err := range s.Follow(t.Context(), id, 0) {
		must(t, err)
		if u.Event != nil && u.Event.Type == want {
			return
		}
	}
	t.Fatalf("run %s ended with no %s", id, want)
}

func asksForANumber(ctx context.Context, base int) (int, error) {
	n, err := astralis.Await[int](ctx, "number", astralis.Wait{Question: "How many more?"})
	return base + n, err
}

func TestStartIsIdempotentByID(t *testing.T) {
	type input struct {
		Text string       `json:"text" jsonschema:"minLength=1"`
		File []model.File `json:"file,omitempty"`
	}
	var calls atomic.Int64
	dir := t.TempDir()
	opts := service.Options{Run: astralis.Options{Secrets: []string{"the-secret-value"}}}
	s := newService(t, dir, opts, func(_ context.Context, in input) (int, error) {
		calls.Add(1)
		return len(in.File[0].Data), nil
	})
	first := input{"a", []model.File{{Name: "a.txt", Data: []byte(strings.Repeat("a", 5000))}}}
	var together sync.WaitGroup
	for range 8 {
		together.Go(func() {
			if _, err := s.Start(t.Context(), "one", first); err != nil {
				t.Error(err)
			}
		})
	}
	together.Wait()
	if calls.Load() != 0 {
		t.Error("Start called the workflow")
	}
	if err := s.Answer(t.Context(), "one", "key", "it is the-secret-value"); !errors.As(err, new(*astralis.InvalidAnswerError)) {
		t.Errorf("an answer with a secret got %v", err)
	}
	serve(t, s)
	if run := wait(t, s, "one", journal.StatusDone); run.Output != 5000 || len(run.Input.File[0].Data) != 5000 {
		t.Errorf("the output is %d", run.Output)
	}
	start(t, s, "one", first)
	_, err := s.Start(t.Context(), "one", input{"a", []model.File{{Name: "a.txt", Data: []byte(strings.Repeat("b", 5000))}}})
	_ = wantError[*service.IDConflictError](t, err)
	_, err = s.Start(t.Context(), "empty", input{})
	_ = wantError[*astralis.SchemaValidationError](t, err)
	_, err = s.Start(t.Context(), "secret", input{Text: "use the-secret-value"})
	_ = wantError[*astralis.ConfigError](t, err)
	for _, id := range []string{"../up", ".cache", "Evals", "a b", "a\x1b[2J", strings.Repeat("a", 129)} {
		_, err = s.Start(t.Context(), id, first)
		_ = wantError[*astralis.ConfigError](t, err)
	}
	list, err := s.List(t.Context(), service.Filter{})
	if err != nil || len(list) != 1 || calls.Load() != 1 {
		t.Errorf("there are %d runs and %d calls: %v", len(list), calls.Load(), err)
	}

	other := service.New(service.Folder(dir), astralis.Define("other", asksForANumber), service.Options{})
	_, err = other.Start(t.Context(), "one", 1)
	_ = wantError[*service.IDConflictError](t, err)
	_, errGet := other.Get(t.Context(), "one")
	_, errWait := other.Wait(t.Context(), "../one")
	for _, err := range []error{errGet, errWait, other.Cancel(t.Context(), "one"), other.Answer(t.Context(), "none", "", 1), other.Resume(t.Context(), "one", astralis.Choices{})} {
		if !errors.Is(err, service.ErrNotFound) {
			t.Errorf("another workflow's service got %v", err)
		}
	}
}

func TestAnswersComeFromAnyReplica(t *testing.T) {
	dir := t.TempDir()
	front := newService(t, dir, service.Options{}, asksForANumber)
	start(t, front, "early", 1)
	must(t, front.Answer(t.Context(), "early", "number", 2))
	start(t, front, "late", 10)
	serve(t, newService(t, dir, service.Options{}, asksForANumber))
	if run := wait(t, front, "early", journal.StatusDone); run.Output != 3 {
		t.Errorf("the early answer gave %d", run.Output)
	}
	if run := wait(t, front, "late", journal.StatusParked); len(run.Questions) != 1 || run.Questions[0].Name != "number" || run.Err != nil {
		t.Fatalf("the run is %+v", run)
	}
	_ = wantError[*astralis.InvalidAnswerError](t, front.Answer(t.Context(), "late", "number", "five"))
	_ = wantError[*astralis.InvalidAnswerError](t, front.Answer(t.Context(), "late", "number", json.RawMessage("{")))
	must(t, front.Answer(t.Context(), "late", "number", 5))
	must(t, front.Answer(t.Context(), "late", "number", json.RawMessage(" 5\n")))
	_ = wantError[*astralis.AnswerConflictError](t, front.Answer(t.Context(), "late", "number", 6))
	if run := wait(t, front, "late", journal.StatusDone); run.Output != 15 {
		t.Errorf("the answer gave %d", run.Output)
	}
}

func TestNoAnswerIsLostAsARunParks(t *testing.T) {
	dir := t.TempDir()
	var effects atomic.Int64
	workflow := func(ctx context.Context, n int) (int, error) {
		if _, err := astralis.Do(ctx, "effect", func(context.Context) (int64, error) { return effects.Add(1), nil }); err != nil {
			return 0, err
		}
		return asksForANumber(ctx, n)
	}
	a := newService(t, dir, service.Options{Concurrency: 3}, workflow)
	serve(t, a)
	serve(t, newService(t, dir, service.Options{Concurrency: 3}, workflow))
	const runs = 30
	for i := range runs {
		start(t, a, fmt.Sprint("run-", i), i)
	}
	for i := range runs {
		must(t, a.Answer(t.Context(), fmt.Sprint("run-", i), "number", i))
	}
	for i := range runs {
		if run := wait(t, a, fmt.Sprint("run-", i), journal.StatusDone); run.Output != 2*i {
			t.Errorf("run %d gave %d", i, run.Output)
		}
	}
	if effects.Load() != runs {
		t.Errorf("%d runs had %d effects", runs, effects.Load())
	}
}

func TestSleepersCostNoGoroutineAndWakeOnAnotherReplica(t *testing.T) {
	dir := t.TempDir()
	workflow := func(ctx context.Context, d time.Duration) (bool, error) { return true, astralis.Sleep(ctx, "nap", d) }
	s := newService(t, dir, service.Options{Concurrency: 4}, workflow)
	before := runtime.NumGoroutine()
	stop := serve(t, s)
	const sleepers = 60
	for i := range sleepers {
		start(t, s, fmt.Sprint("long-", i), time.Hour)
	}
	for i := range sleepers {
		followTo(t, s, fmt.Sprint("long-", i), journal.TypeRunParked)
	}
	for began := time.Now(); runtime.NumGoroutine() > before+5; time.Sleep(time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatalf("%d sleepers have %d goroutines", sleepers, runtime.NumGoroutine()-before)
		}
	}
	start(t, s, "short", 1200*time.Millisecond)
	followTo(t, s, "short", journal.TypeStepStart)
	stop()
	serve(t, newService(t, dir, service.Options{}, workflow))
	wait(t, s, "short", journal.StatusDone)

	var ids []string
	filter := service.Filter{Status: []journal.Status{journal.StatusParked}, Limit: 25}
	for range 3 {
		page, err := s.List(t.Context(), filter)
		must(t, err)
		for _, run := range page {
			ids = append(ids, run.ID)
			filter.After = run.ID
		}
	}
	if len(ids) != sleepers || ids[0] != "long-59" || ids[sleepers-1] != "long-0" {
		t.Errorf("the pages have %q", ids)
	}
	_, err := s.List(t.Context(), service.Filter{Status: []journal.Status{"asleep"}})
	_ = wantError[*astralis.ConfigError](t, err)
}

// A gate holds an effect in its middle.
type gate struct {
	entered, open chan struct{}
	calls         atomic.Int64
}

func newGate() *gate { return &gate{entered: make(chan struct{}, 10), open: make(chan struct{})} }

func (g *gate) workflow(ctx context.Context, _ int) (int64, error) {
	n, err := astralis.Do(ctx, "pay", func(ctx context.Context) (int64, error) {
		n := g.calls.Add(1)
		g.entered <- struct{}{}
		select {
		case <-g.open:
			return n, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	})
	if err != nil {
		return 0, err
	}
	return astralis.Do(ctx, "after", func(context.Context) (int64, error) { return n, nil })
}

func TestADrainLetsAnEffectRecordItsResult(t *testing.T) {
	dir, g := t.TempDir(), newGate()
	s := newService(t, dir, service.Options{}, g.workflow)
	start(t, s, "one", 0)
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		<-g.entered
		stop()
		close(g.open)
	}()
	must(t, s.Serve(ctx))
	run, err := s.Get(t.Context(), "one")
	if err != nil || run.Status != journal.StatusQueued || run.Err != nil {
		t.Fatalf("the run is %+v: %v", run, err)
	}
	serve(t, newService(t, dir, service.Options{}, g.workflow))
	if run := wait(t, s, "one", journal.StatusDone); run.Output != 1 || g.calls.Load() != 1 {
		t.Errorf("the effect was done %d times", g.calls.Load())
	}
}

func TestAnEffectThatIsCutShortWaitsForAChoice(t *testing.T) {
	dir, g := t.TempDir(), newGate()
	s := newService(t, dir, service.Options{DrainTimeout: time.Millisecond}, g.workflow)
	start(t, s, "one", 0)
	stop := serve(t, s)
	<-g.entered
	if err := s.Resume(t.Context(), "one", astralis.Choices{}); !errors.Is(err, journal.ErrLocked) {
		t.Errorf("a run that is going was resumed: %v", err)
	}
	stop()
	serve(t, s)
	halt := wantError[*astralis.InterruptedError](t, wait(t, s, "one", journal.StatusInterrupted).Err)
	if halt.Reason != journal.UnknownOutcome {
		t.Fatal(halt)
	}
	_ = wantError[*astralis.ConfigError](t, s.Resume(t.Context(), "one", astralis.Choices{Redo: []string{"9"}}))
	must(t, s.Resume(t.Context(), "one", astralis.Choices{Supply: map[string]json.RawMessage{halt.StepID: []byte("7")}}))
	if run := wait(t, s, "one", journal.StatusDone); run.Output != 7 || g.calls.Load() != 1 {
		t.Errorf("the output is %d, after %d calls", run.Output, g.calls.Load())
	}
}

func TestCancelReachesARunWhereverItIs(t *testing.T) {
	dir, g := t.TempDir(), newGate()
	workflow := func(ctx context.Context, n int) (int, error) {
		if n == 0 {
			_, err := g.workflow(ctx, 0)
			return 0, err
		}
		return asksForANumber(ctx, n)
	}
	front := newService(t, dir, service.Options{}, workflow)
	start(t, front, "queued", 0)
	must(t, front.Cancel(t.Context(), "queued"))
	start(t, front, "going", 0)
	start(t, front, "parked", 1)
	serve(t, newService(t, dir, service.Options{}, workflow))
	<-g.entered
	wait(t, front, "parked", journal.StatusParked)
	for _, id := range []string{"queued", "going", "parked"} {
		must(t, front.Cancel(t.Context(), id))
		run := wait(t, front, id, journal.StatusInterrupted)
		if wantError[*astralis.InterruptedError](t, run.Err).Reason != journal.Canceled || run.Questions != nil {
			t.Errorf("%s is %+v", id, run)
		}
	}
	_ = wantError[*astralis.NotWaitingError](t, front.Answer(t.Context(), "parked", "number", 1))

	must(t, front.Resume(t.Context(), "parked", astralis.Choices{}))
	wait(t, front, "parked", journal.StatusParked)
	must(t, front.Answer(t.Context(), "parked", "number", 1))
	wait(t, front, "parked", journal.StatusDone)
	if g.calls.Load() != 1 {
		t.Errorf("the effect began %d times", g.calls.Load())
	}
}

// crash adds events to a run as a worker would that then dies.
func crash(t *testing.T, dir, id string, times int) {
	w, _, err := journal.Open(journal.PathOf(dir, id))
	must(t, err)
	for range times {
		_, err := w.Write("", journal.RunResumed{})
		must(t, err)
	}
	must(t, w.Close())
}

func TestACrashedRunIsResumedUnlessItKeepsKillingWorkers(t *testing.T) {
	dir := t.TempDir()
	s := newService(t, dir, service.Options{}, func(_ context.Context, n int) (int, error) { return n, nil })
	for _, id := range []string{"once", "always", "damaged"} {
		start(t, s, id, 1)
	}
	crash(t, dir, "once", 1)
	crash(t, dir, "always", 10)
	path := journal.PathOf(dir, "damaged")
	lines, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, []byte(strings.Replace(string(lines), "\n", "\nnot an event\n", 1)), 0o600))
	if run, _ := s.Get(t.Context(), "once"); run.Status != journal.StatusCrashed {
		t.Errorf("the run is %s", run.Status)
	}
	serve(t, s)
	wait(t, s, "once", journal.StatusDone)
	if stop := wantError[*astralis.InterruptedError](t, wait(t, s, "always", journal.StatusInterrupted).Err); stop.Reason != journal.Crashed {
		t.Error(stop)
	}
	must(t, s.Resume(t.Context(), "always", astralis.Choices{}))
	wait(t, s, "always", journal.StatusDone)
}

func TestFollowPutsDeltasAmongTheEvents(t *testing.T) {
	script := astralistest.Script{"first": {astralistest.Text("one")}, "second": {astralistest.Text("two")}}
	opts := service.Options{Run: astralistest.Options(t, script)}
	s := newService(t, t.TempDir(), opts, func(ctx context.Context, _ int) (string, error) {
		if _, err := astralis.Infer[string](ctx, "first", astralis.Ask{Prompt: "1"}); err != nil {
			return "", err
		}
		if _, err := astralis.Approve(ctx, "go on", "Go on?", ""); err != nil {
			return "", err
		}
		return astralis.Infer[string](ctx, "second", astralis.Ask{Prompt: "2"})
	})
	start(t, s, "one", 0)
	var seen []string
	seq := 0
	for u, err := range s.Follow(t.Context(), "one", 0) {
		must(t, err)
		if u.Delta != nil {
			seen = append(seen, u.Delta.Text)
			continue
		}
		seq++
		if u.Event.Seq != seq {
			t.Fatalf("event %d came in place of %d", u.Event.Seq, seq)
		}
		switch u.Event.Type {
		case journal.TypeRunQueued:
			serve(t, s)
		case journal.TypeRunParked:
			must(t, s.Answer(t.Context(), "one", "", true))
		case journal.TypeInferenceRequest, journal.TypeInferenceResponse, journal.TypeRunEnd:
			seen = append(seen, string(u.Event.Type))
		}
	}
	want := []string{"inference_request", "one", "inference_response", "inference_request", "two", "inference_response", "run_end"}
	if !slices.Equal(seen, want) {
		t.Errorf("it saw %q", seen)
	}
	for after, want := range map[int]int{-1: seq, seq - 1: 1, seq: 0, seq + 5: 0} {
		n := 0
		for _, err := range s.Follow(t.Context(), "one", after) {
			must(t, err)
			n++
		}
		if n != want {
			t.Errorf("%d events follow %d, of %d", n, after, seq)
		}
	}
}
