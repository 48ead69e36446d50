package astralis

import "github.com/astralis-go/astralis/journal"

// A SharedBudget is one budget for several runs of this process, which may go on at the same time.
type SharedBudget struct{ budget *budget }

// NewSharedBudget returns a budget with the given caps. What the runs in past have
// spent counts against them, so those that are to be resumed belong there.
func NewSharedBudget(caps Budget, past ...*journal.Run) *SharedBudget {
	b := newBudget(caps)
	for _, run := range past {
		for _, e := range run.Events {
			b.spent.Add(e)
		}
	}
	return &SharedBudget{b}
}

// Spend returns what all its runs have spent.
func (s *SharedBudget) Spend() journal.Spend { return s.budget.total() }

// budget returns the one that a run with these options spends from.
func (o *Options) budget() *budget {
	if o.SharedBudget != nil {
		return o.SharedBudget.budget
	}
	return newBudget(o.Budget)
}

// countPast charges the run for what it has spent before, unless a shared budget knows that.
func (r *run) countPast(past *journal.Run) {
	if r.opts.SharedBudget == nil {
		r.budget.spent = past.Spend()
	}
}
