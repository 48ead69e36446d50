// Package storetest checks that a [store.Store] keeps the contract of that interface.
package storetest

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// Run checks the stores that open returns, each of which must be empty.
func Run(t *testing.T, open func(*testing.T) store.Store) {
	for name, test := range map[string]func(*testing.T, store.Store){
		"ids": testIDs, "lease": testLease, "read": testRead, "list": testList, "blobs": testBlobs,
		"bytes": testBytes, "mail": testMail, "posts": testPostsTakeTurns,
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t)) })
	}
}

// Start creates a run with one event, and holds its lease until the test ends.
func Start(t *testing.T, s store.Store, runID string) *journal.Writer {
	t.Helper()
	w, err := s.Create(t.Context(), runID)
	expect(t, err, nil)
	t.Cleanup(func() { _ = w.Close() }) // the test may have closed it
	expect(t, add(w, journal.RunStart{Workflow: "w", Input: []byte("{}")}), nil)
	return w
}

func add(w *journal.Writer, p journal.Payload) error {
	_, err := w.Write("", p)
	return errors.Join(err, w.Sync())
}

func expect(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func testIDs(t *testing.T, s store.Store) {
	ctx := t.Context()
	_, _, err := s.Open(ctx, "run")
	expect(t, err, fs.ErrNotExist)
	_, err = s.Read(ctx, "run", 0)
	expect(t, err, fs.ErrNotExist)
	_, err = s.Summary(ctx, "run")
	expect(t, err, fs.ErrNotExist)
	expect(t, Start(t, s, "run").Close(), nil)
	_, err = s.Create(ctx, "run")
	expect(t, err, fs.ErrExist)
	for _, id := range []string{"", ".", "../up", "a/b"} {
		_, created := s.Create(ctx, id)
		_, put := s.PutBlob(ctx, id, nil)
		if created == nil || put == nil {
			t.Errorf("the id %q gave %v and %v", id, created, put)
		}
	}
}

// testLease allows a store either to refuse the second writer or to fence off the first.
func testLease(t *testing.T, s store.Store) {
	first := Start(t, s, "run")
	second, past, err := s.Open(t.Context(), "run")
	if errors.Is(err, journal.ErrLocked) {
		expect(t, first.Close(), nil)
		second, past, err = s.Open(t.Context(), "run")
	}
	expect(t, err, nil)
	if add(first, journal.RunResumed{}) == nil {
		t.Error("the first writer can still write")
	}
	if past.ID != "run" || len(past.Events) != 1 || second.Len() != 1 {
		t.Errorf("the second writer found %d events of run %q, and counts %d", len(past.Events), past.ID, second.Len())
	}
	expect(t, add(second, journal.RunEnd{Output: []byte("1")}), nil)
	expect(t, second.Close(), nil)
	third, past, err := s.Open(t.Context(), "run")
	expect(t, err, nil)
	defer third.Close()
	if len(past.Events) != 2 || past.Status != journal.StatusDone {
		t.Errorf("the run has %d events, and is %s", len(past.Events), past.Status)
	}
}

func testRead(t *testing.T, s store.Store) {
	w := Start(t, s, "run")
	expect(t, add(w, journal.RunResumed{}), nil)
	var cursors []store.Cursor
	for after, want := range [][]int{{1, 2}, {2}, nil, nil} {
		events, err := s.Read(t.Context(), "run", after)
		expect(t, err, nil)
		defer events.Close()
		yields(t, events, want...)
		cursors = append(cursors, events)
	}
	expect(t, add(w, journal.RunResumed{}), nil)
	expect(t, add(w, journal.RunResumed{}), nil)
	yields(t, cursors[0], 3, 4)
	yields(t, cursors[3], 4)
}

// yields requires that a cursor gives the events with these seqs, and then has nothing new.
func yields(t *testing.T, events store.Cursor, seqs ...int) {
	t.Helper()
	for _, seq := range seqs {
		e, err := events.Next()
		for deadline := time.Now().Add(patience); errors.Is(err, io.EOF) && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			e, err = events.Next() // a shared store may lag
		}
		expect(t, err, nil)
		if e.Seq != seq {
			t.Fatalf("got event %d, want %d", e.Seq, seq)
		}
	}
	_, err := events.Next()
	expect(t, err, io.EOF)
}

// testBytes has data that a store would change if it kept JSON by its meaning.
func testBytes(t *testing.T, s store.Store) {
	const data = `{"z":1.0, "a":"\u0000\u00e9é","n":12345678901234567890123}`
	w := Start(t, s, "run")
	expect(t, w.Append([]journal.Event{{Type: "custom", Data: []byte(data)}}), nil)
	expect(t, w.Close(), nil)
	events, err := s.Read(t.Context(), "run", 1)
	expect(t, err, nil)
	defer events.Close()
	read, err := events.Next()
	expect(t, err, nil)
	w, past, err := s.Open(t.Context(), "run")
	expect(t, err, nil)
	defer w.Close()
	if string(read.Data) != data || string(past.Last().Data) != data {
		t.Errorf("the data is read as %s, and opened as %s", read.Data, past.Last().Data)
	}
}

func testList(t *testing.T, s store.Store) {
	if list, err := s.List(t.Context()); len(list) > 0 || err != nil {
		t.Fatalf("an empty store lists %v, %v", list, err)
	}
	Start(t, s, "running")
	expect(t, add(Start(t, s, "done"), journal.RunEnd{Output: []byte("1")}), nil)
	list, err := s.List(t.Context())
	expect(t, err, nil)
	for events, status := range []journal.Status{journal.StatusRunning, journal.StatusDone} {
		got, err := s.Summary(t.Context(), string(status))
		expect(t, err, nil)
		if got.Status != status || got.Events != events+1 || got.Workflow != "w" || !slices.Contains(list, got) || len(list) != 2 {
			t.Errorf("the summary is %+v, and the list %+v", got, list)
		}
	}
}

func testBlobs(t *testing.T, s store.Store) {
	Start(t, s, "run")
	const text = "any\x00bytes"
	for _, hash := range []string{store.Hash([]byte(text)), "../" + journal.FileName, ""} {
		_, err := s.Blob(t.Context(), "run", hash)
		expect(t, err, fs.ErrNotExist)
	}
	for range 2 {
		hash, err := s.PutBlob(t.Context(), "run", []byte(text))
		expect(t, err, nil)
		data, err := s.Blob(t.Context(), "run", hash)
		if hash != store.Hash([]byte(text)) || string(data) != text || err != nil {
			t.Errorf("the blob %s is %q, %v", hash, data, err)
		}
	}
}
