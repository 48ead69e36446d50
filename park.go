package astralis

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/journal"
)

// This file parks a run at its questions, and keeps track of them over a resume.

// park writes a step_parked, and halts the step until the run is resumed with an answer.
func (s *step) park(ctx context.Context, q Question) error {
	deadline, _ := ctx.Deadline()
	if _, err := s.write(journal.StepParked{Deadline: deadline.UTC()}); err != nil {
		return err
	}
	s.run.questions.park(q)
	return s.halt(parkedAt(q))
}

func parkedAt(q Question) *InterruptedError {
	return &InterruptedError{Reason: journal.Waiting, StepID: q.StepID, Message: fmt.Sprintf("step %s waits for an answer: %s", q.StepID, q.Question)}
}

// checkAnswersUsed is for a step that is about to end with err. It gives up the questions,
// at the step or under it, that the run was parked at and has not come back to. If one
// of them has been answered, the step diverges instead.
func (s *step) checkAnswersUsed(err error) error {
	if s.past == nil || s.replaying.Load() {
		return nil
	}
	r := s.run
	passed := r.questions.unreached(r.past.Step(s.id))
	for _, id := range passed {
		switch {
		case r.resumeState().Step(id).Answer == nil:
		case err != nil:
			return s.diverge("it fails before step %s asks the question that was answered: %v", id, err)
		default:
			return s.diverge("it ends before step %s asks the question that was answered; to go on without that, resume with no answer", id)
		}
	}
	for _, id := range passed {
		r.questions.reached(id)
	}
	return nil
}

// openQuestions are those of a run that have no answer on record.
type openQuestions struct {
	wasParked bool        // the run was parked when this process took it up
	parked    atomic.Bool // this process has parked at a question

	mu sync.Mutex
	// byStep has those that the run was parked at, until their steps come back to them,
	// and those that this process has parked at.
	byStep map[string]Question
}

// load takes in the questions that a run is parked at, and returns those of the user's
// answers that have come in time. An answer for a step that does not wait is an error.
func (qs *openQuestions) load(past *journal.Run, state *resume.State, answers map[string]Decision) (timely []journal.Approval, _ error) {
	for _, q := range past.Waiting() {
		qs.wasParked = true
		qs.byStep[q.StepID] = q
	}
	for _, id := range slices.SortedFunc(maps.Keys(answers), journal.CompareIDs) {
		q, waits := qs.byStep[id]
		if !waits || past.Step(id) == nil {
			return nil, misconfigured("step %s of run %s is not waiting for an answer", id, past.ID)
		}
		if !state.Step(id).Lapsed() {
			timely = append(timely, journal.Approval{Question: q, Decision: answers[id]})
		}
	}
	return timely, nil
}

// reached forgets the question that the run was parked at in a step, if it was.
func (qs *openQuestions) reached(stepID string) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	delete(qs.byStep, stepID)
}

func (qs *openQuestions) park(waiting ...Question) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	qs.parked.Store(true)
	for _, q := range waiting {
		qs.byStep[q.StepID] = q
	}
}

// waiting returns all that still wait, in the order of their steps.
func (qs *openQuestions) waiting() []Question {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	return slices.SortedFunc(maps.Values(qs.byStep), func(a, b Question) int { return journal.CompareIDs(a.StepID, b.StepID) })
}

// unreached returns the ids of the steps, at or under one that has not halted, that the
// run was parked at and has not come back to yet.
func (qs *openQuestions) unreached(step *journal.Step) (ids []string) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if !qs.wasParked || len(qs.byStep) == 0 {
		return nil
	}
	for _, s := range slices.AppendSeq([]*journal.Step{step}, step.Descendants()) {
		if _, waits := qs.byStep[s.ID]; waits {
			ids = append(ids, s.ID)
		}
	}
	return ids
}
