// Package mailbox has the rules for what is sent to a run without its lease: answers,
// and requests to cancel. Whoever sends and whoever takes up mail goes through it.
//
// Mail is only ever added to. What has become of a letter is in the run's journal, so a
// [Box] is worked out from the two, and holds no state of its own.
package mailbox

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// A Letter is one message: an answer, or a request to cancel.
type Letter struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// To is the step that an answer is for. In an early one it may be a step's name, or
	// be empty for the next step that asks for a value.
	To string `json:"to,omitempty"`
	// Asked is the [Asking.Seq] of the question that was answered, and Name that of its
	// step. An early answer has neither.
	Asked  int               `json:"asked,omitempty"`
	Name   string            `json:"name,omitempty"`
	Answer *journal.Decision `json:"answer,omitempty"`
	// CancelAfter, in a request to cancel, is how many events the run had.
	CancelAfter int `json:"cancelAfter,omitempty"`
}

// Letters decodes mail. A message that is damaged becomes a letter that says nothing.
func Letters(mail []json.RawMessage) []Letter {
	letters := make([]Letter, len(mail))
	for i, message := range mail {
		if jsonx.Unmarshal(message, &letters[i]) != nil || letters[i].ID == "" {
			letters[i] = Letter{}
		}
	}
	return letters
}

// Answers reports whether the letter is meant for a question, and was sent in time.
func (l Letter) Answers(a Asking) bool {
	switch {
	case l.Answer == nil, !a.Deadline.IsZero() && !l.Time.Before(a.Deadline):
		return false
	case l.Asked != 0:
		return l.Asked == a.Seq && l.To == a.StepID
	}
	return a.Early && (l.To == a.StepID || l.To == a.Name || l.To == "" && a.Schema != nil)
}

// A Box is how a run's questions and its mail stand.
type Box struct {
	run *journal.Run
	*record
	letters []Letter
}

// Read returns the box of a run that has the given mail.
func Read(run *journal.Run, mail []json.RawMessage) *Box {
	b := &Box{run: run, record: readRecord(run), letters: Letters(mail)}
	state := resume.Read(run)
	for _, a := range b.open {
		a.Deadline = cmp.Or(a.Deadline, state.Step(a.StepID).Deadline) // an earlier release's question has none
		if given := state.Step(a.StepID).Answer; given != nil && SameQuestion(given.Question, a.Question) {
			a.answer = &given.Decision
			b.spent[given.Letter] = true
		}
	}
	b.deliver()
	return b
}

// deliver gives each open question the first letter that answers it and fits, as the run will.
func (b *Box) deliver() {
	for _, l := range b.Unused() {
		for _, a := range b.askings {
			if a.answer != nil || !b.isOpen(a) || !l.Answers(a.Asking) {
				continue
			}
			if decision, violations := Fit(a.Question, *l.Answer); violations == nil {
				a.answer, a.letter = &decision, l.ID
				break
			}
		}
	}
}

// Unused returns the answers in the mail that the run has neither taken nor set aside.
func (b *Box) Unused() []Letter {
	return slices.DeleteFunc(slices.Clone(b.letters), func(l Letter) bool { return l.Answer == nil || b.Spent(l.ID) })
}

// Spent reports whether the run has taken the letter with this id, or set it aside.
func (b *Box) Spent(letterID string) bool { return b.spent[letterID] }

// Asking returns the question that a step is waiting at, as it is on record.
func (b *Box) Asking(stepID string) (_ Asking, open bool) {
	if a := b.open[stepID]; a != nil {
		return a.Asking, true
	}
	return Asking{}, false
}

// Open returns the questions that still need an answer, in the order of their steps.
// The run may be parked at them, or going on in other branches.
func (b *Box) Open() (questions []journal.Question) {
	for _, a := range b.askings {
		if b.needsAnswer(a) {
			questions = append(questions, a.Question)
		}
	}
	slices.SortFunc(questions, byStep)
	return questions
}

func byStep(p, q journal.Question) int { return journal.CompareIDs(p.StepID, q.StepID) }

func (b *Box) needsAnswer(a *asking) bool { return b.isOpen(a) && a.answer == nil && !a.lapsed() }

// Delivered returns the answers that wait in the mail for open questions.
func (b *Box) Delivered() (answers []journal.Approval) {
	for _, a := range b.askings {
		if a.letter != "" {
			answers = append(answers, journal.Approval{Question: a.Question, Decision: *a.answer, Letter: a.letter})
		}
	}
	return answers
}

// Merge returns the answers for a resume to bring: those that its user gives, which must
// fit their questions and agree with the mail, and those in the mail.
func (b *Box) Merge(given []journal.Approval) (all []journal.Approval, _ error) {
	for _, answer := range given {
		var violations []string
		if answer.Decision, violations = Fit(answer.Question, answer.Decision); violations != nil {
			return nil, &InvalidError{To: answer.Name, Violations: violations}
		}
		if a := b.open[answer.StepID]; a != nil && a.letter != "" {
			if _, err := repeat(a.Question, *a.answer, Answer{Decision: answer.Decision}); err != nil {
				return nil, err
			}
			answer.Letter = a.letter
		}
		all = append(all, answer)
	}
	// A run does not end over an answer that a resume has brought. After a divergence the
	// letters stay in the mail instead, so that code which no longer asks can go on.
	if parked, _ := journal.Decode[journal.RunParked](b.run.Last()); parked.Stopped != nil && parked.Stopped.Reason == journal.Diverged {
		return all, nil
	}
	for _, answer := range b.Delivered() {
		if !slices.ContainsFunc(given, func(g journal.Approval) bool { return g.StepID == answer.StepID }) {
			all = append(all, answer)
		}
	}
	return all, nil
}

// Canceled reports whether the run has been asked to cancel, and has not stopped since.
func (b *Box) Canceled() bool {
	return slices.ContainsFunc(b.letters, func(l Letter) bool { return l.CancelAfter > b.lastStop })
}
