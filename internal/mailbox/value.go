package mailbox

import (
	"cmp"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// AnswerOf returns the answer that a program gives as a Go value, or as a
// [journal.Decision]. The approver is for one that names none.
func AnswerOf(to string, answer any, approver string) (Answer, error) {
	decision, isDecision := answer.(journal.Decision)
	if !isDecision {
		value, err := jsonx.Marshal(answer)
		if err != nil {
			return Answer{}, &InvalidError{To: to, Violations: []string{err.Error()}}
		}
		decision.Value = journal.JSON(value)
	}
	decision.Approver = cmp.Or(decision.Approver, approver)
	return Answer{To: to, Decision: decision}, nil
}
