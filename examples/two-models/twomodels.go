// Package twomodels runs one workflow on several models.
package twomodels

import (
	"context"
	"errors"

	"github.com/astralis-go/astralis"
)

// RunOn returns a result for each model. Even one that failed has a journal.
func RunOn[In, Out any](ctx context.Context, w *astralis.Workflow[In, Out], input In, opts astralis.Options, models ...string) (results []astralis.Result[Out], failures error) {
	for _, name := range models {
		opts.Model = name
		result, err := w.Run(ctx, input, opts)
		results = append(results, result)
		failures = errors.Join(failures, err)
	}
	return results, failures
}
