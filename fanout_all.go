package astralis

import "context"

// An Outcome is how the worker of one item ended.
type Outcome[R any] struct {
	// Value is zero if Err, the worker's [*StepError], is not nil.
	Value R
	Err   error
}

// FanoutAll is [Fanout] for items that stand alone. It goes on past a worker that
// fails, and returns the outcome of each item, in order. The error is only for what
// stops the fan-out itself, such as a spent budget.
//
// The run's [Result.FailedItems] counts the failures. Once the run has ended,
// [Workflow.Resume] tries just those items again, and the code that follows gets
// the new outcomes. Write them out with [DoIdempotent], which then runs again unasked.
func FanoutAll[T, R any](ctx context.Context, name string, items []T, concurrency int, worker func(ctx context.Context, item T, index int) (R, error)) ([]Outcome[R], error) {
	return outcomes(fanout[T, R]{worker: worker, keepGoing: true}.run(ctx, name, items, concurrency))
}

// FanoutWorkflowAll is [FanoutAll] with a workflow for its worker, as [FanoutWorkflow] has.
func FanoutWorkflowAll[T, R any](ctx context.Context, name string, items []T, concurrency int, sub *Workflow[T, R]) ([]Outcome[R], error) {
	return outcomes(fanout[T, R]{worker: sub.asWorker, sub: &sub.definition, keepGoing: true}.run(ctx, name, items, concurrency))
}

func outcomes[R any](results []R, failures map[int]error, err error) ([]Outcome[R], error) {
	if err != nil {
		return nil, err
	}
	all := make([]Outcome[R], len(results))
	for i, value := range results {
		all[i] = Outcome[R]{Value: value, Err: failures[i]}
	}
	return all, nil
}

// countFailedItems adds the failures of a fan-out that has ended to the run's, if
// they are among those that journal.Run.FailedItems will find.
func (s *step) countFailedItems(n int) {
	for above := s; above.parent != nil; above = above.parent {
		if !above.kind.HoldsCode() {
			return
		}
	}
	s.run.failedItems.Add(int64(n))
}
