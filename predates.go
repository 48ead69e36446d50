package astralis

import (
	"context"
	"slices"
	"sync"

	"github.com/astralis-go/astralis/journal"
)

// Predates reports whether the run came past this place before the code had the named
// change. Put it where steps are added, removed or moved, and keep the old ones for
// the runs that do:
//
//	if !astralis.Predates(ctx, "fraud-check") {
//		// the new step
//	}
//
// It is not a step, so it shifts no id. Its answer is journaled. Once it is true it is
// true wherever the run first asks about that name from then on, so that one change
// can be made in several places. Outside a run it is false.
func Predates(ctx context.Context, change string) bool {
	s, err := current(ctx)
	if err != nil {
		return false
	}
	changes := &s.run.changes
	if answer, asked := changes.answers.Load(askedIn{s, change}); asked {
		return answer.(bool)
	}
	predates, recorded := s.answerOnRecord(change)
	if !recorded {
		_, elsewhere := changes.predated.Load(change)
		predates = elsewhere || s.recordGoesFurther()
		_ = record(ctx, journal.ChangeAsked{Name: change, Predates: predates}) // a journal that fails interrupts the run
	}
	changes.answers.Store(askedIn{s, change}, predates)
	if predates {
		changes.predated.Store(change, true)
	}
	return predates
}

// codeChanges has what a run has been told by [Predates] in this process.
type codeChanges struct {
	answers  sync.Map // a bool for each askedIn
	predated sync.Map // has the name of each change that some step predates
}

// askedIn is a change that a step has asked about.
type askedIn struct {
	step   *step
	change string
}

// answerOnRecord returns what the step was told about a change by an earlier process, if anything.
func (s *step) answerOnRecord(change string) (predates, found bool) {
	if s.past == nil {
		return false, false
	}
	for _, e := range slices.Backward(s.run.past.Step(s.id).Events) {
		ofLaterTurn := s.past.Outcome != nil && e.Seq > s.past.Outcome.Seq
		if e.Type != journal.TypeChangeAsked || ofLaterTurn {
			continue
		}
		if asked, _ := journal.Decode[journal.ChangeAsked](e); asked.Name == change {
			return asked.Predates, true
		}
	}
	return false, false
}

// recordGoesFurther reports whether the step, on record, ended or started a child that its code has yet to come to.
func (s *step) recordGoesFurther() bool {
	if s.past == nil {
		return false
	}
	children := s.run.past.Step(s.id).Children
	return s.past.Outcome != nil || len(children) > 0 && ordinal(children[len(children)-1].ID) > s.childCount()
}
