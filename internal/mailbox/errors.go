package mailbox

import (
	"fmt"
	"strings"
	"time"

	"github.com/astralis-go/astralis/journal"
)

// A ConflictError is an answer to a question that has had another.
type ConflictError struct {
	// To is the id or the name of the question's step.
	To string
	// Earlier is the answer that stands.
	Earlier journal.Decision
}

func (e *ConflictError) Error() string {
	verdict := "rejected"
	switch {
	case e.Earlier.Value != "":
		verdict = "answered otherwise"
	case e.Earlier.Approved:
		verdict = "approved"
	}
	return fmt.Sprintf("%s has been %s already, so nothing was answered", stepCalled(e.To), verdict)
}

// An InvalidError is an answer that does not fit its question.
type InvalidError struct {
	// To is the id or the name of the question's step, if it is known.
	To string
	// Violations lists each mismatch, with its path.
	Violations []string
}

func (e *InvalidError) Error() string {
	return fmt.Sprintf("the answer does not fit %s: %s", stepCalled(e.To), strings.Join(e.Violations, "; "))
}

// An AmbiguousError is an answer that could be to any of several questions.
type AmbiguousError struct{ Waiting []journal.Question }

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("%d steps are waiting: choose one by its id", len(e.Waiting))
}

// A NotWaitingError is an answer that no question will take, such as one that is too late.
type NotWaitingError struct {
	RunID string
	// To is the id or the name that the answer was given to, if any.
	To  string
	Why string
	// Lapsed is the question's deadline, if the answer has missed that.
	Lapsed time.Time
}

func (e *NotWaitingError) Error() string {
	who := "run " + e.RunID
	if e.To != "" {
		who = stepCalled(e.To) + " of " + who
	}
	return fmt.Sprintf("%s is not waiting for an answer: %s", who, e.Why)
}

// stepCalled names a step in a message, given its id or its name.
func stepCalled(to string) string {
	switch {
	case to == "":
		return "the question"
	case strings.Trim(to, "0123456789.") == "":
		return "step " + to
	}
	return fmt.Sprintf("step %q", to)
}
