package astralis

import (
	"context"

	"github.com/astralis-go/astralis/journal"
)

// Do runs plain code as a step, and records its result: a query, the clock, an
// email. Once that is on record, fn never runs again in this run. If a crash
// leaves it with no result, a resumed run stops there until a person chooses to
// redo it or supplies the result. It stops there too if an earlier step is run
// again and has another result, on which fn has not acted.
func Do[T any](ctx context.Context, name string, fn func(context.Context) (T, error)) (T, error) {
	return do(ctx, name, false, fn)
}

// DoIdempotent is [Do] for code that is safe to run twice, such as a read, or a
// request that carries [StepInfo.IdempotencyKey]. After a crash it runs again
// without asking.
func DoIdempotent[T any](ctx context.Context, name string, fn func(context.Context) (T, error)) (T, error) {
	return do(ctx, name, true, fn)
}

func do[T any](ctx context.Context, name string, repeatable bool, fn func(context.Context) (T, error)) (T, error) {
	return inStep(ctx, journal.KindDo, name, func(ctx context.Context, s *step) (zero T, _ error) {
		if err := s.checkOutdated(repeatable); err != nil {
			return zero, err
		}
		return runEffect(ctx, s, repeatable, fn)
	})
}
