package console

import (
	"fmt"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/settings/keys"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/text/clip"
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

// hint says, in the empty composer, what becomes of a message that is sent while the user waits.
func (s steerer) hint(bound keys.Map) string {
	send, queue := bound.Key(keys.Send), bound.Key(keys.Queue)
	switch {
	case s.steering == nil:
		return "Type to queue a message"
	case queue == "":
		return "Type to steer the model"
	}
	return fmt.Sprintf("Type a message: %s steers the model, %s queues it", send, queue)
}

// rows show the messages that wait for the model's next call.
func (s steerer) rows(p *theme.Page) (rows []string) {
	waiting := s.steering.Waiting()
	for _, message := range waiting[:min(len(waiting), maxQueuedRows)] {
		rows = append(rows, p.Accent.Render(transcript.Margin+"steering: ")+theme.OneLine(clip.Line(message, 400)))
	}
	if more := len(waiting) - len(rows); more > 0 {
		rows = append(rows, p.Muted.Render(fmt.Sprintf("%sand %d more", transcript.Margin, more)))
	}
	return rows
}
