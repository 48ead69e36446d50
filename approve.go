package astralis

import (
	"context"

	"github.com/astralis-go/astralis/journal"
)

// Approve asks a person, who is also shown the details, and returns only after
// a yes. A no is an [*ApprovalRejectedError], and so is having nobody to ask,
// unless the run may park. A deadline of ctx holds while the run is parked.
func Approve(ctx context.Context, name, question, details string) (Decision, error) {
	return inStep(ctx, journal.KindApprove, name, func(ctx context.Context, s *step) (Decision, error) {
		return s.decision(ctx, Question{StepID: s.id, Name: name, Question: question, Details: details}, nil)
	})
}

func rejected(d Decision) error { return &ApprovalRejectedError{Note: d.Note, Approver: d.Approver} }
