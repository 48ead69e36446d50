package journal

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
)

// ErrUnencodable means that an event was not written because of what it holds.
// The journal is as it was, and can still be written.
var ErrUnencodable = errors.New("can't be stored as JSON")

// A Store is where a journal's lines go.
type Store = runfile.Sink

// A Writer appends events to a journal. It is safe for concurrent use. After
// the store has failed once, it writes nothing more.
type Writer struct {
	runID, path string
	store       Store

	mu      sync.Mutex
	seq     int
	line    []byte
	err     error
	secrets redact.Set
	hide    func(string) string // may be nil
	observe func(Event)
}

// NewWriter returns a writer to a store that already holds the given number of
// events. Path says where that is. For files, use [Create] or [Open].
func NewWriter(store Store, path, runID string, events int) *Writer {
	return &Writer{store: store, path: path, runID: runID, seq: events}
}

// RunID returns the id of the run.
func (w *Writer) RunID() string { return w.runID }

// Path returns where the journal is.
func (w *Writer) Path() string { return w.path }

// Len returns how many events the journal holds.
func (w *Writer) Len() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seq
}

// Redact sets the values to keep out of later events.
func (w *Writer) Redact(secrets []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.secrets = redact.New(secrets...)
}

// RedactQuotes has the text that later [Verbatim] events quote go through hide,
// in place of the values given to [Writer.Redact]. It must not write to the journal.
func (w *Writer) RedactQuotes(hide func(text string) string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hide = hide
}

// Observe has f called with each later event once it is written, one at a time
// and in order. It must not write to the journal.
func (w *Writer) Observe(f func(Event)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.observe = f
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Write appends an event and returns its seq.
func (w *Writer) Write(stepID string, p Payload) (int, error) {
	data := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(data)
	data.Reset()
	if err := jsonx.Append(data, p); err != nil {
		return 0, fmt.Errorf("%s %w: %w", p.EventType(), ErrUnencodable, err)
	}
	return w.appendAs(Event{Type: p.EventType(), StepID: stepID, Data: data.Bytes()}, p)
}

// append adds a copy of an event of another journal.
func (w *Writer) append(e Event) (int, error) { return w.appendAs(e, nil) }

// appendAs adds an event whose data is that of p, which may be nil.
func (w *Writer) appendAs(e Event, p Payload) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return 0, w.err
	}
	e.Seq, e.RunID = w.seq+1, w.runID
	if e.Time.IsZero() {
		e.Time = time.Now().UTC().Truncate(time.Microsecond)
	}
	if clean, changed := w.withoutSecrets(e, p); changed {
		e.Data, e.Redacted = clean, true
	}
	w.line = e.AppendLine(w.line[:0])
	if err := checkLength(e.Type, w.line); err != nil {
		w.line = nil
		return 0, err
	}
	if _, w.err = w.store.Write(w.line); w.err != nil {
		return 0, w.err
	}
	w.seq++
	if w.observe != nil {
		e.Data = bytes.Clone(e.Data)
		w.observe(e)
	}
	return e.Seq, nil
}

// Append adds events in one write, and leaves each as it was stored: with its new
// seq and run id, and with the present time if it had none. Their data must be
// valid JSON. Events that come with a seq are taken to be from another journal, and
// their references to each other are renumbered.
func (w *Writer) Append(events []Event) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	lines := w.line[:0]
	renumbered := map[int]int{}
	for i := range events {
		e, seq := &events[i], w.seq+1+i
		if e.Seq != 0 {
			renumbered[e.Seq] = seq
			if err := e.renumber(renumbered); err != nil {
				return err
			}
		}
		e.Seq, e.RunID = seq, w.runID
		if e.Time.IsZero() {
			e.Time = time.Now().UTC().Truncate(time.Microsecond)
		}
		start := len(lines)
		lines = e.AppendLine(lines)
		if err := checkLength(e.Type, lines[start:]); err != nil {
			return err
		}
	}
	if len(events) == 1 {
		w.line = lines
	}
	if _, w.err = w.store.Write(lines); w.err != nil {
		return w.err
	}
	w.seq += len(events)
	return nil
}

// Sync returns when all events so far would survive a crash of the machine.
func (w *Writer) Sync() error {
	err := w.store.Sync() // outside the lock, so that other steps go on meanwhile
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.err = err
	}
	return w.err
}

// Close syncs the journal and gives up its lock.
func (w *Writer) Close() error { return cmp.Or(w.Sync(), w.store.Close()) }
