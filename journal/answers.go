package journal

import (
	"fmt"

	"github.com/astralis-go/astralis/internal/text/redact"
)

// keepAnswer gives the step an answer from the event e, unless its note has lost a secret.
func (s *Step) keepAnswer(answer Approval, e *Event) {
	s.Answer = &answer
	if e.Redacted && len(redact.Markers(answer.Note)) > 0 {
		s.Answer = nil
	}
}

// takeAnswers gives the steps the answers that a resume has brought.
func (r *Run) takeAnswers(resumed RunResumed, e *Event) error {
	if resumed.Forked || resumed.AskAgain {
		r.forgetAnswers()
	}
	for _, answer := range resumed.Answers {
		step := r.steps[answer.StepID]
		if step == nil {
			return fmt.Errorf("event %d answers step %s, which has not started", e.Seq, answer.StepID)
		}
		step.keepAnswer(answer, e)
		r.LastTurn().answered = true
	}
	return nil
}

// forgetAnswers has all that has not been done asked about again.
func (r *Run) forgetAnswers() {
	for _, step := range r.steps {
		step.Answer = nil
		if call := step.OpenCall(); call != nil {
			call.Approval = nil
		}
	}
}

// park takes in the questions of a run_parked. An answer that the code no
// longer agrees with is given up, so that the run can go on without it.
func (r *Run) park(e *Event) {
	parked, _ := Decode[RunParked](e) // otherwise nothing waits
	diverged := parked.Stopped != nil && parked.Stopped.Reason == Diverged
	for _, q := range parked.Waiting {
		step := r.Step(q.StepID)
		step.parkCallsAbove()
		if diverged && step != nil {
			step.Answer = nil
		}
	}
}

// WasAnswered reports whether a resume has brought an answer in the run's last turn.
func (r *Run) WasAnswered() bool { return r.LastTurn().answered }
