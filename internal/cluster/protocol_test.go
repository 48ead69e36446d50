package cluster_test

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/astralistest"
	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/dev/clitest"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/internal/pace"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

const key = "sk-test-0123456789abcdef"

// An echo is a model that answers each step with its name.
type echo struct {
	astralistest.Model
	mu    sync.Mutex
	calls []string
	gates map[string]chan struct{}
	// refused is the name of a step whose key is refused.
	refused string
}

func (*echo) Secrets() []string { return []string{key} }

func (e *echo) Generate(ctx context.Context, req *model.Request, _ func(model.Delta)) (*model.Reply, error) {
	name := req.Origin.StepName
	e.mu.Lock()
	e.calls = append(e.calls, name)
	gate := e.gates[name]
	e.mu.Unlock()
	if name == e.refused {
		return nil, &model.Error{Kind: model.Auth, Status: 401, Message: "bad key"}
	}
	if gate != nil {
		select {
		case <-gate:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return astralistest.Answer(map[string]string{"text": name})(ctx, req)
}

// hold keeps the calls of the named step waiting, until letGo.
func (e *echo) hold(name string) (letGo func()) {
	gate := make(chan struct{})
	e.mu.Lock()
	defer e.mu.Unlock()
	e.gates = map[string]chan struct{}{name: gate}
	return func() { close(gate) }
}

// called returns the names of the steps that have called the model, sorted.
func (e *echo) called() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return strings.Join(slices.Sorted(slices.Values(e.calls)), " ")
}

// A site has one run, "run", with a worker that leads it and another for its batches.
type site struct {
	*testing.T
	*scheduler
	program                  *launcher.Program
	store                    shared.Store
	leaderModel, helperModel *echo
}

var run = cluster.Ref{Run: "run"}

func newSite(t *testing.T, program *launcher.Program) *site {
	s := &site{T: t, program: program, store: shared.InFolder(t.TempDir())}
	s.scheduler = &scheduler{ctx: t.Context(), work: map[string]*work{}, timers: map[time.Time]cluster.Ref{}}
	s.leader, s.leaderModel = s.newWorker("leader")
	s.helper, s.helperModel = s.newWorker("helper")
	t.Cleanup(s.working.Wait)
	return s
}

func (s *site) newWorker(name string) (*cluster.Worker, *echo) {
	provider := new(echo)
	return &cluster.Worker{
		Name: name, Program: s.program, Code: "code", Options: astralis.Options{Provider: provider},
		Bucket: s.store.Bucket, Scheduler: s.scheduler, Observer: func(string) func(journal.Event) { return nil },
	}, provider
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) equal(got, want any) {
	s.Helper()
	if got != want {
		s.Fatalf("got %v, want %v", got, want)
	}
}

func (s *site) eventually(what string, done func() bool) {
	s.Helper()
	if !clitest.Eventually(done) {
		s.Fatalf("waited in vain for %s", what)
	}
}

func (s *site) awaitCalls(provider *echo, names string) {
	s.Helper()
	s.eventually("the calls "+names, func() bool { return provider.called() == names })
}

func (s *site) order(order cluster.Order) error {
	order.Job.Options.Park, order.Job.Options.Provider = true, s.leaderModel
	return cluster.Submit(s.ctx, s.scheduler, s.store.Bucket, run, order)
}

func (s *site) submit(items string) {
	s.Helper()
	s.must(s.order(cluster.Order{Job: launcher.Job{Input: `{"items":[` + items + `]}`}}))
}

func (s *site) resume() {
	s.Helper()
	s.must(s.order(cluster.Order{After: len(s.journal().Events)}))
}

func (s *site) journal() *journal.Run {
	s.Helper()
	s.must(s.store.Fetch(s.ctx, run.Run))
	loaded, err := journal.Load(s.store.Dir.Path(run.Run))
	s.must(err)
	return loaded
}

// stops waits for the work on the run to end, and requires that it then has the status.
func (s *site) stops(status journal.Status) *journal.Run {
	s.Helper()
	s.must(s.Wait(s.ctx, run))
	stopped := s.journal()
	s.equal(stopped.Status, status)
	s.equal(len(cluster.OpenBatches(stopped)), 0)
	return stopped
}

// gave requires that the run has ended with the output, and that it replays.
func (s *site) gave(output string) {
	s.Helper()
	end, err := journal.Decode[journal.RunEnd](s.journal().Last())
	s.must(err)
	s.equal(string(end.Output), output)
	replayed, err := s.program.Replay(s.ctx, s.store.Dir.Path(run.Run))
	s.must(err)
	s.equal(string(replayed.Output), output)
}

func (s *site) answer(parked *journal.Run, stepID string, approved bool) error {
	_, err := cluster.Answer(s.ctx, s.store.Bucket, parked, s.leaderModel, mailbox.Answer{To: stepID, Decision: astralis.Decision{Approved: approved}})
	return err
}

// takeOver has another worker lead the run, on the first order, while the leader lives.
func (s *site) takeOver() (heir *echo, done <-chan error) {
	worker, heir := s.newWorker("heir")
	led, epoch := make(chan error, 1), s.nextEpoch()
	s.working.Go(func() { led <- worker.Lead(s.ctx, s.refs()[0], epoch) })
	return heir, led
}

func (s *site) refusal(err error, says string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		s.Fatalf("got %v, want %q", err, says)
	}
}

const ab = `{"name":"a"},{"name":"b"}`

var protocolTests = map[string]func(*site){
	"the leader spreads the items and merges their journals": func(s *site) {
		var seen []journal.Event
		s.leader.Observer = func(string) func(journal.Event) {
			return func(e journal.Event) { seen = append(seen, e) }
		}
		s.submit(ab)
		done := s.stops(journal.StatusDone)
		s.gave(`["a","b"]`)
		s.equal(s.leaderModel.called(), "first last")
		s.equal(s.helperModel.called(), "a b")
		s.equal(len(seen), len(done.Events))
		merged, err := journal.Decode[journal.BatchEnd](done.Events[slices.IndexFunc(done.Events, func(e *journal.Event) bool { return e.Type == journal.TypeBatchEnd })])
		s.must(err)
		s.equal(merged.Worker, "helper")
	},

	"an order that is carried out twice does nothing more": func(s *site) {
		s.submit(ab)
		events := len(s.stops(journal.StatusDone).Events)
		s.must(s.Start(s.ctx, s.refs()[0]))
		s.equal(len(s.stops(journal.StatusDone).Events), events)
	},

	"an order that holds a key is not stored": func(s *site) {
		s.refusal(s.order(cluster.Order{Job: launcher.Job{Input: `"` + key + `"`}}), "holds one of your keys")
		_, err := os.Stat(filepath.Dir(s.store.Dir.Path(run.Run)))
		s.equal(os.IsNotExist(err), true)
		s.equal(len(s.refs()), 0)
	},

	"a worker with another store gives up": func(s *site) {
		s.leader.Bucket = shared.Folder(s.TempDir())
		s.submit(ab)
		s.refusal(s.Wait(s.ctx, run), "is not in the worker's store")
	},

	"answers are kept, and the first stands": func(s *site) {
		s.submit(`{"name":"a","ask":true},{"name":"b","ask":true}`)
		parked := s.stops(journal.StatusParked)
		waiting := parked.Waiting()
		s.equal(len(waiting), 2)
		a, b := waiting[0].StepID, waiting[1].StepID
		s.refusal(s.answer(parked, "1", true), "is not waiting for an answer")
		s.must(s.answer(parked, b, false))
		s.must(s.answer(parked, b, false))
		s.refusal(s.answer(parked, b, true), "has been rejected already")
		s.resume()
		s.equal(len(s.stops(journal.StatusParked).Waiting()), 1)

		// This answer and its order come from someone who saw the run before the other.
		s.must(s.answer(parked, a, true))
		s.must(s.order(cluster.Order{After: len(parked.Events)}))
		s.stops(journal.StatusDone)
		s.gave(`["a:approved","b:rejected"]`)
	},

	"a cancel withdraws the questions and their answers": func(s *site) {
		s.submit(`{"name":"a","ask":true}`)
		parked := s.stops(journal.StatusParked)
		s.must(s.answer(parked, parked.Waiting()[0].StepID, true))
		s.must(s.Cancel(s.ctx, run))
		s.equal(len(mailbox.Read(s.stops(journal.StatusInterrupted), nil).Open()), 0)
		s.resume()
		s.equal(len(s.stops(journal.StatusParked).Waiting()), 1)
	},

	"a cancel stops the batches, and a resume keeps what they did": func(s *site) {
		s.helperModel.hold("b")
		s.submit(ab)
		s.awaitCalls(s.helperModel, "a b")
		s.eventually("a to be merged", func() bool { return len(cluster.OpenBatches(s.journal())) == 1 && s.journal().Step("2.1") != nil })
		s.must(s.Cancel(s.ctx, run))
		stop, err := journal.Decode[journal.RunInterrupted](s.stops(journal.StatusInterrupted).Last())
		s.must(err)
		s.equal(stop.Reason, journal.Canceled)
		s.resume()
		s.stops(journal.StatusDone)
		s.gave(`["a","b"]`)
		s.equal(s.helperModel.called(), "a b")
		s.equal(s.leaderModel.called(), "b first last")
	},

	"a leader that was taken over is fenced": func(s *site) {
		letGo := s.leaderModel.hold("first")
		s.submit(ab)
		s.awaitCalls(s.leaderModel, "first")
		heir, done := s.takeOver()
		s.must(<-done)
		events := len(s.journal().Events)
		letGo()
		s.refusal(s.Wait(s.ctx, run), shared.ErrFenced.Error())
		s.equal(len(s.journal().Events), events)
		s.gave(`["a","b"]`)
		s.equal(s.leaderModel.called(), "first")
		s.equal(heir.called(), "first last")
		s.equal(s.helperModel.called(), "a b")
		s.equal(errors.Is(s.leader.Lead(s.ctx, s.refs()[0], 1), shared.ErrFenced), true)
	},

	"a new leader lets the open batches finish": func(s *site) {
		letGo := s.helperModel.hold("a")
		s.submit(`{"name":"a"}`)
		s.awaitCalls(s.helperModel, "a")
		s.must(s.Drop(s.ctx, run))
		s.refusal(s.Wait(s.ctx, run), context.Canceled.Error())
		s.equal(s.journal().Status, journal.StatusRunning) // a worker that leaves does not end the run
		heir, done := s.takeOver()
		letGo()
		s.must(<-done)
		s.gave(`["a"]`)
		s.equal(heir.called(), "last")
		s.equal(s.helperModel.called(), "a")
		s.equal(errors.Is(s.helper.Batch(s.ctx, s.refs()[1], s.nextEpoch()), shared.ErrFenced), true) // it is sealed
	},

	"a new leader drops a batch that waits for other workers": func(s *site) {
		s.setMisrouted(true)
		s.submit(`{"name":"a"}`)
		s.eventually("a batch", func() bool { return len(s.refs()) == 2 })
		s.setMisrouted(false)
		_, done := s.takeOver()
		s.must(<-done)
		s.gave(`["a"]`)
		s.equal(s.helperModel.called(), "a")
	},

	"a batch that was taken over is fenced": func(s *site) {
		letGo := s.helperModel.hold("a")
		s.submit(`{"name":"a"}`)
		s.awaitCalls(s.helperModel, "a")
		batch := s.refs()[1]
		other, otherModel := s.newWorker("other")
		s.must(other.Batch(s.ctx, batch, s.nextEpoch()))
		s.equal(otherModel.called(), "a")
		letGo()
		s.refusal(s.Wait(s.ctx, batch), shared.ErrFenced.Error())
		s.stops(journal.StatusInterrupted) // this scheduler gives the batch up
		s.resume()
		s.stops(journal.StatusDone)
		s.gave(`["a"]`)
		s.equal(s.leaderModel.called(), "first last")
	},

	"a resume tries just the items that batches went on past": func(s *site) {
		s.helperModel.refused = "a"
		s.must(s.order(cluster.Order{Job: launcher.Job{Input: `{"all":true,"items":[` + ab + `]}`}}))
		s.equal(len(s.stops(journal.StatusDone).FailedItems()), 1)
		s.gave(`["","b"]`)
		s.resume()
		s.equal(len(s.stops(journal.StatusDone).FailedItems()), 0)
		s.gave(`["a","b"]`)
		s.equal(s.helperModel.called(), "a b")
		s.equal(s.leaderModel.called(), "a first last")
	},

	"the leader and the batches have a cache in the store": func(s *site) {
		cached := func(s *site, items string) journal.Spend {
			job := launcher.Job{Input: `{"items":[` + items + `]}`, Options: astralis.Options{Cache: true, Budget: astralis.Budget{ModelCalls: 4}}}
			s.must(s.order(cluster.Order{Job: job}))
			return s.stops(journal.StatusDone).Spend()
		}
		s.equal(cached(s, ab).Calls, 4)
		later := newSite(s.T, s.program)
		s.must(os.CopyFS(filepath.Join(string(later.store.Dir), ".cache"), os.DirFS(filepath.Join(string(s.store.Dir), ".cache"))))
		s.equal(cached(later, ab+`,{"name":"c"}`).Cached, 4)
		later.gave(`["a","b","c"]`)
		s.equal(later.leaderModel.called(), "")
		s.equal(later.helperModel.called(), "c")
	},

	"a run waits out a rate limit that another on its worker has met": func(s *site) {
		refusedCall := pace.Turn{Call: pace.Call{Model: "busy/m"}, Began: time.Now()}
		pace.Process.Done(pace.Outcome{Turn: refusedCall, Refused: true, RetryAfter: time.Hour})
		var waits atomic.Bool
		s.leader.Observer = func(string) func(journal.Event) {
			return func(e journal.Event) {
				if strings.Contains(string(e.Data), "busy/m has met a rate limit") {
					waits.Store(true)
				}
			}
		}
		s.must(s.order(cluster.Order{Job: launcher.Job{Input: `{"items":[]}`, Options: astralis.Options{Model: "busy/m"}}}))
		s.eventually("the run to wait", waits.Load)
		s.must(s.Cancel(s.ctx, run))
		s.stops(journal.StatusInterrupted)
		s.equal(s.leaderModel.called(), "")
	},

	"a batch whose process dies stops the run": func(s *site) {
		s.submit(`{"name":"a","exit":true}`)
		stop, err := journal.Decode[journal.RunInterrupted](s.stops(journal.StatusInterrupted).Last())
		s.must(err)
		s.equal(stop.Reason, journal.Crashed)
		s.refusal(errors.New(stop.Message), cluster.ErrCrashed.Error()+" on worker helper")
	},
}

func TestProtocol(t *testing.T) {
	for _, setting := range clitest.Env(t.TempDir()) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	program, err := launcher.Build(t.Context(), "testdata/workflow.go", nil)
	if err != nil {
		t.Fatal(err)
	}
	program.Stderr = io.Discard
	maps.Copy(protocolTests, waitingTests)
	for name, test := range protocolTests {
		t.Run(name, func(t *testing.T) { test(newSite(t, program)) })
	}
}
