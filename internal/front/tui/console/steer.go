package console

import (
	"slices"

	"github.com/astralis-go/astralis"
)

// A steerer takes the messages that are meant for the turn that is running.
type steerer struct {
	// steering is nil while no turn takes any.
	steering *astralis.Steering
	accepts  func(message string) bool
}

// take passes a message on to the running turn, and reports whether it was one for that.
func (s steerer) take(message string) bool {
	if s.steering == nil || !s.accepts(message) {
		return false
	}
	s.steering.Send(message)
	return true
}

// ahead withdraws the messages that the model has not been given, and returns them ahead of a queue.
func (s steerer) ahead(queue []string) []string { return slices.Concat(s.steering.TakeBack(), queue) }
