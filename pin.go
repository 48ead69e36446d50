package astralis

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/journal"
)

// This file keeps the texts that tools pin to a conversation, and gives them to the model
// again after each cut. So no cut needs to know which messages held them.

// A pinBoard has the pins of a conversation.
type pinBoard struct {
	// texts is replaced and never changed, since snapshots share it.
	texts journal.Pins
	// due is true from a cut until the model has been given the pins again.
	due bool
}

// Pins returns the texts that tools have pinned to the conversation, by name.
func (c *Conversation) Pins() map[string]string { return maps.Clone(c.pins.texts) }

// noteCut has the model reminded of the pins, if there are any.
func (b *pinBoard) noteCut() { b.due = len(b.texts) > 0 }

func (b *pinBoard) update(changes journal.Pins) { b.texts = b.texts.With(changes) }

// pinsAfter returns the pins as an agent step left them.
func pinsAfter(step *journal.Step) pinBoard { return pinBoard{texts: step.Pins()} }

// recordPins journals those that the step begins with, so that its own events tell how it leaves them.
func (a *agent) recordPins(ctx context.Context) error {
	if len(a.conversation.pins.texts) == 0 {
		return nil
	}
	return record(ctx, journal.PinsCarried{Pins: a.conversation.pins.texts})
}

// remindOfPins gives the model the pins again, if a cut has been made since it last
// was. They take what is left of room, and no more than a third of it.
func (a *agent) remindOfPins(room int) error {
	c := a.conversation
	if !c.pins.due || !a.step.isLive() {
		return nil
	}
	return a.notify(journal.NoticePins, c.pins.reminder(min(room/3, room-c.bytes()-2*messageOverhead)))
}

// reminder returns the pins as a notice of about maxBytes at most. The longest are shortened to fit.
func (b *pinBoard) reminder(maxBytes int) string {
	names := slices.Sorted(maps.Keys(b.texts))
	slices.SortStableFunc(names, func(x, y string) int { return len(b.texts[x]) - len(b.texts[y]) })
	var text strings.Builder
	text.WriteString("The context has been cut. These still stand, in place of any earlier version.")
	for i, name := range names {
		fmt.Fprintf(&text, "\n\n## %s\n", name)
		share := max(0, maxBytes-text.Len()) / (len(names) - i)
		text.WriteString(clip.Middle(b.texts[name], share, "the context has no room for them"))
	}
	return text.String()
}
