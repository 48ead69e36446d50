package temporal_test

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/journal"
)

func TestOnTemporal(t *testing.T) {
	address := startServer(t)
	// The first build may take minutes, which no wait below allows for.
	first := newSite(t, address, "echo")
	first.astralis("run", first.workflow, "--input", `{"items":0,"concurrency":1}`).exits(t, 0)
	tests := map[string]func(*site){
		"a worker is killed":          func(s *site) { workerEnds(s, 1, syscall.SIGKILL) },
		"the leader is killed":        func(s *site) { workerEnds(s, 0, syscall.SIGKILL) },
		"the leader is told to leave": func(s *site) { workerEnds(s, 0, syscall.SIGTERM) },
		"a worker is only slow":       slowWorker,
		"an effect is cut short":      effectCutShort,
		"budgets":                     budgets,
		"approvals":                   approvals,
		"cancel":                      cancel,
		"an item fails":               itemFails,
		"an item ends its process":    itemExits,
		"S3":                          onS3,
		"files":                       files,
		"files on S3":                 filesOnS3,
		"TLS and an API key":          overTLS,
		"keys":                        keysStay,
		"a deadline":                  deadline,
		"no worker yet":               noWorkerYet,
		"observability":               observed,
		"a later command":             laterCommand,
		"answers at once":             answersAtOnce,
		"a stale worker":              staleWorker,
		"a deployment":                deployment,
		"a mistyped queue":            mistypedQueue,
		"retries":                     retries,
		"mistakes":                    mistakes,
		"typed values":                typedValues,
		"a program submits":           programSubmits,
		"timers and answers":          timersAndAnswers,
	}
	// They mostly wait, so more of them go at once than t.Parallel would allow.
	var running sync.WaitGroup
	defer running.Wait()
	room := make(chan struct{}, 6)
	for _, name := range slices.Sorted(maps.Keys(tests)) { // the longest happen to come early
		room <- struct{}{}
		running.Go(func() {
			defer func() { <-room }()
			t.Run(name, func(t *testing.T) { tests[name](newSite(t, address, "echo")) })
		})
	}
}

func workerEnds(s *site, victim int, signal syscall.Signal) {
	const input, items, concurrency, slots = `{"items":100,"concurrency":16}`, 100, 16, 4
	held, letGo := s.hold(24)
	holds := func(workers int64) {
		eventually(s.T, fmt.Sprint("a call in each slot of ", workers, " workers"), func() bool { return held.Load() == workers*slots })
	}
	worker := func() *process { return s.worker("--slots", fmt.Sprint(slots)) }
	workers, run := []*process{worker()}, s.run(input) // so the first one leads
	holds(1)
	workers = append(workers, worker(), worker())
	holds(3)
	if signal == syscall.SIGKILL {
		s.kill(workers[victim])
		holds(2)
	} else {
		workers[victim].signal(s.T, signal)
		eventually(s.T, "the next leader", func() bool { return s.leaders() > 1 })
	}
	letGo()

	output := run.exits(s.T, 0)
	merged, calls := s.journal(), len(s.model.Requests())
	if spent := merged.Spend().Calls; spent < calls || spent > items+concurrency {
		s.Errorf("the journal counts %d calls and the model had %d, for %d items", spent, calls, items)
	}
	if most := mostAtOnce(merged); most < 2 || most > concurrency {
		s.Errorf("%d items ran at once, with a concurrency of %d", most, concurrency)
	}
	equal(s.T, len(batchesBy(merged)), 3)
	equal(s.T, len(cluster.OpenBatches(merged)), 0)
	equal(s.T, merged.Step("1.1").Attempt > 1 || victim != 0, true)
	if signal == syscall.SIGTERM {
		workers[victim].exits(s.T, 0)
	}
	s.likeLocal(merged.ID, input, output)
}

func batchesBy(run *journal.Run) map[string]int {
	count := map[string]int{}
	for _, e := range run.Events {
		if end, err := journal.Decode[journal.BatchEnd](e); err == nil && end.Worker != "" {
			count[end.Worker]++
		}
	}
	return count
}

func mostAtOnce(run *journal.Run) (most int) {
	items := run.Step("1.1").Children
	for _, a := range items {
		n := 0
		for _, b := range items {
			if !b.Start.Time.After(a.Start.Time) && b.Outcome.Time.After(a.Start.Time) {
				n++
			}
		}
		most = max(most, n)
	}
	return most
}

func slowWorker(s *site) {
	held, letGo := s.hold(0)
	slow, run := s.worker(), s.run(`{"items":4,"concurrency":1,"send":true}`, impatient)
	eventually(s.T, "the first call", func() bool { return held.Load() == 1 })
	slow.freeze(s.T)
	letGo()
	s.worker()
	run.exits(s.T, 0)
	events, calls := len(s.journal().Events), len(s.model.Requests())

	// It wakes to the reply that it was waiting for, with an effect as its next step.
	slow.signal(s.T, syscall.SIGCONT)
	s.run(`{"items":0,"concurrency":1}`).exits(s.T, 0)
	slow.stop(s.T)
	equal(s.T, fmt.Sprint(s.sent()), "[0 1 2 3]")
	equal(s.T, len(s.model.Requests()), calls)
	equal(s.T, len(s.journal().Events), events)
}

func effectCutShort(s *site) {
	const input = `{"items":4,"concurrency":1,"send":true,"hold":[1]}`
	worker, run := s.worker(), s.run(input)
	eventually(s.T, "the effect", func() bool { return len(s.sent()) == 2 })
	s.kill(worker)
	s.worker()
	run.exits(s.T, 1, "may or may not have acted", "--redo 1.1.2.2 --temporal")
	equal(s.T, fmt.Sprint(s.sent()), "[0 1 2 3]")

	s.release()
	output := s.remotely("resume", "last", "--redo", "1.1.2.2").exits(s.T, 0)
	equal(s.T, fmt.Sprint(s.sent()), "[0 1 1 2 3]")
	equal(s.T, len(s.model.Requests()), 4)
	s.likeLocal(s.journal().ID, input, output)
}

func budgets(s *site) {
	const input = `{"items":60,"concurrency":4}`
	s.worker("--slots", "2")
	s.worker("--slots", "2")
	s.run(input, "--max-model-calls", "13").exits(s.T, 1, "the budget of 13 model calls", "--max-model-calls MORE")
	equal(s.T, len(s.model.Requests()), 13)

	// A call costs 110 tokens and $0.0002.
	s.remotely("resume", "last", "--max-model-calls", "60", "--budget-tokens", "3400").exits(s.T, 1, "the budget of 3400 tokens")
	if calls := len(s.model.Requests()); calls < 28 || calls > 30 {
		s.Fatalf("%d calls on 3400 tokens", calls)
	}
	s.remotely("resume", "last", "--budget-tokens", "900000", "--budget-usd", "0.009").exits(s.T, 1, "the budget of $0.009")
	if calls := len(s.model.Requests()); calls < 40 || calls > 45 {
		s.Fatalf("%d calls on $0.009", calls)
	}
	output := s.remotely("resume", "last", "--budget-usd", "5").exits(s.T, 0, "spent: 60 model calls, 6600 tokens")
	equal(s.T, len(s.model.Requests()), 60)
	s.likeLocal(s.journal().ID, input, output)
}

func approvals(s *site) {
	s.worker()
	s.run(`{"items":6,"concurrency":3,"send":true,"ask":[1,4]}`).exits(s.T, 3, "--step 1.1.2.2 --temporal", "--step 1.1.5.2 --temporal")
	equal(s.T, fmt.Sprint(s.sent()), "[0 2 3 5]")
	s.astralis("approve", "last", "--step", "1.1.2.2").exits(s.T, 1, "add --temporal ADDRESS")
	s.remotely("approve", "last", "--step", "1.1.1.2").exits(s.T, 1, "is not waiting for an answer")
	s.remotely("approve", "last", "--step", "1.1.2.2").exits(s.T, 3)
	s.remotely("reject", "last", "--note", "too soon").exits(s.T, 1, "item 4", "not approved: too soon")
	equal(s.T, fmt.Sprint(s.sent()), "[0 1 2 3 5]")
	equal(s.T, len(s.model.Requests()), 6)

	s.remotely("resume", "last").exits(s.T, 3) // the answer that was used is not used again
	s.remotely("cancel", "last").exits(s.T, 0)
	equal(s.T, s.journal().Status, journal.StatusInterrupted)
}

func cancel(s *site) {
	const input = `{"items":8,"concurrency":2}`
	s.model.SetScript("when ticket-7\nhang\nwhen ticket\necho")
	worker, run := s.worker(), s.run(input)
	s.awaitCalls(8)
	run.signal(s.T, syscall.SIGINT)
	run.exits(s.T, 130, "The run goes on")
	if listed := s.astralis("runs").exits(s.T, 0); !strings.Contains(listed, "running") {
		s.Fatal(listed)
	}
	s.remotely("resume", "last").exits(s.T, 1, "is still going")
	attached := s.astralis("attach", "last")
	s.remotely("cancel", "last").exits(s.T, 0, "has stopped")
	attached.exits(s.T, 130, "the run was canceled")
	equal(s.T, s.journal().Spend().Calls, 8)

	s.model.SetScript("echo")
	output := s.remotely("resume", "last").exits(s.T, 0)
	s.likeLocal(s.journal().ID, input, output)
	worker.stop(s.T)
	equal(s.T, strings.Contains(worker.stderr.String(), "Activity error"), false)
}

func itemFails(s *site) {
	const input = `{"items":40,"concurrency":1,"fail":[2]}`
	s.worker()
	s.run(input).exits(s.T, 1, `item 2: step 1.1.3 (worker "items[2]") failed: no such customer`)
	equal(s.T, len(s.model.Requests()), 3)
	s.astralis("replay", "last").exits(s.T, 1, "no such customer")
	s.release()
	output := s.remotely("resume", "last").exits(s.T, 0)
	equal(s.T, len(s.model.Requests()), 40)
	s.likeLocal(s.journal().ID, input, output)
}

func itemExits(s *site) {
	s.worker()
	s.run(`{"items":3,"concurrency":1,"exit":[1]}`).exits(s.T, 1, "could not be finished", "status 7")
	s.release()
	s.remotely("resume", "last").exits(s.T, 0)
	equal(s.T, len(s.model.Requests()), 3)
}

func onS3(s *site) {
	const input = `{"items":12,"concurrency":4}`
	query := startS3(s.T)
	s.env = append(s.env, "AWS_ACCESS_KEY_ID=dummy-id", "AWS_SECRET_ACCESS_KEY=dummy-secret")
	s.store = []string{"--runs-dir", "s3://team/runs" + query}

	s.model.SetScript("when ticket-11\nonce hang\necho\nwhen ticket\necho")
	worker := s.worker()
	id := strings.TrimSpace(s.run(input, "--detach", impatient).exits(s.T, 0))
	eventually(s.T, "the last call", func() bool {
		return slices.ContainsFunc(s.model.Requests(), func(body []byte) bool { return bytes.Contains(body, []byte("ticket-11")) })
	})
	attached := s.astralis("attach", id)
	worker.signal(s.T, syscall.SIGKILL)
	s.worker()
	attached.exits(s.T, 0)
	output := s.remotely("resume", id).exits(s.T, 0)
	equal(s.T, attached.stdout.String(), output)
	s.likeLocal(id, input, output)

	// Someone else, who has no copy yet.
	s.env = append(s.env, "XDG_CACHE_HOME="+s.TempDir())
	if listed := s.astralis("runs").exits(s.T, 0); !strings.Contains(listed, id+"  done") {
		s.Fatal(listed)
	}
	s.astralis("run", s.workflow).exits(s.T, 1, "only workers write")
	s.store, s.env = nil, append(s.env, "XDG_CACHE_HOME="+s.TempDir())
	if shown := s.astralis("journal", "s3://team/runs/"+id+query).exits(s.T, 0); !strings.Contains(shown, "items[11]") {
		s.Fatal(shown)
	}
	s.astralis("journal", "s3://team/runs/other"+query).exits(s.T, 1, "there is no run at")
}

func overTLS(s *site) {
	const key = "temporal-key-for-tests"
	address := s.temporal[1]
	plain := &http.Transport{Protocols: new(http.Protocols)}
	plain.Protocols.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.Transport, proxy.ErrorHandler = plain, func(http.ResponseWriter, *http.Request, error) {}
	var refused atomic.Int64
	gate := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			refused.Add(1)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	gate.EnableHTTP2 = true
	gate.StartTLS()
	s.Cleanup(func() { gate.CloseClientConnections(); gate.Close() })
	ca := filepath.Join(s.dir, "ca.pem")
	must(s.T, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gate.Certificate().Raw}), 0o600))
	s.temporal[1], s.env = gate.Listener.Addr().String(), append(s.env, "TEMPORAL_TLS_SERVER_CA_CERT_PATH="+ca)

	s.worker().exits(s.T, 1, "Temporal at "+s.temporal[1])
	equal(s.T, refused.Load() > 0, true)
	s.env = append(s.env, "TEMPORAL_API_KEY="+key)
	s.worker()
	s.run(`{"items":2,"concurrency":2}`).exits(s.T, 0)

	// Temporal was told where the work is, and nothing of what it is.
	c, err := client.Dial(client.Options{HostPort: address})
	must(s.T, err)
	defer c.Close()
	run := s.journal()
	ids := []string{run.ID}
	for _, e := range run.Events {
		if batch, err := journal.Decode[journal.BatchStart](e); err == nil {
			ids = append(ids, run.ID+"/"+batch.Key)
		}
	}
	equal(s.T, len(ids), 3)
	for _, id := range ids {
		var history strings.Builder
		for events := c.GetWorkflowHistory(s.Context(), id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			e, err := events.Next()
			must(s.T, err)
			history.WriteString(e.String())
		}
		has := func(text string) bool { return strings.Contains(history.String(), text) }
		if !has(`\"order\"`) || slices.ContainsFunc([]string{"ticket-", "concurrency", key}, has) {
			s.Errorf("the history of %s is %s", id, &history)
		}
	}
}

func keysStay(s *site) {
	const key = "sk-only-the-workers-have-this"
	s.configure(`"baseUrl"`, `"apiKeyEnv": "MODEL_KEY", "baseUrl"`)
	without := slices.Clip(s.env)
	s.env = append(without, "MODEL_KEY="+key)
	s.worker()
	s.run(`{"items":1,"concurrency":1,"note":"`+key+`"}`).exits(s.T, 1, "holds one of your keys")
	s.env = without
	s.run(`{"items":3,"concurrency":2,"key":true}`).exits(s.T, 0)

	equal(s.T, bytes.Contains(s.model.Requests()[0], []byte(key)), true)
	must(s.T, filepath.WalkDir(filepath.Join(s.dir, ".astralis"), func(path string, _ fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte(key)) {
			s.Errorf("%s holds the key", path)
		}
		return err
	}))
}

func deadline(s *site) {
	s.model.SetScript("hang")
	s.worker()
	s.run(`{"items":9,"concurrency":2,"millis":1500}`).exits(s.T, 1, "deadline exceeded")
	s.astralis("replay", "last").exits(s.T, 1, "deadline exceeded")
	if calls := len(s.model.Requests()); calls > 2 {
		s.Errorf("%d calls", calls)
	}
}

func noWorkerYet(s *site) {
	id := strings.TrimSpace(s.run(`{"items":5,"concurrency":1}`, "--detach").exits(s.T, 0, "No worker serves the queue"))
	s.remotely("cancel", id).exits(s.T, 0, "It had not begun")
	s.remotely("cancel", "nothing").exits(s.T, 1, "no run has the id")
	run := s.run(`{"items":2,"concurrency":1}`, "--json")
	run.says(s.T, fmt.Sprintf("No worker serves the queue %q, so the run waits. Start one with: astralis worker %s %s", s.temporal[3], s.workflow, strings.Join(s.temporal, " ")))
	s.worker()
	events := run.exits(s.T, 0)
	written, err := os.ReadFile(journal.PathOf(filepath.Join(s.dir, ".astralis/runs"), s.journal().ID))
	must(s.T, err)
	equal(s.T, events, string(written))
	equal(s.T, len(s.model.Requests()), 2)
}

func observed(s *site) {
	const input = `{"items":3,"concurrency":2}`
	source := func() string {
		var summary struct{ Source string }
		must(s.T, json.Unmarshal([]byte(s.astralis("trace", "last").exits(s.T, 0)), &summary))
		return summary.Source
	}
	s.astralis("settings", "set", "observability", "on").exits(s.T, 0)
	s.worker()
	s.run(input, "--observability", "off").exits(s.T, 0)
	equal(s.T, source(), "journal")
	// A trace is read only if it has each event once.
	s.run(input).exits(s.T, 0)
	eventually(s.T, "the trace of a run that is followed", func() bool { return source() == "trace" })
	id := strings.TrimSpace(s.run(input, "--detach").exits(s.T, 0))
	eventually(s.T, "the trace of a detached run", func() bool {
		_, err := os.Stat(filepath.Join(s.dir, ".local/state/astralis/traces", id+".jsonl"))
		return err == nil
	})
}

func laterCommand(s *site) {
	worker := s.worker()
	s.run(`{"items":3,"concurrency":3,"send":true,"ask":[0,1,2]}`).exits(s.T, 3)
	worker.stop(s.T)

	// The run knows its queue, and answers wait for a worker side by side.
	answer := func(verb, step string, flags ...string) *process {
		return s.astralis(slices.Concat([]string{verb, "last", "--step", step}, flags, s.temporal[:2])...)
	}
	first, second := answer("approve", "1.1.1.2", "--detach"), answer("approve", "1.1.2.2")
	first.exits(s.T, 0, "No worker serves")
	second.says(s.T, "No worker serves")
	answer("reject", "1.1.3.2,1.1.1.2").exits(s.T, 1, "step 1.1.1.2", "has been approved already")
	s.remotely("resume", "last").exits(s.T, 1, "still waiting for a worker")
	worker = s.worker()
	second.exits(s.T, 3, "Step 1.1.3.2")
	equal(s.T, fmt.Sprint(s.sent()), "[0 1]")

	// A cancel takes back an answer that has not been used.
	worker.stop(s.T)
	third := answer("approve", "1.1.3.2").says(s.T, "No worker serves")
	cancel := s.remotely("cancel", "last").says(s.T, "The cancel is sent")
	s.worker()
	cancel.exits(s.T, 0)
	third.exits(s.T, 130, "step 1.1.3.2 has not taken your answer")
	s.remotely("resume", "last").exits(s.T, 3)
	equal(s.T, fmt.Sprint(s.sent()), "[0 1]")
}

func answersAtOnce(s *site) {
	s.worker()
	s.run(`{"items":4,"concurrency":4,"send":true,"ask":[0,1,2,3],"hold":[0]}`).exits(s.T, 3)
	first := s.remotely("approve", "last", "--step", "1.1.1.2")
	eventually(s.T, "the first effect", func() bool { return len(s.sent()) == 1 && s.journal().Status == journal.StatusRunning })

	// The rest come together, while the run is going on the first.
	later := []*process{s.remotely("approve", "last", "--step", "1.1.2.2", "--detach"), s.remotely("approve", "last", "--step", "1.1.3.2", "--detach")}
	for _, p := range later {
		p.exits(s.T, 0)
	}
	s.release()
	first.exits(s.T, 3, "Step 1.1.4.2")
	equal(s.T, fmt.Sprint(s.sent()), "[0 1 2]")
}

func staleWorker(s *site) {
	const input = `{"items":20,"concurrency":8,"fail":[19]}`
	s.version("old")
	stale := s.worker().says(s.T, "serves the queue")
	s.version("new")
	run := s.run(input).says(s.T, "has the run's code", fmt.Sprint("Worker ", stale.Process.Pid, "@"))
	s.worker()
	run.exits(s.T, 1, "no such customer")
	equal(s.T, len(batchesBy(s.journal())), 1)
	before := s.journal().Launch.Code

	// After a fix, a resume takes the source as it is now. Anyone else's keeps the run's.
	s.version("fixed")
	s.release()
	waiting := s.remotely("resume", "last").says(s.T, "so the run moves from the code "+before, "has the run's code")
	s.env = append(s.env, "XDG_STATE_HOME="+s.TempDir())
	output := s.remotely("resume", "last").exits(s.T, 0, "the run keeps its code, "+before)
	waiting.exits(s.T, 1, "a later command has taken the place")
	equal(s.T, strings.Count(output, "new-"), 20)
}

func deployment(s *site) {
	const input = `{"items":12,"concurrency":4}`
	held, letGo := s.hold(6)
	old, run := s.worker(), s.run(input)
	eventually(s.T, "a call that is held", func() bool { return held.Load() > 0 })
	before := s.workflow
	s.version("ticket")
	text, err := os.ReadFile(s.workflow)
	must(s.T, err)
	must(s.T, os.WriteFile(s.workflow, append(text, "\nvar release = 2\n"...), 0o600))
	s.worker().says(s.T, "serves the queue")
	s.kill(old)

	// The new worker leaves the run alone, until it is moved.
	run.says(s.T, "Or move the run", "astralis worker "+before)
	equal(s.T, s.journal().Launch.Code, s.journal().Start.Code)
	letGo()
	output := s.remotely("resume", "last", "--workflow", s.workflow).exits(s.T, 0)
	equal(s.T, s.journal().Launch.Code == s.journal().Start.Code, false)
	s.likeLocal(s.journal().ID, input, output)
}

func mistypedQueue(s *site) {
	s.worker()
	s.run(`{"items":1,"concurrency":1,"send":true,"ask":[0]}`).exits(s.T, 3)
	// Without the flag, the command that it advises would move the run back to the code that it began with.
	s.remotely("resume", "last", "--workflow", s.workflow).exits(s.T, 3, "--workflow ")
	s.astralis("approve", "last", "--temporal", s.temporal[1], "--task-queue", "typo", "--detach").exits(s.T, 0, `No worker serves the queue "typo"`)
	s.remotely("resume", "last").exits(s.T, 0)
	equal(s.T, fmt.Sprint(s.sent()), "[0]")
}

func retries(s *site) {
	const input = `{"items":1,"concurrency":1}`
	s.model.SetScript("status 503 busy")
	s.configure("{", `{"retries": 2, `)
	s.worker().says(s.T, "serves the queue")
	s.configure("", "")
	s.run(input, "--retries", "0").exits(s.T, 1, "busy", "--retries 0")
	equal(s.T, len(s.model.Requests()), 1)
	s.run(input).exits(s.T, 1, "busy")
	equal(s.T, len(s.model.Requests()), 1+3)
}

func mistakes(s *site) {
	s.worker("--runs-dir", s.TempDir())
	s.run(`{"items":1,"concurrency":1}`).exits(s.T, 1, "the same shared --runs-dir")

	s.temporal[3] += "-2"
	s.worker()
	s.astralis("run", s.workflow, "--temporal", s.temporal[1], "--task-queue", "").exits(s.T, 1, "--task-queue is empty")
	s.run(`{"items":"many"}`).exits(s.T, 1, "the input does not fit its schema")
	s.run(`{"items":1,"concurrency":1,"late":true}`).exits(s.T, 1, "define it at package level")
	s.astralis("run", s.workflow, "--input", `{"items":1,"concurrency":1,"fail":[0]}`).exits(s.T, 1)
	s.remotely("resume", "last").exits(s.T, 1, "was not started with --temporal")
}
