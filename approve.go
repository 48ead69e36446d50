package astralis

import (
	"cmp"
	"context"

	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/internal/text/textdiff"
	"github.com/astralis-go/astralis/journal"
)

// Approve asks a person, who is also shown the details, and returns only after
// a yes. A no is an [*ApprovalRejectedError], and so is having nobody to ask,
// unless the run may park. A deadline of ctx holds while the run is parked.
func Approve(ctx context.Context, name, question, details string) (Decision, error) {
	return inStep(ctx, journal.KindApprove, name, func(ctx context.Context, s *step) (Decision, error) {
		q := Question{StepID: s.id, Name: name, Question: question, Details: details}
		decision, seq, err := s.replayOrAsk(ctx, q)
		if err == nil && !decision.Approved {
			s.cause = seq
			return decision, rejected(decision)
		}
		return decision, err
	})
}

func rejected(d Decision) error { return &ApprovalRejectedError{Note: d.Note, Approver: d.Approver} }

// replayOrAsk is ask, unless the decision about this very question is on record.
func (s *step) replayOrAsk(ctx context.Context, q Question) (Decision, int, error) {
	if action := s.nextRecorded(); action != nil {
		was, err := journal.Decode[journal.Approval](action.End)
		if err == nil && asRecorded(was.Question, q) {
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
	return s.ask(ctx, q)
}

// ask gets a decision, records it, and returns it with the seq of its event.
func (s *step) ask(ctx context.Context, q Question) (decision Decision, seq int, err error) {
	if err := s.goLive("its answer"); err != nil {
		return decision, 0, err
	}
	// A question that has parked keeps the deadline that it had, although the code has set a later one.
	if was := s.resumeState(); !was.Deadline.IsZero() && was.Answer == nil && !s.asked {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, was.Deadline)
		defer cancel()
	}
	if decision, err = s.decide(ctx, q); err != nil {
		return Decision{}, 0, err
	}
	decision.Approver = cmp.Or(decision.Approver, "custom")
	seq, err = s.write(journal.Approval{Question: q, Decision: decision})
	return decision, seq, err
}

// unusedAnswer returns the answer on record for the step's next question, or nil.
func (s *step) unusedAnswer() *journal.Approval {
	if s.asked {
		return nil
	}
	return s.resumeState().Answer
}

// decide takes the answer on record for exactly this question, or else asks, parks or says no.
func (s *step) decide(ctx context.Context, q Question) (Decision, error) {
	opts := &s.run.opts
	answer := s.unusedAnswer()
	s.asked = true
	s.run.questions.reached(s.id)
	switch {
	case ctx.Err() != nil:
		return Decision{}, &ApprovalUnavailableError{Err: ctx.Err()}
	case answer != nil && asRecorded(answer.Question, q):
		return answer.Decision, nil
	case opts.Approver != nil:
		decision, err := opts.Approver(ctx, q)
		if err != nil {
			return Decision{}, &ApprovalUnavailableError{Err: blameContext(ctx, err)}
		}
		return decision, nil
	case opts.Park:
		return Decision{}, s.park(ctx, q)
	}
	return Decision{Approver: "deny-all", Note: "there is nobody to ask; run from a terminal, or let the run park"}, nil
}
