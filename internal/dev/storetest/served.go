package storetest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// patience is how long a test waits for what must happen.
const patience = time.Minute

// RunServed is [Run] for a [store.Served], with the checks of what that adds. Open
// returns two stores on the same runs, as two processes would have, and those must be empty.
func RunServed(t *testing.T, open func(*testing.T) (a, b store.Served)) {
	Run(t, func(t *testing.T) store.Store {
		s, _ := open(t)
		return s
	})
	for name, test := range map[string]func(t *testing.T, a, b store.Served){
		"submit": testSubmit, "locked": testLocked, "find": testFind, "due": testDue, "order": testOrder,
		"mail wakes": testMailWakes, "diverged": testDiverged, "taken once": testTakenOnce, "watch": testWatch,
	} {
		t.Run(name, func(t *testing.T) {
			a, b := open(t)
			test(t, a, b)
		})
	}
}

// Submit creates a run of the workflow "w" that has no lease, with events after its first.
func Submit(t testing.TB, s store.Served, runID string, events ...journal.Payload) {
	t.Helper()
	submitAt(t, s, runID, "w", time.Time{}, events...)
}

// submitAt is [Submit] with a workflow, and a time for the events unless that is zero.
func submitAt(t testing.TB, s store.Served, runID, workflow string, at time.Time, payloads ...journal.Payload) {
	t.Helper()
	var events []journal.Event
	for _, p := range slices.Insert(payloads, 0, journal.Payload(journal.RunStart{Workflow: workflow, Input: []byte("{}")})) {
		data, err := json.Marshal(p)
		expect(t, err, nil)
		events = append(events, journal.Event{Type: p.EventType(), Time: at, Data: data})
	}
	expect(t, s.Submit(t.Context(), runID, func(w *journal.Writer) error { return w.Append(events) }), nil)
}

// Takes requires that a worker with the given code gets just these runs of the workflow "w",
// in any order. It holds their leases until the test ends.
func Takes(t *testing.T, s store.Served, code string, runIDs ...string) []*store.Lease {
	t.Helper()
	leases, got := take(t, s, store.Want{Workflows: []string{"w"}, Code: code, Max: 100})
	slices.Sort(got)
	sameIDs(t, got, runIDs...)
	return leases
}

func take(t *testing.T, s store.Served, want store.Want) (leases []*store.Lease, runIDs []string) {
	t.Helper()
	leases, err := s.Take(t.Context(), want)
	expect(t, err, nil)
	for _, lease := range leases {
		t.Cleanup(func() { _ = lease.Writer.Close() }) // the test may have closed it
		runIDs = append(runIDs, lease.Run.ID)
	}
	return leases, runIDs
}

func sameIDs(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got the runs %q, want %q", got, want)
	}
}

// leave ends a lease with a last event.
func leave(t *testing.T, w *journal.Writer, last journal.Payload) {
	t.Helper()
	expect(t, errors.Join(add(w, last), w.Close()), nil)
}

func hasStatus(t *testing.T, s store.Store, runID string, want journal.Status) {
	t.Helper()
	summary, err := s.Summary(t.Context(), runID)
	expect(t, err, nil)
	if summary.Status != want {
		t.Fatalf("run %s is %s, want %s", runID, summary.Status, want)
	}
}

var (
	queued = journal.RunQueued{}
	done   = journal.RunEnd{Output: []byte("1")}
)

func testSubmit(t *testing.T, a, b store.Served) {
	ctx := t.Context()
	write := func(w *journal.Writer) error {
		_, put := store.NewRecorder(w, nil).Blobs().PutBlob([]byte("file"))
		return errors.Join(put, add(w, journal.RunStart{Workflow: "w", Input: []byte("{}")}), add(w, queued))
	}
	refused := errors.New("refused")
	expect(t, a.Submit(ctx, "run", func(w *journal.Writer) error { return errors.Join(write(w), refused) }), refused)
	_, err := b.Summary(ctx, "run")
	expect(t, err, fs.ErrNotExist)

	var both sync.WaitGroup
	var first, second error
	both.Go(func() { first = a.Submit(ctx, "run", write) })
	both.Go(func() { second = b.Submit(ctx, "run", write) })
	both.Wait()
	if (first == nil) == (second == nil) {
		t.Fatalf("the same id gave %v and %v", first, second)
	}
	expect(t, errors.Join(first, second), fs.ErrExist)
	hasStatus(t, b, "run", journal.StatusQueued)
	lease := Takes(t, b, "", "run")[0]
	file, err := lease.Run.Blobs.Blob(store.Hash([]byte("file")))
	if string(file) != "file" || err != nil || len(lease.Run.Events) != 2 || lease.Writer.Len() != 2 {
		t.Errorf("the run has %d events, and the blob %q, %v", len(lease.Run.Events), file, err)
	}
	if a.Submit(ctx, "../up", write) == nil {
		t.Error("an id that leads out was accepted")
	}
}

func testLocked(t *testing.T, a, b store.Served) {
	w := Start(t, a, "run")
	_, _, err := b.Open(t.Context(), "run")
	expect(t, err, journal.ErrLocked)
	Takes(t, b, "")
	hasStatus(t, b, "run", journal.StatusRunning)
	expect(t, w.Close(), nil)
	hasStatus(t, b, "run", journal.StatusCrashed)
}

func testFind(t *testing.T, a, b store.Served) {
	day := func(n int) time.Time { return time.Date(2020, 1, n, 0, 0, 0, 0, time.UTC) }
	submitAt(t, a, "oldest", "w", day(1), done)
	submitAt(t, a, "Twin_", "w", day(2), journal.RunParked{})
	submitAt(t, a, "twin1", "other", day(2), journal.RunParked{})
	submitAt(t, a, "twin2", "w", day(2), queued)
	submitAt(t, a, "crashed", "w", day(3))
	submitAt(t, a, "failed", "w", day(4), journal.RunError{})
	submitAt(t, a, "interrupted", "w", day(5), journal.RunInterrupted{Reason: journal.Canceled})
	Start(t, a, "running")
	empty, err := a.Create(t.Context(), "empty")
	expect(t, err, nil)
	defer empty.Close()

	finds := func(q store.Query, want ...string) {
		t.Helper()
		found, err := b.Find(t.Context(), q)
		expect(t, err, nil)
		var got []string
		for _, summary := range found {
			got = append(got, summary.ID)
			if alone, _ := b.Summary(t.Context(), summary.ID); alone != summary {
				t.Errorf("found %+v, whose summary is %+v", summary, alone)
			}
		}
		sameIDs(t, got, want...)
	}
	in := func(statuses ...journal.Status) []journal.Status { return statuses }
	finds(store.Query{}, "running", "interrupted", "failed", "crashed", "twin2", "twin1", "Twin_", "oldest")
	finds(store.Query{Limit: 2}, "running", "interrupted")
	finds(store.Query{After: "twin2", Limit: 2}, "twin1", "Twin_")
	finds(store.Query{After: "oldest"})
	finds(store.Query{Statuses: in(journal.StatusRunning)}, "running")
	finds(store.Query{Statuses: in(journal.StatusCrashed)}, "crashed")
	finds(store.Query{Statuses: in(journal.StatusDone, journal.StatusParked, journal.StatusDone)}, "twin1", "Twin_", "oldest")
	finds(store.Query{Statuses: in(journal.StatusParked), Workflow: "w", After: "failed"}, "Twin_")
	finds(store.Query{Workflow: "other"}, "twin1")
	finds(store.Query{Workflow: "none"})
	finds(store.Query{Prefix: "twin"}, "twin2", "twin1")
	finds(store.Query{Prefix: "twin_"})
	finds(store.Query{Prefix: "twin", Limit: 1}, "twin2")
	finds(store.Query{Prefix: "twin", After: "twin2"}, "twin1")
	finds(store.Query{Prefix: "twin", Workflow: "w"}, "twin2")
	finds(store.Query{Prefix: "twin", Statuses: in(journal.StatusParked)}, "twin1")
	_, err = b.Find(t.Context(), store.Query{After: "none"})
	expect(t, err, fs.ErrNotExist)
}

func testDue(t *testing.T, a, b store.Served) {
	Takes(t, b, "") // what follows is news to b
	Submit(t, a, "crashed")
	Submit(t, a, "queued", queued)
	Submit(t, a, "woken", journal.RunParked{Wake: time.Now().Add(-time.Hour)})
	Submit(t, a, "asleep", journal.RunParked{Wake: time.Now().Add(time.Hour)})
	Submit(t, a, "waits", journal.RunParked{})
	Submit(t, a, "done", done)
	Submit(t, a, "failed", journal.RunError{})
	Submit(t, a, "unknown", journal.RunInterrupted{Reason: journal.UnknownOutcome})
	submitAt(t, a, "other", "other", time.Time{}, queued)
	for _, lease := range Takes(t, b, "", "crashed", "queued", "woken") {
		Takes(t, a, "")
		leave(t, lease.Writer, done)
	}
	Takes(t, a, "")
}

func testOrder(t *testing.T, a, b store.Served) {
	ago := func(hours time.Duration) time.Time { return time.Now().Add(-hours * time.Hour) }
	submitAt(t, a, "third", "w", ago(9), journal.RunParked{Wake: ago(1)})
	submitAt(t, a, "first", "w", ago(3), queued)
	submitAt(t, a, "second", "other", ago(2), queued)
	want := store.Want{Workflows: []string{"w", "other"}, Max: 2}
	_, got := take(t, b, want)
	sameIDs(t, got, "first", "second")
	_, got = take(t, b, want)
	sameIDs(t, got, "third")
}

// testMailWakes has a message come before a run parks, and after.
func testMailWakes(t *testing.T, a, b store.Served) {
	w := Start(t, a, "run")
	post(t, b, "run", "1")
	Takes(t, b, "")
	leave(t, w, journal.RunParked{})
	leave(t, Takes(t, b, "", "run")[0].Writer, journal.RunParked{Mail: 1, Wake: time.Now().Add(time.Hour)})
	Takes(t, a, "")
	post(t, b, "run", "2")
	lease := Takes(t, a, "", "run")[0]
	mail, err := store.MailOf(store.NewRecorder(lease.Writer, nil).Blobs())
	if len(mail) != 2 || err != nil || fmt.Sprintf("%s", lease.Mail) != "[1 2]" {
		t.Errorf("the lease has the mail %s, and its writer finds %s, %v", lease.Mail, mail, err)
	}
	leave(t, lease.Writer, done)
	post(t, b, "run", "3")
	Takes(t, a, "")
}

func testDiverged(t *testing.T, a, b store.Served) {
	diverged := func(tried ...string) *journal.RunInterrupted {
		return &journal.RunInterrupted{Reason: journal.Diverged, Tried: tried}
	}
	Submit(t, a, "parked", journal.RunParked{Stopped: diverged("v1", "v2")})
	Submit(t, a, "stopped", diverged("v1"))
	Submit(t, a, "not served", diverged())
	Takes(t, b, "v1")
	leave(t, Takes(t, b, "v2", "stopped")[0].Writer, diverged("v1", "v2"))
	Takes(t, a, "v2")
	Takes(t, a, "v3", "parked", "stopped")
	Takes(t, b, "v3")
}

func testTakenOnce(t *testing.T, a, b store.Served) {
	const runs = 12
	for i := range runs {
		Submit(t, a, fmt.Sprint(i), queued)
	}
	var workers sync.WaitGroup
	for _, s := range []store.Served{a, b, a, b} {
		workers.Go(func() {
			for {
				leases, err := s.Take(t.Context(), store.Want{Workflows: []string{"w"}, Max: 2})
				for _, lease := range leases {
					err = errors.Join(err, add(lease.Writer, done), lease.Writer.Close())
				}
				if err != nil {
					t.Error(err)
				}
				if err != nil || len(leases) == 0 {
					return
				}
			}
		})
	}
	workers.Wait()
	list, err := b.List(t.Context())
	expect(t, err, nil)
	list = slices.DeleteFunc(list, func(s journal.Summary) bool { return s.Events != 3 })
	if len(list) != runs {
		t.Errorf("%d runs of %d were taken just once", len(list), runs)
	}
}

// testWatch looks only when it is told to, so a change that gives no value fails it.
func testWatch(t *testing.T, a, b store.Served) {
	ctx := t.Context()
	sees := func(change store.Change, runID string, act func(), look func() bool) {
		t.Helper()
		changed := b.Watch(ctx, change, runID)
		act()
		for timeout := time.After(patience); ; {
			select {
			case <-changed:
			case <-timeout:
				t.Fatalf("no value came for the change %d", change)
			}
			if look() {
				return
			}
		}
	}
	w := Start(t, a, "run")
	sees(store.NewMail, "run", func() { post(t, a, "run", "1") }, func() bool {
		mail, _ := b.Mail(ctx, "run")
		return len(mail) == 1
	})
	sees(store.NewMail, "run", func() {}, func() bool { return true }) // of the mail from before
	sees(store.NewEvents, "run", func() {
		_, err := w.Write("", journal.RunResumed{}) // with no sync
		expect(t, err, nil)
	}, func() bool {
		summary, _ := b.Summary(ctx, "run")
		return summary.Events == 2
	})
	sees(store.Rest, "run", func() { leave(t, w, journal.RunParked{Mail: 1}) }, func() bool {
		summary, _ := b.Summary(ctx, "run")
		return summary.Status == journal.StatusParked
	})
	sees(store.Due, "", func() {
		Submit(t, a, "sleeper", journal.RunParked{Wake: time.Now().Add(100 * time.Millisecond)})
	}, func() bool {
		leases, _ := take(t, b, store.Want{Workflows: []string{"w"}, Max: 1})
		return len(leases) == 1
	})
}
