package coder

import (
	"context"
	"slices"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/journal"
)

// This file journals the messages that the user has sent during a turn and the model has
// not had, so that they outlast a crash or a closed terminal.

// Unsent lists the messages that wait for the model, in place of any earlier list.
type Unsent struct {
	Messages []string `json:"messages"`
}

// EventType implements [journal.Payload].
func (Unsent) EventType() journal.Type { return TypeUnsent }

// An outbox has those messages. It is safe for concurrent use.
type outbox struct {
	mu       sync.Mutex
	messages []string
	// record is nil before the first turn.
	record func(messages []string)
}

// KeepUnsent says which messages wait for the model now. They are journaled if a turn is running,
// and otherwise as the next begins. It is safe to call at any time, but not by an observer of events.
func (c *Chat) KeepUnsent(messages []string) {
	o := &c.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	if slices.Equal(messages, o.messages) {
		return
	}
	o.messages = messages
	if o.record != nil {
		o.record(messages)
	}
}

// recordUnsent has the waiting messages journaled under the step of ctx, for as long as that lasts.
func (c *Chat) recordUnsent(ctx context.Context) {
	o := &c.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	o.record = func(messages []string) {
		hidden := []string{}
		for _, message := range messages {
			hidden = append(hidden, c.coder.secrets.Set().Text(message))
		}
		_ = astralis.Record(ctx, Unsent{Messages: hidden}) // the step has ended, or a failed journal stops it
	}
	if len(o.messages) > 0 {
		o.record(o.messages)
	}
}

// Messages returns all that the user said in a turn: the prompt, and then what steered it.
func (t *Turn) Messages() []string {
	messages := []string{t.Prompt}
	for _, e := range t.Step.Events {
		if text, ok := steeringIn(e); ok {
			messages = append(messages, text)
		}
	}
	return messages
}

// steeringIn returns the message of the user's that an event gave to the model, if it gave one.
func steeringIn(e *journal.Event) (text string, ok bool) {
	if e.Type != journal.TypeAgentNotice {
		return "", false
	}
	notice, _ := journal.Decode[journal.AgentNotice](e) // a damaged one has no reason
	return notice.Text, notice.Reason == journal.NoticeSteering
}

// Unsent returns the messages that were still waiting for the model when the journal's last turn ended or was cut off.
func (h *History) Unsent() (messages []string) {
	if h.head == nil || h.head != h.turns[len(h.turns)-1] {
		return nil
	}
	for _, e := range h.head.Step.Events {
		if e.Type == TypeUnsent {
			unsent, _ := journal.Decode[Unsent](e) // a damaged one has none
			messages = unsent.Messages
		} else if text, ok := steeringIn(e); ok && len(messages) > 0 && messages[0] == text {
			messages = messages[1:]
		}
	}
	return messages
}
