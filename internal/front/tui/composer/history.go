package composer

import "slices"

// A History is the messages that were sent, and a place among them.
type History struct {
	entries []string
	// back counts how far from the newest the place is; at 0 it is on the draft.
	back  int
	draft string
}

// Add appends a message, and returns to the draft.
func (h *History) Add(text string) {
	if n := len(h.entries); n == 0 || h.entries[n-1] != text {
		h.entries = append(h.entries, text)
	}
	h.back = 0
}

// Newest returns the messages, the newest first.
func (h *History) Newest() []string {
	messages := slices.Clone(h.entries)
	slices.Reverse(messages)
	return messages
}

// Step puts an earlier or a later message in the composer. The text that was
// there first comes back after the newest.
func (h *History) Step(c *Composer, by int) {
	back := h.back - by
	if back < 0 || back > len(h.entries) {
		return
	}
	if h.back == 0 {
		h.draft = c.Text()
	}
	h.back = back
	if back == 0 {
		c.Set(h.draft)
	} else {
		c.Set(h.entries[len(h.entries)-back])
	}
}
