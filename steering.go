package astralis

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/journal"
)

// Steering carries a user's messages to an agent that is at work. The model gets each
// at its next call, as the user's own words. Until then no further tool call begins,
// since the model chose it without knowing of the message. An agent that one of its tools
// has started is stopped and told in the same way, unless that has a Steering of its own.
//
// A message is journaled as the model is given it. One that comes during the agent's
// last reply is still waiting when the step ends, and so may be one that came before a
// failure. Call [Steering.TakeBack] then.
//
// The zero Steering is ready, and is safe for concurrent use.
type Steering struct {
	mu      sync.Mutex
	waiting []steeringMessage
	sent    int
}

type steeringMessage struct {
	number int // counts from 1
	text   string
}

// Send adds a message to those that wait, unless it is blank.
func (s *Steering) Send(message string) {
	if strings.TrimSpace(message) == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sent++
	s.waiting = append(s.waiting, steeringMessage{number: s.sent, text: message})
}

// Waiting returns the messages that the model has not been given, oldest first.
func (s *Steering) Waiting() []string { return textsOf(s.after(0)) }

// TakeBack is [Steering.Waiting], and also withdraws those messages.
func (s *Steering) TakeBack() []string { return textsOf(s.take()) }

func textsOf(messages []steeringMessage) (texts []string) {
	for _, message := range messages {
		texts = append(texts, message.text)
	}
	return texts
}

// after returns the waiting messages whose numbers are higher than the given one.
func (s *Steering) after(number int) []steeringMessage {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.waiting), func(m steeringMessage) bool { return m.number <= number })
}

func (s *Steering) take() []steeringMessage {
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
func (s *Steering) putBack(messages []steeringMessage) {
	if len(messages) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = slices.Concat(messages, s.waiting)
}

// A listener is how far an agent has got with the user's messages.
type listener struct {
	// above is the Steering of an agent that this one works for, if this one has none.
	// Heard is the number of the last message there that this one has been told of.
	above *Steering
	heard int
	// beforeFirstRequest are lost with the prompt, if the step makes no request.
	beforeFirstRequest []steeringMessage
}

// steeringKey marks the Steering of the nearest agent that has one, in a context.
type steeringKey struct{}

// listen has the agent hear the user, and returns the context for its work.
func (a *agent) listen(ctx context.Context) context.Context {
	if a.Steering != nil {
		return context.WithValue(ctx, steeringKey{}, a.Steering)
	}
	a.listener.above, _ = ctx.Value(steeringKey{}).(*Steering)
	return ctx
}

// stopListening has the messages wait again that no conversation keeps.
func (a *agent) stopListening() {
	if !a.asked {
		a.Steering.putBack(a.listener.beforeFirstRequest)
	}
}

// isSteered reports whether the user has said something that the model does not know of.
func (a *agent) isSteered() bool {
	return len(a.Steering.after(0)) > 0 || len(a.listener.above.after(a.listener.heard)) > 0
}

// performUnlessSteered is [toolCall.perform], but blocks a call that has not begun if the user has spoken since the reply.
func (a *agent) performUnlessSteered(ctx context.Context, call *toolCall) (callOutcome, error) {
	s := a.step
	begun := s.nextRecorded() != nil || call.early != nil || call.apart != nil && call.apart.isStarted()
	answered := s.unusedAnswer() != nil // the run was parked at it, and that answer is for no other call
	if begun || answered || !s.isLive() || !a.isSteered() {
		return call.perform(ctx)
	}
	return call.block(journal.ToolBlocked{By: journal.BySteering, Reason: "the user sent a message before it began. Read that, and make the call again only if it still fits"})
}

// deliverSteering adds what the user has said, unless the step is being replayed.
func (a *agent) deliverSteering() error {
	if !a.step.isLive() {
		return nil
	}
	for _, message := range a.listener.above.after(a.listener.heard) {
		a.listener.heard = message.number
		text := "The user has just written to the agent that you work for, which will answer them. Heed this where it bears on your job, and go on with that:\n" + message.text
		if err := a.notify(journal.NoticeInbox, text); err != nil {
			return err
		}
	}
	messages := a.Steering.take()
	for i, message := range messages {
		notice := journal.AgentNotice{Reason: journal.NoticeSteering, Text: a.step.run.redactor().Text(message.text)}
		seq, err := a.step.write(notice)
		if err != nil {
			a.Steering.putBack(messages[i:])
			return err
		}
		a.addNotice(notice, seq)
		if !a.asked {
			a.listener.beforeFirstRequest = append(a.listener.beforeFirstRequest, message)
		}
	}
	return nil
}
