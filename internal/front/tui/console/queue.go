package console

import (
	"context"
	"slices"
	"strings"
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
			continue
		}
		select {
		case <-c.arrived:
		case <-ctx.Done():
		}
	}
}

// GiveBack puts a message, and all that are queued, back in the composer.
func (c *Console) GiveBack(message string) { c.change(func() { c.giveBack(message) }) }

func (c *Console) giveBack(message string) {
	if message == "" && len(c.queue) == 0 {
		return
	}
	parts := slices.Concat([]string{message}, c.queue, []string{c.composer.Text()})
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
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

func (c *Console) submit(message string) {
	c.screen.ScrollToEnd()
	if c.opts.AtOnce == nil || !c.opts.AtOnce(message) {
		c.queue = append(c.queue, message)
		nudge(c.arrived)
	}
}
