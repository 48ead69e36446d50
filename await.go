package astralis

import (
	"context"
	"encoding/json"
	"time"

	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/journal"
)

// A Wait is a question for [Await].
type Wait struct {
	Question string
	// Timeout, if it is not zero, is how long after it was first asked the question lapses.
	Timeout time.Duration
}

// Await asks for a value from outside the run, such as a person's choice or a webhook's
// payload. It asks [Options.Approver] if there is one, and otherwise parks the run. The
// answer must fit the schema of T, and pass its method Validate() error if it has one.
// One that does not is set aside, and the question stays open.
//
// If the timeout or a deadline of ctx passes first, the error is an [*ApprovalUnavailableError]
// that wraps [context.DeadlineExceeded]. A no in place of a value is an [*ApprovalRejectedError].
func Await[T any](ctx context.Context, name string, wait Wait) (T, error) {
	return inStep(ctx, journal.KindAwait, name, func(ctx context.Context, s *step) (value T, _ error) {
		shape, err := schemaOf[T]()
		switch {
		case err != nil:
			return value, err
		case wait.Timeout < 0:
			return value, misconfigured("the timeout is %v: give a positive one, or zero for none", wait.Timeout)
		}
		q := Question{StepID: s.id, Name: name, Question: wait.Question, Schema: shape.JSON}
		if wait.Timeout > 0 {
			q.Deadline = time.Now().Add(wait.Timeout)
		}
		decision, err := s.decision(ctx, q, func(answer json.RawMessage) []string {
			var value T
			if violations := shape.Store(answer, &value); violations != nil {
				return violations
			}
			return schema.Validate(&value)
		})
		if err != nil {
			return value, err
		}
		// An answer on record is not judged again, since Validate may look at the date or a database.
		if violations := shape.Store([]byte(decision.Value), &value); violations != nil {
			return value, s.diverge("its recorded answer is no longer of its type: %s", violations[0])
		}
		return value, nil
	})
}
