package mailbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// The limits of a mailbox, which a run reads whole.
const (
	maxAnswerBytes = 1 << 20
	maxEarly       = 1000
)

// An Answer is a decision, and the question that it is for.
type Answer struct {
	// To is the id or the name of a step, or the id of a tool call. If it is empty, at
	// most one question may be open.
	To string
	journal.Decision
}

// A Receipt says what has become of an answer that was accepted.
type Receipt struct {
	// Question is the one that it answers. It is zero for an early answer.
	Question journal.Question
	// Decision is the answer, as [Fit] has read it for that question.
	Decision journal.Decision
	// Early is true if the question has yet to be asked.
	Early bool
	// Repeated is true if the same answer was there already, so that nothing has changed.
	Repeated bool
}

// Give puts all of the answers in a run's mailbox, or none, by the rules of [Box.Accept].
// The run need only have been read recently, and may be going.
func Give(ctx context.Context, m store.Mailer, run *journal.Run, answers ...Answer) (receipts []Receipt, _ error) {
	err := post(ctx, m, run, func(b *Box) (err error) {
		receipts, err = b.Accept(answers...)
		return err
	})
	if err != nil {
		return nil, err
	}
	// The run reads its mail a last time at the deadline, so only what was stored by then is sure to count.
	for _, receipt := range receipts {
		if q := receipt.Question; !receipt.Repeated && !q.Deadline.IsZero() && !time.Now().Before(q.Deadline) {
			return nil, fmt.Errorf("the deadline of step %s passed while its answer was being stored: only run %s can show whether that counted", q.StepID, run.ID)
		}
	}
	return receipts, nil
}

// Cancel asks whoever has a run, or takes it up next, to cancel it. It does nothing if
// that has been asked already, or if the run has stopped.
func Cancel(ctx context.Context, m store.Mailer, run *journal.Run) error {
	return post(ctx, m, run, func(b *Box) error {
		if !b.Canceled() && b.lastStop < len(run.Events) {
			b.add(Letter{CancelAfter: len(run.Events)})
		}
		return nil
	})
}

// post stores the letters that write adds to a run's box.
func post(ctx context.Context, m store.Mailer, run *journal.Run, write func(*Box) error) error {
	return m.Post(ctx, run.ID, func(earlier []json.RawMessage) (added []json.RawMessage, _ error) {
		b := Read(run, earlier)
		if err := write(b); err != nil {
			return nil, err
		}
		for _, l := range b.letters[len(earlier):] {
			message, err := jsonx.Marshal(l)
			if err != nil {
				return nil, err
			}
			added = append(added, message)
		}
		return added, nil
	})
}

func (b *Box) add(l Letter) (id string) {
	l.ID, l.Time = rand.Text(), time.Now().UTC()
	b.letters = append(b.letters, l)
	return l.ID
}

// Accept judges answers, and adds them to this copy of the box. It stores nothing.
//
// An answer goes to the open question that it names, and must fit that. If none is open,
// it is compared with the last answer that such a question had. If none has been asked,
// it is kept. The error is a [*ConflictError], an [*InvalidError], an [*AmbiguousError]
// or a [*NotWaitingError].
func (b *Box) Accept(answers ...Answer) ([]Receipt, error) {
	receipts := make([]Receipt, len(answers))
	for i, answer := range answers {
		var err error
		if receipts[i], err = b.accept(answer); err != nil {
			return nil, err
		}
	}
	return receipts, nil
}

func (b *Box) accept(answer Answer) (Receipt, error) {
	if err := checkForm(answer); err != nil {
		return Receipt{}, err
	}
	var open []*asking
	var last *asking
	for _, a := range b.askings {
		switch {
		case answer.To != "" && answer.To != a.StepID && answer.To != a.Name && answer.To != a.CallID:
		case b.needsAnswer(a):
			open = append(open, a)
		default:
			last = a
		}
	}
	switch {
	case len(open) == 1:
		return b.acceptFor(open[0], answer)
	case len(open) > 1:
		ambiguous := new(AmbiguousError)
		for _, a := range open {
			ambiguous.Waiting = append(ambiguous.Waiting, a.Question)
		}
		slices.SortFunc(ambiguous.Waiting, byStep)
		return Receipt{}, ambiguous
	case last == nil:
		return b.acceptEarly(answer)
	case last.answer != nil:
		return repeat(last.Question, *last.answer, answer)
	case last.lapsed():
		why := "its deadline passed at " + last.Deadline.Format(time.RFC3339)
		return Receipt{}, &NotWaitingError{RunID: b.run.ID, To: last.StepID, Why: why, Lapsed: last.Deadline}
	}
	return Receipt{}, b.notWaiting(answer, "the question has been withdrawn")
}

func (b *Box) acceptFor(a *asking, answer Answer) (Receipt, error) {
	if b.Canceled() {
		return Receipt{}, b.notWaiting(answer, "the run is being canceled")
	}
	decision, violations := Fit(a.Question, answer.Decision)
	if violations != nil {
		return Receipt{}, &InvalidError{To: a.Name, Violations: violations}
	}
	a.answer = &decision
	a.letter = b.add(Letter{To: a.StepID, Asked: a.Seq, Name: a.Name, Answer: &decision})
	return Receipt{Question: a.Question, Decision: decision}, nil
}

func (b *Box) acceptEarly(answer Answer) (Receipt, error) {
	unused := b.Unused()
	isRival := func(l Letter) bool {
		askedSince := l.Asked > len(b.run.Events) // the run was read
		return l.To == answer.To || askedSince && (answer.To == l.Name || answer.To == "")
	}
	if i := slices.IndexFunc(unused, isRival); i >= 0 {
		receipt, err := repeat(journal.Question{}, *unused[i].Answer, answer)
		receipt.Early = true
		return receipt, err
	}
	switch step := b.run.Step(answer.To); {
	case answer.To == "" && answer.Value == "", b.run.Status == journal.StatusDone:
		return Receipt{}, b.notWaiting(answer, "the run is "+string(b.run.Status))
	case b.Canceled():
		return Receipt{}, b.notWaiting(answer, "the run is being canceled")
	case answer.To != "" && step != nil && (step.Outcome != nil || !takesEarly(step)):
		return Receipt{}, b.notWaiting(answer, fmt.Sprintf("it is the %s step %q, and has no question", step.Kind, step.Name))
	case len(unused) >= maxEarly:
		return Receipt{}, b.notWaiting(answer, fmt.Sprintf("the run already holds %d answers that it has not asked for", maxEarly))
	}
	b.add(Letter{To: answer.To, Answer: &answer.Decision})
	return Receipt{Decision: answer.Decision, Early: true}, nil
}

// repeat judges an answer to a question that has one. The question is zero if both are early.
func repeat(q journal.Question, first journal.Decision, answer Answer) (Receipt, error) {
	if !sameAnswer(first, answer.Decision) {
		return Receipt{}, &ConflictError{To: cmp.Or(answer.To, q.Name), Earlier: first}
	}
	return Receipt{Question: q, Decision: first, Repeated: true}, nil
}

func (b *Box) notWaiting(answer Answer, why string) error {
	return &NotWaitingError{RunID: b.run.ID, To: answer.To, Why: why}
}
