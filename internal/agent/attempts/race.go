package attempts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/journal"
)

// A standing is where the attempts are, once none of them is running.
type standing struct {
	Attempts []Row `json:"attempts"`
	// Winner is the number of the one to apply, or 0.
	Winner int `json:"winner,omitzero"`
	// Asking, unless it is 0, is the number of one that has parked at Question. Nothing is decided yet.
	Asking   int               `json:"asking,omitzero"`
	Question *journal.Question `json:"question,omitempty"`
}

// An answer is for the question at which an attempt has parked.
type answer struct {
	number   int
	question journal.Question
	decision astralis.Decision
}

var errBeaten = errors.New("another attempt passed first")

// race runs the attempts that have no verdict yet, all at once. It fails if none has passed and one
// could be taken further, so that a resume enters it again. Given may be nil.
func (r *Runner) race(ctx context.Context, plan Plan, given *answer) (standing, error) {
	racing, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	isOver := func() bool { return !plan.WaitForAll && slices.ContainsFunc(r.table.all(), Row.winsAtOnce) }
	if isOver() {
		stop(errBeaten)
	}
	all := make([]*attempt, len(plan.Models))
	var running sync.WaitGroup
	for i, model := range plan.Models {
		a := &attempt{Runner: r, plan: plan, number: i + 1, model: model}
		all[i] = a
		if given != nil && given.number == a.number {
			a.answer = given
		}
		if r.table.verdictOf(a.number).isFinal() {
			continue
		}
		running.Go(func() {
			if err := r.table.add(ctx, a.run(racing)); err != nil {
				stop(err)
			} else if isOver() {
				stop(errBeaten)
			}
		})
	}
	running.Wait()

	rows := r.table.all()
	now := standing{Attempts: byNumber(rows)}
	if ctx.Err() != nil {
		return now, ctx.Err()
	}
	if i := slices.IndexFunc(all, func(a *attempt) bool { return a.waiting != nil }); i >= 0 && !isOver() {
		now.Asking = all[i].number
		now.Question = all[i].waiting
		return now, nil
	}
	if now.Winner = best(rows, plan.WaitForAll); now.Winner != 0 {
		return now, nil
	}
	for _, a := range all {
		if a.trouble != nil {
			return now, &UnfinishedError{Number: a.number, Why: reasonOf(a.trouble), Limit: limitOf(a.trouble)}
		}
	}
	return now, nil
}

// An UnfinishedError is that of a run in which no attempt has passed, but one may yet.
type UnfinishedError struct {
	Number int    `json:"number"`
	Why    string `json:"why"`
	// Limit is the cap that stopped it, if one did.
	Limit journal.Limit `json:"limit,omitempty"`
}

func (e *UnfinishedError) Error() string {
	return fmt.Sprintf("no attempt has passed, so nothing was changed; attempt %d did not finish: %s", e.Number, e.Why)
}

func reasonOf(err error) string {
	if stop, ok := errors.AsType[*astralis.InterruptedError](err); ok {
		return stop.Message
	}
	if step, ok := errors.AsType[*astralis.StepError](err); ok {
		return step.Deepest().Err.Error()
	}
	return err.Error()
}

func limitOf(err error) journal.Limit {
	if stop, ok := errors.AsType[*astralis.InterruptedError](err); ok {
		return stop.Limit
	}
	return ""
}
