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
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/sandbox"
)

// DefaultCheckTimeout is how long a check may take.
const DefaultCheckTimeout = 5 * time.Minute

// maxErrorsInARow is how many errors in a row it takes to give up on a model.
const maxErrorsInARow = 5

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
	// Judge is the model for the cases that have a requirement. It defaults to that of Options.
	Judge string
	// Repeat and Concurrency default to 1.
	Repeat, Concurrency int
	// Options are those of each run, except that the budget is for them all.
	Options astralis.Options
	// Sandbox says how to confine the check of a folder. If it is nil, no case may have one.
	Sandbox      func(workspace string) sandbox.Config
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
	dir          string
	absDir       string
	trials       []*trial
	judgeFacts   string // all that is known of the judge
	budget       sharedBudget
	counts       map[Status]int // how often a trial has come to each
	errorsInARow map[string]int // by the caller of a trial
}

// Run carries out a plan. If it gets as far as starting, there is a report, even
// if there is also an error to say why some trials have no verdict.
func Run(ctx context.Context, plan Plan) (*Report, error) {
	plan.Repeat = max(plan.Repeat, 1)
	plan.Concurrency = max(plan.Concurrency, 1)
	plan.CheckTimeout = cmp.Or(plan.CheckTimeout, DefaultCheckTimeout)
	e := &evaluation{Plan: plan, budget: sharedBudget{caps: plan.Options.Budget}, counts: map[Status]int{}, errorsInARow: map[string]int{}}
	release, err := e.open(ctx)
	if err != nil {
		return nil, err
	}
	defer release()

	byStatus := map[Status][]*trial{}
	for _, t := range e.trials {
		e.review(t)
		e.budget.add(amountOf(t.total()), 1)
		e.counts[t.Status]++
		byStatus[t.Status] = append(byStatus[t.Status], t)
	}
	e.showProgress()
	// What went wrong before comes last, so that it can't hold up the rest.
	queue := slices.Concat(byStatus[Pending], byStatus[Errored])
	// A share of the budget may be too little where the whole is enough.
	if queue, err = e.work(ctx, queue, e.Concurrency); errors.Is(err, ErrOverBudget) && e.Concurrency > 1 {
		_, err = e.work(ctx, queue, 1)
	}

	report := e.report()
	left := len(e.trials) - e.counts[Passed] - e.counts[Failed]
	switch {
	case left == 0:
		return report, e.finish(report)
	case ctx.Err() != nil:
		err = ctx.Err()
	case err == nil:
		err = errors.New("they met errors that say nothing of the model")
	}
	return report, fmt.Errorf("%d of %d runs have no verdict: %w", left, len(e.trials), err)
}

// work attempts the trials, so many at a time. If it stops early, it returns
// those that are left, and why.
func (e *evaluation) work(ctx context.Context, queue []*trial, concurrency int) (left []*trial, stop error) {
	type loan struct {
		*trial
		amount astralis.Budget
		before journal.Spend
		caller string
	}
	returned := make(chan loan)
	for running := 0; ; running-- {
		for len(queue) > 0 && running < concurrency && stop == nil && ctx.Err() == nil {
			t := queue[0]
			if e.errorsInARow[t.caller()] >= maxErrorsInARow {
				queue = queue[1:]
				continue
			}
			l, ok := loan{trial: t, before: t.total(), caller: t.caller()}, true
			if !t.ended || t.due != nil { // a check costs nothing
				l.amount, ok = e.budget.lend(min(concurrency-running, len(queue)))
			}
			if !ok {
				stop = ErrOverBudget
				break
			}
			queue = queue[1:]
			running++
			go func() {
				e.attempt(ctx, t, l.amount)
				returned <- l
			}()
		}
		if running == 0 {
			return slices.Concat(left, queue), stop
		}

		l := <-returned
		e.budget.repay(l.amount, l.before, l.total())
		switch caps := e.budget.caps; {
		case l.unmetered && (caps.Tokens > 0 || caps.USD > 0):
			stop = fmt.Errorf("a model did not say how many tokens it used (see %s), so only a budget in model calls can be kept", l.Journal)
		case l.stuck:
			l.startOver()
			queue = append(queue, l.trial)
		case l.overBudget:
			left = append(left, l.trial)
			if stop == nil {
				stop = ErrOverBudget
			}
		case l.due != nil && l.Status == Pending: // the judge has a loan of its own
			queue = append([]*trial{l.trial}, queue...)
		}
		if l.Status == Errored {
			e.errorsInARow[l.caller]++
		} else {
			e.errorsInARow[l.caller] = 0
		}
		e.counts[l.Status]++
		e.showProgress()
	}
}

func (e *evaluation) showProgress() {
	if e.OnProgress != nil {
		e.OnProgress(Progress{Total: len(e.trials), Passed: e.counts[Passed], Failed: e.counts[Failed]})
	}
}
