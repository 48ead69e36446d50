package console

import (
	"cmp"
	"context"
	"time"

	"github.com/astralis-go/astralis/internal/settings/keys"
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

// interrupt stops what is going on, or else clears the composer and warns that another
// interrupt exits. So one too many, meant for a run that has just ended, loses nothing.
func (c *Console) interrupt() {
	switch {
	case c.busy != nil && !c.busy.stopping:
		c.mayExit = false
		c.stopBusy()
	case c.mayExit && c.composer.Empty():
		c.stop()
	default:
		c.clearDraft()
		c.mayExit = true
		c.flash = "Press " + cmp.Or(c.opts.Keys.Key(keys.Interrupt), "ctrl+c") + " again to exit"
		c.plainPrompt("\n" + c.flash + "\n> ")
	}
}

// signalled handles SIGINT, which is meant for the editor while that is open. Only on a
// plain terminal does it come from a key, and so need a warning.
func (c *Console) signalled() {
	if c.inEditor {
		return
	}
	if !c.isPlain() {
		c.mayExit = true
	}
	c.interrupt()
}

// isVisiblyBusy reports whether the user has waited for long enough to be shown it.
func (c *Console) isVisiblyBusy() bool {
	return c.busy != nil && time.Since(c.busy.began) >= spinAfter
}
