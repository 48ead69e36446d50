package resume

import (
	"fmt"
	"time"

	"github.com/astralis-go/astralis/journal"
)

// WhyParked names the first question that a run waits for, or else its first sleep.
func WhyParked(waits journal.RunParked) journal.RunInterrupted {
	why := journal.RunInterrupted{Reason: journal.Waiting, Message: "the run is parked"}
	switch {
	case len(waits.Waiting) > 0:
		q := waits.Waiting[0]
		why.Step = q.StepID
		why.Message = fmt.Sprintf("step %s waits for an answer: %s", q.StepID, q.Question)
	case len(waits.Sleeping) > 0:
		s := waits.Sleeping[0]
		why.Step = s.StepID
		why.Message = fmt.Sprintf("step %s sleeps until %s", s.StepID, s.Until.Format(time.RFC3339))
	}
	return why
}
