// Package spendcap stops a run at a budget, and lets it go on under a larger one.
package spendcap

import (
	"context"
	"errors"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/journal"
)

// Run allows the workflow so many tokens, and doubles that for as long as more says yes.
func Run[In, Out any](ctx context.Context, w *astralis.Workflow[In, Out], input In, opts astralis.Options, tokens int, more func(journal.Spend) bool) (astralis.Result[Out], error) {
	opts.Budget = astralis.Budget{Tokens: tokens}
	result, err := w.Run(ctx, input, opts)
	for {
		stop, ok := errors.AsType[*astralis.InterruptedError](err)
		if !ok || stop.Reason != journal.OverBudget || !more(result.Spend) {
			return result, err
		}
		opts.Budget.Tokens *= 2
		result, err = w.Resume(ctx, result.Journal, opts)
	}
}
