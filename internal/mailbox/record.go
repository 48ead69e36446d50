package mailbox

import (
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
)

// This file finds in a journal which questions were asked, and what became of them.

// An Asking is one time that a question is put. A step's id would not name it, since
// the step may ask something else, or the same again.
type Asking struct {
	journal.Question
	// Seq is that of the event which first showed the question, or 0 if none has.
	Seq int
	// Early is true if the question takes an answer that came before it.
	Early bool
}

// TakesEarly reports whether a step of this kind takes an answer from before its question.
// No yes is given blind to a tool call, or to what a tool asks as it runs.
func TakesEarly(kind journal.Kind, inToolCall bool) bool {
	return kind == journal.KindAwait || kind == journal.KindApprove && !inToolCall
}

// Bare returns what a question asks, without how and until when it can be answered.
func Bare(q journal.Question) journal.Question {
	q.Schema, q.Deadline, q.Refused = nil, time.Time{}, nil
	return q
}

// SameQuestion reports whether a question asks what one on record did, but for secrets.
func SameQuestion(was, now journal.Question) bool {
	a, errA := jsonx.Marshal(Bare(was))
	b, errB := jsonx.Marshal(Bare(now))
	return errA == nil && errB == nil && redact.Matches(string(a), string(b))
}

type asking struct {
	Asking
	parked bool              // a run_parked has listed it
	answer *journal.Decision // the one that it has had, or will take
	letter string            // the id of the letter that holds the answer, until the run takes it
}

func (a *asking) lapsed() bool { return !a.Deadline.IsZero() && !time.Now().Before(a.Deadline) }

// A record is what a journal says of questions and letters.
type record struct {
	askings  []*asking          // oldest first
	open     map[string]*asking // by step
	spent    map[string]bool    // by the id of a letter
	lastStop int                // the seq at which the run last ended or was interrupted
}

func readRecord(run *journal.Run) *record {
	r := &record{open: map[string]*asking{}, spent: map[string]bool{}}
	for _, e := range run.Events {
		r.add(run, e)
	}
	for id := range r.open {
		for above := run.Step(id); above != nil; above = above.Parent {
			if above.Outcome != nil {
				delete(r.open, id)
			}
		}
	}
	return r
}

// add takes in an event. Data that is damaged counts as empty.
func (r *record) add(run *journal.Run, e *journal.Event) {
	switch e.Type {
	case journal.TypeStepWaiting:
		if waiting, _ := journal.Decode[journal.StepWaiting](e); waiting.Question != nil {
			r.ask(run, *waiting.Question, e)
		}
	case journal.TypeRunParked:
		r.addParked(run, e)
	case journal.TypeApproval:
		approval, _ := journal.Decode[journal.Approval](e)
		r.ask(run, approval.Question, e).answer = &approval.Decision
		r.spent[approval.Letter] = true
		delete(r.open, e.StepID)
	case journal.TypeAnswerRefused:
		refusal, _ := journal.Decode[journal.AnswerRefused](e)
		r.spent[refusal.Letter] = true
		if a := r.open[e.StepID]; a != nil {
			a.Refused = refusal.Violations
		}
	case journal.TypeStepEnd, journal.TypeStepError:
		delete(r.open, e.StepID)
	case journal.TypeRunResumed:
		resumed, _ := journal.Decode[journal.RunResumed](e)
		for _, id := range resumed.SetAside {
			r.spent[id] = true
		}
	case journal.TypeRunEnd, journal.TypeRunError:
		r.lastStop = e.Seq
		clear(r.open)
	case journal.TypeRunInterrupted:
		r.lastStop = e.Seq
		if stop, _ := journal.Decode[journal.RunInterrupted](e); stop.Reason == journal.Canceled {
			clear(r.open)
		}
	}
}

// addParked takes in the questions of a run_parked, and closes those that it no longer lists.
func (r *record) addParked(run *journal.Run, e *journal.Event) {
	parked, _ := journal.Decode[journal.RunParked](e)
	listed := map[string]bool{}
	for _, q := range parked.Waiting {
		a := r.ask(run, q, e)
		a.Question, a.parked = q, true
		listed[q.StepID] = true
	}
	for id, a := range r.open {
		if a.parked && !listed[id] {
			delete(r.open, id)
		}
	}
}

// ask returns the asking of a question that e shows, which is a new one unless it is open.
func (r *record) ask(run *journal.Run, q journal.Question, e *journal.Event) *asking {
	if a := r.open[q.StepID]; a != nil && e.Type != journal.TypeStepWaiting && SameQuestion(a.Question, q) {
		return a
	}
	a := &asking{Asking: Asking{Question: q, Seq: e.Seq, Early: takesEarly(run.Step(q.StepID))}}
	r.askings = append(r.askings, a)
	r.open[q.StepID] = a
	return a
}

func (r *record) isOpen(a *asking) bool { return r.open[a.StepID] == a }

// takesEarly is [TakesEarly] for a step on record, which may be nil.
func takesEarly(step *journal.Step) bool {
	if step == nil {
		return false
	}
	inToolCall := false
	for above := step.Parent; above != nil; above = above.Parent {
		inToolCall = inToolCall || slices.Contains([]journal.Kind{journal.KindAgent, journal.KindTool}, above.Kind)
	}
	return TakesEarly(step.Kind, inToolCall)
}
