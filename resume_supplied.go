package astralis

import (
	"github.com/astralis-go/astralis/journal"
)

// This file gives a step the result that the user supplies in [Choices.Supply].

// supplied reports whether the step's result is given by the user, now or on record.
func (s *step) supplied() bool {
	_, now := s.run.opts.Choices.Supply[s.id]
	return now || s.isReplaying() && s.past.Supplied
}

// suppliedResult returns the result that the user gives. If that does not fit its type, the step halts.
func suppliedResult[T any](s *step) (value T, err error) {
	if s.replaying {
		if err := s.checkOutdated(false); err != nil {
			return value, err
		}
		return recordedResult[T](s)
	}
	shape, err := schemaOf[T]()
	if err == nil {
		value, err = decode[T](shape, "the result that was supplied for "+s.label(), s.run.opts.Choices.Supply[s.id])
	}
	if err != nil { // not a failure of the step, or the next resume would run it again unasked
		return value, s.haltFor(journal.UnknownOutcome, "%v", err)
	}
	return value, nil
}
