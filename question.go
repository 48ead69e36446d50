package astralis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/internal/text/textdiff"
	"github.com/astralis-go/astralis/journal"
)

// This file gets the answer to a question, for Approve, Await and tool calls alike. It
// comes from the record, from a resume, from the run's mail or from the approver.

// maxMisfits is how many answers in a row an approver may give that do not fit.
const maxMisfits = 5

// A valueCheck lists what is wrong with a value that fits its schema.
type valueCheck func(json.RawMessage) []string

// decision returns the answer to the one question of a step, or the error for a no.
func (s *step) decision(ctx context.Context, q Question, check valueCheck) (Decision, error) {
	decision, seq, err := s.replayOrAsk(ctx, q, check)
	if err == nil && !decision.Approved {
		s.cause = seq
		return decision, rejected(decision)
	}
	return decision, err
}

// replayOrAsk is ask, unless the decision about this very question is on record.
func (s *step) replayOrAsk(ctx context.Context, q Question, check valueCheck) (Decision, int, error) {
	if action := s.nextRecorded(); action != nil {
		was, err := journal.Decode[journal.Approval](action.End)
		if err == nil && mailbox.SameQuestion(was.Question, q) {
			s.next++
			if resume.LostSecret(was, action.End) {
				return Decision{}, 0, s.haltForRedacted()
			}
			return was.Decision, action.End.Seq, nil
		}
		// A yes to one thing is not a yes to another.
		if err := s.redoOrDiverge("it asks something else\n%s", textdiff.Text(was.Question.Question+"\n"+was.Details, q.Question+"\n"+q.Details)); err != nil {
			return Decision{}, 0, err
		}
	}
	return s.askFor(ctx, q, check)
}

// ask gets a yes or a no, records it, and returns it with the seq of its event.
func (s *step) ask(ctx context.Context, q Question) (Decision, int, error) {
	return s.askFor(ctx, q, nil)
}

// askFor is ask for any question. Check is nil unless that has a schema.
func (s *step) askFor(ctx context.Context, q Question, check valueCheck) (Decision, int, error) {
	if err := s.rehearseQuestion(q); err != nil {
		return Decision{}, 0, err
	}
	if err := s.beginWait("its answer"); err != nil {
		return Decision{}, 0, err
	}
	a, err := s.newAsking(ctx, q)
	if err != nil {
		return Decision{}, 0, err
	}
	for {
		answer, err := a.next(ctx)
		if err != nil {
			return Decision{}, 0, err
		}
		decision, violations := mailbox.Fit(q, answer.Decision)
		if violations == nil && decision.Value != "" {
			violations = check(json.RawMessage(decision.Value))
		}
		if violations == nil {
			decision.Approver = cmp.Or(decision.Approver, "custom")
			seq, err := s.write(journal.Approval{Question: mailbox.Bare(q), Decision: decision, Letter: answer.Letter})
			return decision, seq, err
		}
		if err := a.refuse(answer, violations); err != nil {
			return Decision{}, 0, err
		}
	}
}

// unusedAnswer returns the answer on record for the step's next question, or nil.
func (s *step) unusedAnswer() *journal.Approval {
	if s.asked {
		return nil
	}
	return s.resumeState().Answer
}

// An asking is a question that a live step is putting.
type asking struct {
	mailbox.Asking
	*wait
	brought *journal.Approval // by a resume, and not yet judged
	misfits int               // of the approver
}

// newAsking carries on the question that the step has open on record, or begins another.
func (s *step) newAsking(ctx context.Context, q Question) (*asking, error) {
	a := &asking{brought: s.unusedAnswer()}
	a.Question = q
	a.Early = mailbox.TakesEarly(s.kind, s.inside(journal.KindAgent, journal.KindTool))
	a.Deadline = earliest(q.Deadline.UTC(), deadlineOf(ctx))
	if !s.asked && s.past != nil {
		// It keeps the deadline that it had, although the code has set a later one.
		a.Deadline = earliest(cmp.Or(s.resumeState().Deadline, a.Deadline), deadlineOf(ctx))
		if was, open := s.run.mail.asking(s.id); open && mailbox.SameQuestion(was.Question, q) {
			a.Seq, a.Refused = was.Seq, was.Refused
		}
	}
	a.wait = s.newWait(a.Deadline)
	switch {
	case s.run.isBatch: // its answer can reach only the run's leader
		a.parkBy = a.began
	case q.Schema == nil: // a step at work may need a lock that the asker holds
		a.parkBy = a.began.Add(longestHold)
	}
	s.asked = true
	s.run.questions.reached(s.id)

	stale := a.brought
	if stale == nil || mailbox.SameQuestion(stale.Question, q) {
		return a, nil
	}
	a.brought = nil
	if stale.Letter == "" && stale.Value == "" {
		return a, nil // a yes or a no from whoever sees the new question
	}
	return a, a.refuse(stale, []string{"it was given to another question, which the step no longer asks"})
}

// next returns an answer that has yet to be judged. If there is none, it asks, waits or parks.
func (a *asking) next(ctx context.Context) (*journal.Approval, error) {
	r := a.step.run
	mayPark := r.opts.Approver == nil && (a.Schema != nil || r.opts.Park)
	for {
		if errors.Is(ctx.Err(), context.Canceled) && (!mayPark || !a.wouldPark()) {
			return nil, &ApprovalUnavailableError{Err: ctx.Err()}
		}
		if answer := a.brought; answer != nil {
			a.brought = nil
			return answer, nil
		}
		// The mail is read after the clock, so that an answer from just before the deadline wins.
		lapsed := a.isOver() || errors.Is(ctx.Err(), context.DeadlineExceeded)
		answer, err := r.mail.take(a.Asking)
		switch {
		case answer != nil:
			return answer, nil
		case err != nil && lapsed:
			return nil, r.unwritable(err)
		case lapsed:
			a.takeTurn(ctx)
			return nil, &ApprovalUnavailableError{Err: cmp.Or(ctx.Err(), context.DeadlineExceeded)}
		case r.opts.Approver != nil:
			answer, err = a.askApprover(ctx)
		case mayPark:
			err = a.waitOrPark(ctx)
		default:
			answer = &journal.Approval{Decision: Decision{Approver: "deny-all", Note: "there is nobody to ask; run from a terminal, or let the run park"}}
		}
		if answer != nil || err != nil {
			return answer, err
		}
	}
}

// waitOrPark returns nil when it is time to look at the mail and the clock again.
func (a *asking) waitOrPark(ctx context.Context) error {
	s := a.step
	if a.Schema != nil && s.insideDo() {
		return misconfigured("a Do runs at most once, so a run can't park inside one: call Await before it, or make it a DoIdempotent")
	}
	if err := a.announce(); err != nil {
		return err
	}
	s.run.allowParking()
	err := a.pause(ctx)
	switch {
	case a.parked:
		return s.park(a.Question)
	case ctx.Err() != nil:
		return nil
	}
	return err
}

// askApprover returns the approver's answer, or one that the mail brings first, or nil at the deadline.
func (a *asking) askApprover(ctx context.Context) (*journal.Approval, error) {
	if a.Schema != nil {
		if err := a.announce(); err != nil {
			return nil, err
		}
	}
	asked, withdraw := context.WithCancel(ctx)
	defer withdraw()
	if !a.Deadline.IsZero() {
		var cancel context.CancelFunc
		asked, cancel = context.WithDeadline(asked, a.Deadline)
		defer cancel()
	}
	mailed := make(chan *journal.Approval, 1)
	go func() {
		defer withdraw()
		mailed <- a.watchMail(asked)
	}()
	decision, err := a.step.run.opts.Approver(asked, a.Question)
	withdraw()
	switch answer := <-mailed; {
	case answer != nil:
		return answer, nil
	case err != nil && a.isOver():
		return nil, nil
	case err != nil:
		return nil, &ApprovalUnavailableError{Err: blameContext(ctx, err)}
	}
	a.misfits++ // if it is refused
	return &journal.Approval{Decision: decision}, nil
}

// watchMail returns the first answer that the mail brings, or nil once ctx has ended.
func (a *asking) watchMail(ctx context.Context) *journal.Approval {
	for sleep(ctx, pollInterval(time.Since(a.began))) == nil {
		if answer, _ := a.step.run.mail.take(a.Asking); answer != nil { // an error may pass
			return answer
		}
	}
	return nil
}

// announce writes a step_waiting, unless the question is on record already.
func (a *asking) announce() (err error) {
	if a.Seq == 0 {
		a.Seq, err = a.step.write(journal.StepWaiting{Question: &a.Question, Deadline: a.Deadline})
	}
	return err
}

// refuse sets an answer aside. It fails if the approver has given too many such.
func (a *asking) refuse(answer *journal.Approval, violations []string) error {
	a.Refused = violations
	if _, err := a.step.write(journal.AnswerRefused{Answer: answer.Decision, Letter: answer.Letter, Violations: violations}); err != nil {
		return err
	}
	if a.misfits >= maxMisfits {
		return misfit("the approver's answer", []byte(answer.Value), violations)
	}
	return nil
}
