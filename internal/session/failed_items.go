package session

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/journal"
)

// maxCauses is how many different errors of failed items are listed.
const maxCauses = 5

// DoneBut words the status of a run that is done with so many failed items.
func DoneBut(failedItems int) string {
	if failedItems == 1 {
		return "done, but 1 item failed"
	}
	return fmt.Sprintf("done, but %d items failed", failedItems)
}

// ListFailedItems describes the items that a run has gone on past, if it has any. After
// their number, those that met the same error share a line, and the commonest error comes first.
func ListFailedItems(result Result) (lines []string) {
	if result.FailedItems == 0 {
		return nil
	}
	lines = []string{DoneBut(result.FailedItems)}
	run, err := journal.Load(result.Journal)
	if err != nil {
		return lines
	}
	var causes []string
	workers := map[string][]*journal.Step{}
	for _, worker := range run.FailedItems() {
		cause := causeOf(run, worker.ItemFailure())
		if workers[cause] == nil {
			causes = append(causes, cause)
		}
		workers[cause] = append(workers[cause], worker)
	}
	slices.SortStableFunc(causes, func(a, b string) int { return cmp.Compare(len(workers[b]), len(workers[a])) })
	for i, cause := range causes {
		if i == maxCauses {
			return append(lines, fmt.Sprintf("  and %d more errors, which the run's report shows", len(causes)-i))
		}
		first := workers[cause][0]
		which := fmt.Sprintf("  step %s (%s)", first.ID, first.Name)
		if others := len(workers[cause]) - 1; others > 0 {
			which += fmt.Sprintf(" and %d more", others)
		}
		lines = append(lines, which+": "+clip.Line(cause, 300))
	}
	return lines
}

// causeOf returns the error at which a step's failure began, without the names of the steps that it went through.
func causeOf(run *journal.Run, step *journal.Step) string {
	failure, _ := step.Failure() // a damaged one has no text
	if deepest := run.Step(failure.FailedStepID); deepest != nil && deepest.Status() == journal.StatusFailed {
		failure, _ = deepest.Failure()
	}
	return failure.Cause.Message
}
