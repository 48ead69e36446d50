package journal

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// BatchStart is written, under a fan-out, before some of its items go to
// another machine. That keeps a journal of its own for them.
type BatchStart struct {
	Key   string `json:"key"`
	Items int    `json:"items"`
}

// BatchEnd follows the events that were copied from the journal of a batch.
type BatchEnd struct {
	Key string `json:"key"`
	// Worker names the process that took the batch first.
	Worker string `json:"worker,omitempty"`
}

// EventType implements [Payload].
func (BatchStart) EventType() Type { return TypeBatchStart }

// EventType implements [Payload].
func (BatchEnd) EventType() Type { return TypeBatchEnd }

// OpenBatches returns the id of the fan-out of each batch that has not ended, by its key.
func (r *Run) OpenBatches() map[string]string {
	open := map[string]string{}
	for _, e := range r.Events {
		switch e.Type {
		case TypeBatchStart:
			start, _ := Decode[BatchStart](e) // a damaged one names no batch
			open[start.Key] = e.StepID
		case TypeBatchEnd:
			end, _ := Decode[BatchEnd](e)
			delete(open, end.Key)
		}
	}
	return open
}

// Merge ends a batch, by copying from its journal all that lies under the
// fan-out. The store gets that in one write.
func (w *Writer) Merge(fanoutID, key string, part *Run) error {
	end, err := jsonx.Marshal(BatchEnd{Key: key, Worker: part.Start.Title})
	if err != nil {
		return err
	}
	under := fanoutID + "."
	kept := slices.DeleteFunc(slices.Clone(part.Events), func(e *Event) bool { return !strings.HasPrefix(e.StepID, under) })
	kept = append(kept, &Event{Time: time.Now().UTC().Truncate(time.Microsecond), Type: TypeBatchEnd, StepID: fanoutID, Data: end})

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	var lines []byte
	copies, renumbered := make([]Event, len(kept)), make(map[int]int, len(kept))
	for i, e := range kept {
		copied := *e
		copied.Seq, copied.RunID = w.seq+1+i, w.runID
		renumbered[e.Seq] = copied.Seq
		payload, err := part.forked(e, renumbered, Fork{})
		if err == nil && payload != nil {
			copied.Data, err = jsonx.Marshal(payload)
		}
		if err != nil {
			return fmt.Errorf("copying event %d of batch %s: %w", e.Seq, key, err)
		}
		start := len(lines)
		copies[i], lines = copied, copied.AppendLine(lines)
		if err := checkLength(e.Type, lines[start:]); err != nil {
			return err
		}
	}
	if _, w.err = w.store.Write(lines); w.err != nil {
		return w.err
	}
	w.seq += len(copies)
	for _, e := range copies {
		if w.observe != nil {
			w.observe(e)
		}
	}
	return nil
}

// ReadPart is [Read] for a journal that may not have begun.
func ReadPart(text []byte) (*Run, error) {
	if len(text) == 0 {
		return new(Run), nil
	}
	return Read(bytes.NewReader(text))
}
