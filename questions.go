package astralis

import (
	"maps"
	"slices"
	"sync"

	"github.com/astralis-go/astralis/journal"
)

// openQuestions are those of a run that have no answer on record, by step id.
type openQuestions struct {
	mu sync.Mutex
	// earlier has those that the run was parked at, until their steps ask again.
	// It is nil if the run was not parked.
	earlier map[string]Question
	// parked has those that this process has parked at.
	parked []Question
}

// resume takes in what a run is parked at, and returns the answers that have come in time.
func (qs *openQuestions) resume(past *journal.Run, answers map[string]Decision) (timely []journal.Approval, _ error) {
	for _, q := range past.Waiting() {
		if qs.earlier == nil {
			qs.earlier = map[string]Question{}
		}
		qs.earlier[q.StepID] = q
	}
	for _, id := range slices.SortedFunc(maps.Keys(answers), journal.CompareIDs) {
		q, waits := qs.earlier[id]
		step := past.Step(id)
		if !waits || step == nil {
			return nil, misconfigured("step %s of run %s is not waiting for an answer", id, past.ID)
		}
		if !step.Lapsed() {
			timely = append(timely, journal.Approval{Question: q, Decision: answers[id]})
		}
	}
	return timely, nil
}

func (qs *openQuestions) wasParked() bool { return qs.earlier != nil }

// reached is for a step that has come back to where it was parked, if it was.
func (qs *openQuestions) reached(stepID string) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	delete(qs.earlier, stepID)
}

func (qs *openQuestions) park(waiting ...Question) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	qs.parked = append(qs.parked, waiting...)
}

func (qs *openQuestions) anyParked() bool {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	return len(qs.parked) > 0
}

// waiting returns all that still wait, in the order of their steps.
func (qs *openQuestions) waiting() []Question {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	all := slices.AppendSeq(slices.Clone(qs.parked), maps.Values(qs.earlier))
	slices.SortFunc(all, func(a, b Question) int { return journal.CompareIDs(a.StepID, b.StepID) })
	return all
}

// waitAt reports whether the run was parked at a step, and has not come back there yet.
func (qs *openQuestions) waitAt(stepID string) bool {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	_, waits := qs.earlier[stepID]
	return waits
}

// waitUnder reports whether the run was parked under a step, and has not come back there yet.
func (qs *openQuestions) waitUnder(step *journal.Step) bool {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	return len(qs.earlierAt(step)) > 0
}

// drop gives up the earlier questions at or under a step that is ending. If one of
// them has an answer it gives up none, and returns the id of that one's step.
func (qs *openQuestions) drop(step *journal.Step) (answeredID string) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	waiting := qs.earlierAt(step)
	for _, s := range waiting {
		if s.Answer != nil {
			return s.ID
		}
	}
	for _, s := range waiting {
		delete(qs.earlier, s.ID)
	}
	return ""
}

// earlierAt returns the steps of the earlier questions at or under a step.
func (qs *openQuestions) earlierAt(step *journal.Step) (waiting []*journal.Step) {
	if len(qs.earlier) == 0 {
		return nil
	}
	for _, s := range slices.AppendSeq([]*journal.Step{step}, step.Descendants()) {
		if _, waits := qs.earlier[s.ID]; waits {
			waiting = append(waiting, s)
		}
	}
	return waiting
}
