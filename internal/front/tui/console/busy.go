package console

import (
	"context"
	"time"
)

// busy describes what the user is waiting for, and can stop.
type busy struct {
	label    string
	began    time.Time
	cancel   func()
	stopping bool
}

// Busy shows that the user is waiting, until done is called. If they stop
// waiting, the context ends.
func (c *Console) Busy(ctx context.Context, label string) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	c.change(func() { c.busy = &busy{label: label, began: time.Now(), cancel: cancel} })
	return ctx, func() {
		cancel()
		c.change(func() {
			c.transcript.Finish()
			c.busy, c.steps = nil, nil
		})
	}
}

// stopBusy stops what the user is waiting for, if anything. What was queued
// behind it is handed back, since it may no longer be wanted.
func (c *Console) stopBusy() {
	if c.busy == nil {
		return
	}
	c.busy.stopping = true
	c.busy.cancel()
	c.giveBack("")
}

// interrupt does the first that applies: it stops what is going on, clears the composer, or exits.
func (c *Console) interrupt() {
	switch {
	case c.busy != nil && !c.busy.stopping:
		c.stopBusy()
	case !c.composer.Empty():
		c.history.Add(c.composer.Text())
		c.composer.Set("")
	default:
		c.stop()
	}
}

// signalled handles SIGINT, which is meant for the editor while that is open.
func (c *Console) signalled() {
	if !c.inEditor {
		c.interrupt()
	}
}
