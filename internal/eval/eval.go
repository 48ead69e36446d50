// Package eval runs a workflow, or the coding agent, on many cases and models,
// and says how each model did. All that it knows is in the journals of those
// runs, so it can stop at any point and go on later.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/journal"
)

// DefaultCheckTimeout is how long a check may take.
const DefaultCheckTimeout = 5 * time.Minute

// patience is how many errors in a row it takes to give up on a model.
const patience = 5

// ErrOverBudget means that the budget ran out before the cases did.
var ErrOverBudget = errors.New("the budget is spent")

// A Plan says what to run.
type Plan struct {
	Subject Subject
	Cases   []Case
	// Source names where the cases came from. An unfinished evaluation of the same
	// source, by the same code, is continued unless Fresh is set.
	Source string
	Fresh  bool
	// Models defaults to that of Options.
	Models []string
	// Repeat and Concurrency default to 1.
	Repeat, Concurrency int
	// Options are those of each run, except that the budget is for them all.
	Options      astralis.Options
	Sandbox      settings.Sandbox
	CheckTimeout time.Duration
	// OnProgress, if set, is called at the start, and as each trial ends.
	OnProgress func(Progress)
}

// Progress counts trials.
type Progress struct {
	Total, Passed, Failed int
}

type evaluation struct {
	Plan
	dir      string
	absDir   string
	trials   []*trial
	purse    purse
	progress Progress
	troubles map[string]int // errors in a row, by model
}

// Run carries out a plan. If it gets as far as starting, there is a report, even
// if there is also an error to say why some trials have no verdict.
func Run(ctx context.Context, plan Plan) (*Report, error) {
	plan.Repeat, plan.Concurrency = max(plan.Repeat, 1), max(plan.Concurrency, 1)
	plan.CheckTimeout = cmp.Or(plan.CheckTimeout, DefaultCheckTimeout)
	e := &evaluation{Plan: plan, purse: purse{caps: plan.Options.Budget}, troubles: map[string]int{}}
	release, err := e.open(ctx)
	if err != nil {
		return nil, err
	}
	defer release()

	e.progress.Total = len(e.trials)
	var fresh, errored []*trial
	for _, t := range e.trials {
		e.review(t)
		e.purse.settle(astralis.Budget{}, journal.Spend{}, t.Spend)
		if e.count(t); t.Status == Errored {
			errored = append(errored, t)
		} else if t.Status == Pending {
			fresh = append(fresh, t)
		}
	}
	e.tell()
	// What went wrong before comes last, so that it can't hold up the rest.
	queue := append(fresh, errored...)
	// A share of the budget may be too little where the whole is enough.
	if queue, err = e.work(ctx, queue, e.Concurrency); errors.Is(err, ErrOverBudget) && e.Concurrency > 1 {
		_, err = e.work(ctx, queue, 1)
	}

	report := e.report()
	if left := len(e.trials) - e.progress.Passed - e.progress.Failed; left > 0 {
		return report, fmt.Errorf("%d of %d runs have no verdict: %w", left, len(e.trials), cmp.Or(ctx.Err(), err, errors.New("they met errors that say nothing of the model")))
	}
	return report, e.finish(report)
}

// work attempts the trials, so many at a time. If it stops early, it returns
// those that are left.
func (e *evaluation) work(ctx context.Context, queue []*trial, concurrency int) (left []*trial, stop error) {
	type loan struct {
		*trial
		amount astralis.Budget
		before journal.Spend
	}
	returned := make(chan loan)
	for running := 0; ; running-- {
		for len(queue) > 0 && running < concurrency && stop == nil && ctx.Err() == nil {
			t := queue[0]
			if e.troubles[t.Model] >= patience {
				queue = queue[1:]
				continue
			}
			l, ok := loan{trial: t, before: t.Spend}, true
			if !t.ended { // a check costs nothing
				l.amount, ok = e.purse.lend(min(concurrency-running, len(queue)))
			}
			if !ok {
				stop = ErrOverBudget
				break
			}
			queue, running = queue[1:], running+1
			go func() {
				e.attempt(ctx, t, l.amount)
				returned <- l
			}()
		}
		if running == 0 {
			return slices.Concat(left, queue), stop
		}

		l := <-returned
		e.purse.settle(l.amount, l.before, l.Spend)
		switch caps := e.purse.caps; {
		case l.unmetered && (caps.Tokens > 0 || caps.USD > 0):
			stop = fmt.Errorf("a model did not say how many tokens it used (see %s), so only a budget in model calls can be kept", l.Journal)
		case l.stuck:
			l.startOver()
			queue = append(queue, l.trial)
		case l.overBudget:
			left, stop = append(left, l.trial), cmp.Or(stop, ErrOverBudget)
		}
		if l.Status == Errored {
			e.troubles[l.Model]++
		} else {
			e.troubles[l.Model] = 0
		}
		e.count(l.trial)
		e.tell()
	}
}

func (e *evaluation) count(t *trial) {
	switch t.Status {
	case Passed:
		e.progress.Passed++
	case Failed:
		e.progress.Failed++
	}
}

func (e *evaluation) tell() {
	if e.OnProgress != nil {
		e.OnProgress(e.progress)
	}
}
