package journal

import (
	"errors"
	"fmt"
	"time"

	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// ErrUnencodable means that an event was not written because of what it holds.
// The journal is as it was, and can still be written.
var ErrUnencodable = errors.New("can't be stored as JSON")

// A Writer appends events to a journal, and comes from [Create] or [Open]. It is
// safe for concurrent use. After one failure to store, it writes nothing more.
type Writer runfile.Appender

func (w *Writer) appender() *runfile.Appender { return (*runfile.Appender)(w) }

// RunID returns the id of the run.
func (w *Writer) RunID() string { return w.appender().RunID() }

// Path returns where the journal is.
func (w *Writer) Path() string { return w.appender().Path() }

// Len returns how many events the journal holds.
func (w *Writer) Len() int { return w.appender().Len() }

// Sync returns when all events so far would survive a crash of the machine.
func (w *Writer) Sync() error { return w.appender().Sync() }

// Close syncs the journal and gives up its lock.
func (w *Writer) Close() error { return w.appender().Close() }

// Write appends an event and returns its seq. It stores the payload as it is: the
// engine takes secrets out of the events that go through it.
func (w *Writer) Write(stepID string, p Payload) (int, error) {
	data, err := jsonx.Marshal(p)
	if err != nil {
		return 0, fmt.Errorf("%s %w: %w", p.EventType(), ErrUnencodable, err)
	}
	events := []Event{{Type: p.EventType(), StepID: stepID, Data: data}}
	if err := w.Append(events); err != nil {
		return 0, err
	}
	return events[0].Seq, nil
}

// Append adds events in one write, and leaves each as it was stored: with its new
// seq and run id, and with the present time if it had none. Their data must be
// valid JSON. Events that come with a seq are taken to be from another journal, and
// their references to each other are renumbered.
func (w *Writer) Append(events []Event) error {
	return w.appender().Append(len(events), func(lines []byte, first int) ([]byte, error) {
		newSeqs := map[int]int{}
		for i := range events {
			e := &events[i]
			if e.Seq != 0 {
				newSeqs[e.Seq] = first + i
				if err := e.renumber(newSeqs); err != nil {
					return nil, err
				}
			}
			e.Seq, e.RunID = first+i, w.RunID()
			if e.Time.IsZero() {
				e.Time = time.Now().UTC().Truncate(time.Microsecond)
			}
			start := len(lines)
			lines = e.AppendLine(lines)
			if err := checkLength(e.Type, lines[start:]); err != nil {
				return nil, err
			}
		}
		return lines, nil
	})
}

// renumber changes the references in an event's data to the seqs that those
// events have in a copy. A reference to one that is not copied becomes 0.
func (e *Event) renumber(newSeqs map[int]int) error {
	switch e.Type {
	case TypeInferenceRequest:
		return rewrite(e, func(request *InferenceRequest) {
			request.Context.Like = newSeqs[request.Context.Like]
			for i, entry := range request.Context.Messages {
				request.Context.Messages[i].Seq = newSeqs[entry.Seq]
			}
		})
	case TypeStepStart:
		return rewrite(e, func(start *StepStart) { start.RedoSeq = 0 }) // what it took back is not copied
	case TypeStepError:
		return rewrite(e, func(failure *StepError) { failure.CauseSeq = newSeqs[failure.CauseSeq] })
	case TypeContextCut:
		return rewrite(e, func(cut *ContextCut) {
			cut.After = newSeqs[cut.After]
			for i, item := range cut.Items {
				cut.Items[i].Seq = newSeqs[item.Seq]
			}
		})
	}
	return nil
}

// rewrite gives an event new data, with a change made to its payload.
func rewrite[P Payload](e *Event, change func(*P)) error {
	p, err := Decode[P](e)
	if err != nil {
		return err
	}
	change(&p)
	e.Data, err = jsonx.Marshal(p)
	return err
}
