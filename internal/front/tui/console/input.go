package console

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/astralis-go/astralis/internal/settings/keys"
)

// The messages that keys send, as if they had been typed.
const (
	modelCommand     = "/model"
	reasoningCommand = "/reasoning next"
)

func (c *Console) key(key tea.KeyPressMsg) tea.Cmd {
	c.flash, c.lastKey = "", time.Now()
	action := c.opts.Keys.Action(key.String())
	switch action {
	case keys.Suspend:
		return tea.Suspend
	case keys.PageUp:
		c.screen.Scroll(c.screen.Height / 2)
	case keys.PageDown:
		c.screen.Scroll(-c.screen.Height / 2)
	case keys.ExpandTools:
		c.transcript.ToggleExpanded()
		c.flash = "Tool results are collapsed"
		if c.transcript.Expanded {
			c.flash = "Tool results are expanded"
		}
	case keys.ShowThinking:
		c.transcript.ToggleThinking()
		c.flash = "Thinking is hidden"
		if c.transcript.Thinking {
			c.flash = "Thinking is shown"
		}
	default:
		if d := c.dialog; d != nil && d.armed {
			c.dialogKey(d, key, action)
		} else if c.opts.Workspace != "" {
			return c.composerKey(key, action)
		} else if action == keys.Cancel || action == keys.Interrupt {
			c.cancelJob()
		}
	}
	return nil
}

func (c *Console) composerKey(key tea.KeyPressMsg, action keys.Action) tea.Cmd {
	if c.completionKey(action) {
		return c.complete()
	}
	switch action {
	case keys.Send, keys.Queue:
		if message := c.composer.Text(); strings.TrimSpace(message) != "" {
			c.composer.Set("")
			c.history.Add(message)
			c.submit(message)
		}
	case keys.Newline:
		c.composer.Replace("", "\n")
	case keys.Cancel:
		c.cancelJob()
	case keys.Interrupt:
		c.interrupt()
	case keys.Exit:
		if c.composer.Empty() {
			c.stop()
		} else {
			c.composer.Key(tea.KeyPressMsg{Code: tea.KeyDelete})
		}
	case keys.Previous:
		return c.move(-1)
	case keys.Next:
		return c.move(1)
	case keys.Editor:
		return c.edit()
	case keys.Model:
		c.submit(modelCommand)
	case keys.Reasoning:
		c.submit(reasoningCommand)
	case keys.Complete:
	default:
		c.composer.Key(key)
	}
	return c.complete()
}

// move goes to the row above or below and, past the edge, to another message.
func (c *Console) move(by int) tea.Cmd {
	if last := len(c.queue) - 1; by < 0 && last >= 0 && c.composer.Empty() {
		c.composer.Set(c.queue[last])
		c.queue = c.queue[:last]
	} else if !c.composer.Move(by) {
		c.history.Step(c.composer, by)
	}
	c.completion.dismissed, _ = c.composer.Word() // or its menu would take these keys
	return c.complete()
}

func (c *Console) paste(text string) tea.Cmd {
	c.flash, c.lastKey = "", time.Now()
	field := c.composer
	if d := c.dialog; d != nil && d.armed {
		field, d.pasted = d.field, true
		defer d.filter()
	}
	if err := field.Paste(text); err != nil {
		c.flash = err.Error()
	}
	return c.complete()
}

func (c *Console) submit(message string) {
	c.screen.Scroll(-1 << 30)
	if c.opts.Now == nil || !c.opts.Now(message) {
		c.queue = append(c.queue, message)
		offer(c.arrived)
	}
}

// cancelJob stops the job, if there is one. What was queued
// behind it is handed back, since it may no longer be wanted.
func (c *Console) cancelJob() {
	if c.job == nil {
		return
	}
	c.job.stopping = true
	c.job.cancel()
	c.giveBack("")
}

// interrupt does the first that applies: it stops the job, clears the composer, or exits.
func (c *Console) interrupt() {
	switch {
	case c.job != nil && !c.job.stopping:
		c.cancelJob()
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
