package store

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/media"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
)

// A Recorder writes a run's events. It keeps secrets and the bytes of files out of
// them, and shows each to an observer. It is safe for concurrent use.
type Recorder struct {
	*journal.Writer
	// Hide, if set before the first write, takes the secrets out of the text that [journal.Verbatim]
	// events quote, in place of those given to [Recorder.Redact]. It must not write to the journal.
	Hide func(text string) string

	observe func(journal.Event)

	mu      sync.Mutex // held while an event is written and observed, to keep their order
	secrets redact.Set
}

// NewRecorder returns a recorder that writes to w. Observe, if not nil, is given each
// event once it is written, one at a time and in order. It must not write to the journal.
func NewRecorder(w *journal.Writer, observe func(journal.Event)) *Recorder {
	return &Recorder{Writer: w, observe: observe}
}

// Write is [journal.Writer.Write], with the secrets taken out and the files stored as blobs.
func (r *Recorder) Write(stepID string, p journal.Payload) (int, error) {
	data, err := jsonx.Marshal(p)
	if err != nil {
		return 0, fmt.Errorf("%s %w: %w", p.EventType(), journal.ErrUnencodable, err)
	}
	withheld := false
	if slices.Contains(mayHoldFiles, p.EventType()) {
		if data, withheld, err = r.withoutFiles(data); err != nil {
			return 0, err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	data, redacted := r.withoutSecrets(p, data)
	events := []journal.Event{{Type: p.EventType(), StepID: stepID, Data: data, Redacted: redacted || withheld}}
	if err := r.append(events); err != nil {
		return 0, err
	}
	return events[0].Seq, nil
}

// mayHoldFiles are the events whose files are stored as blobs, and put back by the engine
// when it reads them. A run's output and a question stay whole, since others read those.
var mayHoldFiles = []journal.Type{
	journal.TypeRunStart, journal.TypeRunResumed, journal.TypeStepEnd,
	journal.TypeInferenceRequest, journal.TypeToolResult, journal.TypeAgentNotice,
}

// withoutFiles stores the files in an event's data, and puts their hashes in their place. A file
// that has a secret is withheld: it is not stored, and a marker stands for its hash.
func (r *Recorder) withoutFiles(data []byte) (_ []byte, withheld bool, err error) {
	data, err = runfile.Detach(data, func(file []byte) (string, error) {
		if r.hasSecret(file) {
			withheld = true
			return redact.Marker, nil
		}
		return r.Blobs().PutBlob(file)
	})
	return data, withheld, err
}

// hasSecret does not search an image or a PDF, whose bytes are not what it shows.
func (r *Recorder) hasSecret(file []byte) bool {
	if media.Is(file) {
		return false
	}
	r.mu.Lock()
	secrets := r.secrets
	r.mu.Unlock()
	text := string(file)
	return secrets.Text(text) != text
}

// Blobs returns those of the run.
func (r *Recorder) Blobs() RunBlobs { return (*runfile.Appender)(r.Writer).Blobs() }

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
		r.observe(e)
	}
	return nil
}

// Redact sets the values to keep out of later events.
func (r *Recorder) Redact(secrets redact.Set) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.secrets = secrets
}

// withoutSecrets returns the data of a payload as it is stored, and whether that differs.
func (r *Recorder) withoutSecrets(p journal.Payload, data []byte) ([]byte, bool) {
	record, isVerbatim := p.(journal.Verbatim)
	switch {
	case !isVerbatim:
		return r.secrets.JSONExcept(data, func(pointer string) bool { return isEngineMember(p, pointer) })
	case r.Hide == nil:
		return r.secrets.JSONExcept(data, record.IsVerbatim)
	}
	return redact.Strings(data, func(pointer, text string) string {
		if record.IsVerbatim(pointer) {
			return text
		}
		return r.Hide(text)
	})
}

// engineMembers are the verbatim members of the engine's own events.
var engineMembers = []string{
	"/cwd", "/source", "/workflow", "/code", "/kind", "/model", "/named", "/api", "/tool", "/toolCallId",
	"/requestHash", "/conversationHash", "/sha256", "/hash",
}

func isEngineMember(p journal.Payload, pointer string) bool {
	result, isResult := p.(journal.ToolResult)
	if isResult && pointer == "/details/path" {
		return result.BuiltIn
	}
	return p.EventType().Reserved() && slices.Contains(engineMembers, pointer)
}
