package console

import (
	"fmt"
	"slices"
	"strings"
	"sync"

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
	accepts  func(message string, queued []string) bool

	// queued and waiting are as they were last noted. Waiting has the steering and then the
	// queue, and changed gets a token whenever that changes.
	queued, waiting []string
	changed         chan struct{}
}

// Steer has the messages that accepts is true for go to a turn's steering, and not to the queue,
// until stop is called. What is still waiting there then is the next message. Keep is told of
// all that waits, in both places, at the start and after each change.
func (c *Console) Steer(steering *astralis.Steering, accepts func(message string, queued []string) bool, keep func(waiting []string)) (stop func()) {
	changed := make(chan struct{}, 1)
	c.change(func() { c.steerer = steerer{steering: steering, accepts: accepts, changed: changed} })
	report := func() {
		var waiting []string
		c.locked(func() { waiting = c.steerer.waiting })
		keep(waiting) // outside the lock, since it may cause an event
	}
	report()
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for range changed {
			report()
		}
	})
	return func() {
		c.change(func() {
			if late := steering.TakeBack(); len(late) > 0 {
				c.queue = slices.Insert(c.queue, 0, strings.Join(late, "\n\n"))
			}
			c.steerer = steerer{}
		})
		close(changed)
		reporting.Wait()
	}
}

// noteWaiting must follow whatever may have changed the steering or the queue.
func (s *steerer) noteWaiting(queue []string) {
	if s.steering == nil {
		return
	}
	s.queued = slices.Clone(queue)
	if waiting := slices.Concat(s.steering.Waiting(), queue); !slices.Equal(waiting, s.waiting) {
		s.waiting = waiting
		nudge(s.changed)
	}
}

// take passes a message on to the running turn, and reports whether it was one for that.
func (s steerer) take(message string) bool {
	if s.steering == nil || !s.accepts(message, s.queued) {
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
