package astralis

import (
	"slices"
	"sync"
)

// Steering carries a user's messages to an agent that is at work. The model gets each
// at its next call, as the user's own words. Until then no further tool call begins,
// since the model chose it without knowing of the message.
//
// A message that comes during the agent's last reply is still waiting when the step
// ends, and so may be one that came before a failure. Call [Steering.TakeBack] then.
//
// The zero Steering is ready, and is safe for concurrent use.
type Steering struct {
	mu      sync.Mutex
	waiting []string
}

// Send adds a message to those that wait.
func (s *Steering) Send(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = append(s.waiting, message)
}

// Waiting returns the messages that the model has not been given, oldest first.
func (s *Steering) Waiting() []string {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.waiting)
}

// TakeBack is [Steering.Waiting], and also withdraws those messages.
func (s *Steering) TakeBack() []string {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.waiting
	s.waiting = nil
	return taken
}

// putBack returns messages that could not be delivered, ahead of any that have come since.
func (s *Steering) putBack(messages []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = slices.Concat(messages, s.waiting)
}
