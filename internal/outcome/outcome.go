// Package outcome tells a process that has only a run's journal how the run went.
package outcome

import (
	"encoding/json"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/resume"
	"github.com/astralis-go/astralis/journal"
)

// A Result is how a run went, with its output as JSON.
type Result = astralis.Result[json.RawMessage]

// Of returns what the process that wrote a journal's last event returned, given the rest of its result.
func Of(result Result, last *journal.Event) (Result, error) {
	result.Output = nil
	result.FailedItems = 0
	parked, _ := journal.Decode[journal.RunParked](last) // any other event has nothing waiting
	result.Waiting, result.Wake = parked.Waiting, parked.Wake
	stop := journal.RunInterrupted{Reason: journal.Crashed, Message: "the run's process has gone"}
	switch last.Type {
	case journal.TypeRunEnd:
		end, err := journal.Decode[journal.RunEnd](last)
		result.Output = end.Output
		result.FailedItems = end.FailedItems
		return result, err
	case journal.TypeRunError:
		failed, err := journal.Decode[journal.RunError](last)
		if err != nil {
			return result, err
		}
		return result, failed.Cause.Err()
	case journal.TypeRunParked:
		stop = resume.WhyParked(parked)
		if parked.Stopped != nil {
			stop = *parked.Stopped
		}
	case journal.TypeRunInterrupted:
		var err error
		if stop, err = journal.Decode[journal.RunInterrupted](last); err != nil {
			return result, err
		}
	}
	return result, &astralis.InterruptedError{Reason: stop.Reason, Message: stop.Message, StepID: stop.Step, Limit: stop.Limit}
}
