package console

import (
	"context"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/settings/keys"
)

// EachMessage calls handle for the user's messages, one at a time, until ctx ends.
func (c *Console) EachMessage(ctx context.Context, handle func(context.Context, string)) {
	for ctx.Err() == nil {
		var message string
		c.change(func() {
			if len(c.queue) > 0 {
				message, c.queue = c.queue[0], c.queue[1:]
			} else {
				c.plainPrompt("\n> ")
			}
		})
		if message != "" {
			handle(ctx, message)
			c.change(c.handled)
			continue
		}
		select {
		case <-c.arrived:
		case <-ctx.Done():
		}
	}
}

// handled follows each message.
func (c *Console) handled() {
	nudge(c.branchStale)
	if len(c.queue) == 0 {
		c.finished()
	}
}

// Unsent prints a message that could not be sent. It stays in the history, and out of
// the composer, where the next thing typed would be joined to it.
func (c *Console) Unsent(message string) {
	note := "That was not sent."
	if key := c.opts.Keys.Key(keys.Previous); key != "" && !c.isPlain() {
		note = "That was not sent. The key " + key + " brings it back."
	}
	c.change(func() {
		c.transcript.Prompt(message)
		c.transcript.Note(note)
	})
}

// GiveBack puts a message, and all that are queued, back in the composer.
func (c *Console) GiveBack(message string) { c.change(func() { c.giveBack(message) }) }

func (c *Console) giveBack(message string) {
	c.queue = c.steerer.ahead(c.queue)
	if message == "" && len(c.queue) == 0 {
		return
	}
	parts := slices.Concat([]string{message}, c.queue, []string{c.composer.Text()})
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	if len(parts) > 1 && coder.IsCommand(parts[0]) {
		parts[0] = " " + parts[0] // or Enter would run the others in the shell too
	}
	if !c.isPlain() {
		c.composer.Set(strings.Join(parts, "\n\n"))
	} else if len(c.queue) > 0 {
		c.transcript.Note("Not sent:\n" + strings.Join(c.queue, "\n"))
	}
	c.queue = nil
}

// Submit takes a message as if the user had typed it.
func (c *Console) Submit(message string) {
	c.Remember(message)
	c.change(func() { c.submit(message) })
}

// submit gives a message to the turn that is running, if that takes it, and otherwise queues it.
func (c *Console) submit(message string) {
	c.screen.ScrollToEnd()
	if !c.steerer.take(message) {
		c.enqueue(message)
	}
}

func (c *Console) enqueue(message string) {
	c.screen.ScrollToEnd()
	if c.opts.AtOnce == nil || !c.opts.AtOnce(message) {
		c.queue = append(c.queue, message)
		nudge(c.arrived)
	}
}
