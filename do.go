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
// without asking. So it does when an item of a fan-out is retried, if it comes
// directly before the [Infer] or [Embed] that the item failed on.
func DoIdempotent[T any](ctx context.Context, name string, fn func(context.Context) (T, error)) (T, error) {
	return do(ctx, name, true, fn)
}

func do[T any](ctx context.Context, name string, repeatable bool, fn func(context.Context) (T, error)) (T, error) {
	var zero T
	s, done, err := nextChild(ctx, journal.KindDo, name)
	if err != nil {
		return zero, err
	}
	defer done()
	s.idempotent = repeatable
	return perform(ctx, s, func(ctx context.Context, s *step) (T, error) {
		if err := s.checkOutdated(repeatable); err != nil {
			return zero, err
		}
		return runEffect(ctx, s, repeatable, fn)
	})
}

// runEffect runs the body of a step that is recorded only by its outcome, once the
// step's start is on disk. A replaying step gets its recorded result instead. One that
// began before and has no result halts, unless it is repeatable or was taken back.
func runEffect[T any](ctx context.Context, s *step, repeatable bool, body func(context.Context) (T, error)) (value T, err error) {
	if _, err := schemaOf[T](); err != nil {
		return value, err
	}
	if s.replaying.Load() {
		return recordedResult[T](s)
	}
	if s.run.journal == nil {
		return value, s.goLive("its result")
	}
	if s.past != nil && s.past.Outcome == nil && !s.past.Again && !repeatable {
		return value, s.haltForUnknownOutcome()
	}
	// The step's start is on record, so a resumed run would have to ask a person whether
	// the body had run. To spare them that, it is called even if the run is stopping.
	if err := ctx.Err(); err != nil && s.stopReason() == nil {
		return value, err
	}
	if err := s.run.sync(); err != nil {
		return value, err
	}
	value, err = body(ctx)
	s.effectDone = err == nil && !repeatable
	return value, err
}

// haltForUnknownOutcome halts a step whose effect began before, and has no result on record.
func (s *step) haltForUnknownOutcome() error {
	if s.kind == journal.KindDo && len(s.run.questions.unreached(s.past)) > 0 {
		return s.haltFor(journal.UnknownOutcome, "%s stopped halfway for a question, and entering it again could repeat what it had done: "+
			"ask before it, or make it a DoIdempotent, and then answer again", s.label())
	}
	return s.haltFor(journal.UnknownOutcome, "%s began and has no result on record, so it may or may not have acted", s.label())
}
