package astralis

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/journal"
)

// This file parks a run at its questions and sleeps, and keeps track of them over a resume.

// park writes a step_parked, and halts the step until the run is resumed with an answer.
func (s *step) park(q Question) error {
	if _, err := s.write(journal.StepParked{Deadline: q.Deadline}); err != nil {
		return err
	}
	return s.parkAt(journal.RunParked{Waiting: []Question{q}})
}

// parkAsleep is park for a sleep.
func (s *step) parkAsleep(until time.Time) error {
	if _, err := s.write(journal.StepParked{}); err != nil {
		return err
	}
	return s.parkAt(journal.RunParked{Sleeping: []journal.Sleeper{{StepID: s.id, Name: s.name, Until: until}}})
}

// parkAt halts the step for some questions and sleeps, which are at it or under it.
func (s *step) parkAt(waits journal.RunParked) *InterruptedError {
	s.run.questions.parked.Store(true)
	s.run.questions.add(waits)
	return s.halt(parkedAt(waits))
}

// parkedAt returns the error of a run that is parked, which names its first question, or else its first sleep.
func parkedAt(waits journal.RunParked) *InterruptedError {
	why := resume.WhyParked(waits)
	return &InterruptedError{Reason: why.Reason, StepID: why.Step, Message: why.Message}
}

// checkAnswersUsed is for a step that is about to end with err. It gives up the questions,
// at the step or under it, that the run was parked at and has not come back to. If one
// of them has been answered, the step diverges instead.
func (s *step) checkAnswersUsed(err error) error {
	if s.past == nil || s.replaying.Load() {
		return nil
	}
	if err := s.rehearseEnd(err); err != nil {
		return err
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
	// asleep has the sleeps, likewise.
	asleep map[string]journal.Sleeper
}

// load takes in the questions that a run is parked at, and returns those of the user's
// answers that have come in time. An answer for a step that does not wait is an error.
func (qs *openQuestions) load(past *journal.Run, state *resume.State, answers map[string]Decision) (timely []journal.Approval, _ error) {
	waits := journal.RunParked{Waiting: past.Waiting(), Sleeping: past.Sleeping()}
	for i, q := range waits.Waiting {
		waits.Waiting[i].Deadline = state.Step(q.StepID).Deadline // which an earlier release did not list
	}
	qs.wasParked = len(waits.Waiting)+len(waits.Sleeping) > 0
	qs.add(waits)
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
	delete(qs.asleep, stepID)
}

func (qs *openQuestions) add(waits journal.RunParked) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	for _, q := range waits.Waiting {
		qs.byStep[q.StepID] = q
	}
	for _, s := range waits.Sleeping {
		qs.asleep[s.StepID] = s
	}
}

// waits returns all that still wait, in the order of their steps, and whether any does.
func (qs *openQuestions) waits() (waits journal.RunParked, some bool) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	for _, id := range slices.SortedFunc(maps.Keys(qs.byStep), journal.CompareIDs) {
		waits.Waiting = append(waits.Waiting, qs.byStep[id])
		waits.Wake = earliest(waits.Wake, qs.byStep[id].Deadline)
	}
	for _, id := range slices.SortedFunc(maps.Keys(qs.asleep), journal.CompareIDs) {
		waits.Sleeping = append(waits.Sleeping, qs.asleep[id])
		waits.Wake = earliest(waits.Wake, qs.asleep[id].Until)
	}
	return waits, len(qs.byStep)+len(qs.asleep) > 0
}

// unreached returns the ids of the steps, at or under one that has not halted, that the
// run was parked at and has not come back to yet.
func (qs *openQuestions) unreached(step *journal.Step) (ids []string) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if !qs.wasParked || len(qs.byStep)+len(qs.asleep) == 0 {
		return nil
	}
	for _, s := range slices.AppendSeq([]*journal.Step{step}, step.Descendants()) {
		_, asks := qs.byStep[s.ID]
		if _, sleeps := qs.asleep[s.ID]; asks || sleeps {
			ids = append(ids, s.ID)
		}
	}
	return ids
}
