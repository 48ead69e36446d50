package astralis

import "slices"

// Clone returns a conversation that goes on from the same messages, and leaves c as
// it is. No step may be using c.
func (c *Conversation) Clone() *Conversation { return &Conversation{history: c.snapshot().restore()} }

// A snapshot is a history as it once was. Each step takes one, so it shares what it
// can with the conversation: to copy that would make a long chat quadratic.
type snapshot struct {
	history
	// unsent are copies of the last slots, which the next request changes in place.
	unsent []messageSlot
}

func (h *history) snapshot() snapshot {
	sent := 0
	for sent < len(h.slots) && h.slots[sent].index == sent && h.slots[sent].seq != 0 {
		sent++
	}
	return snapshot{history: *h, unsent: slices.Clone(h.slots[sent:])}
}

// restore returns the history, which can be added to without changing any other.
func (s snapshot) restore() history {
	h := s.history
	h.messages = slices.Clone(h.messages)
	h.slots = slices.Concat(h.slots[:len(h.slots)-len(s.unsent)], s.unsent)
	h.log = slices.Clip(h.log)
	return h
}
