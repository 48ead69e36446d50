package store

import (
	"bytes"
	"fmt"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
)

// A Recorder writes a run's events. It keeps secrets out of them, and shows each
// to an observer. It is safe for concurrent use.
type Recorder struct {
	*journal.Writer
	observe func(journal.Event)

	mu      sync.Mutex // held while an event is written and observed, to keep their order
	secrets redact.Set
	hide    func(text string) string // may be nil
}

// NewRecorder returns a recorder that writes to w. Observe, if not nil, is given each
// event once it is written, one at a time and in order. It must not write to the journal.
func NewRecorder(w *journal.Writer, observe func(journal.Event)) *Recorder {
	return &Recorder{Writer: w, observe: observe}
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Write is [journal.Writer.Write], with the secrets taken out.
func (r *Recorder) Write(stepID string, p journal.Payload) (int, error) {
	data := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(data)
	data.Reset()
	if err := jsonx.Append(data, p); err != nil {
		return 0, fmt.Errorf("%s %w: %w", p.EventType(), journal.ErrUnencodable, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	events := []journal.Event{{Type: p.EventType(), StepID: stepID, Data: data.Bytes()}}
	if clean, changed := r.withoutSecrets(p, data.Bytes()); changed {
		events[0].Data, events[0].Redacted = clean, true
	}
	if err := r.append(events); err != nil {
		return 0, err
	}
	return events[0].Seq, nil
}

// Merge ends a batch, by copying from its journal all that lies under the
// fan-out. The store gets that in one write.
func (r *Recorder) Merge(fanoutID, key string, batch *journal.Run) error {
	end, err := jsonx.Marshal(journal.BatchEnd{Key: key, Worker: batch.Start.Title})
	if err != nil {
		return err
	}
	under := fanoutID + "."
	events := make([]journal.Event, 0, len(batch.Events))
	for _, e := range batch.Events {
		if strings.HasPrefix(e.StepID, under) {
			events = append(events, *e)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.append(append(events, journal.Event{Type: journal.TypeBatchEnd, StepID: fanoutID, Data: end}))
}

func (r *Recorder) append(events []journal.Event) error {
	if err := r.Append(events); err != nil || r.observe == nil {
		return err
	}
	for _, e := range events {
		e.Data = bytes.Clone(e.Data) // the observer may keep it
		r.observe(e)
	}
	return nil
}
