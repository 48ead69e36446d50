package console

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/astralis-go/astralis/internal/settings/keys"
)

// direction is -1 for the keys that go up, and 1 for those that go down.
var direction = map[keys.Action]int{keys.Previous: -1, keys.Next: 1, keys.PageUp: -1, keys.PageDown: 1}

func (c *Console) key(key tea.KeyPressMsg) tea.Cmd {
	c.touched()
	action := c.opts.Keys.Action(key.String())
	if action != keys.Interrupt {
		c.mayExit = false
	}
	switch action {
	case keys.Suspend:
		return tea.Suspend
	case keys.PageUp, keys.PageDown:
		c.screen.Scroll(-direction[action] * c.screen.Height / 2)
	case keys.ExpandTools:
		c.flash = c.transcript.ToggleExpanded()
	case keys.ShowThinking:
		c.flash = c.transcript.ToggleThinking()
	default:
		if d := c.dialog; d != nil && d.armed {
			c.dialogKey(d, key, action)
		} else if c.search != nil {
			c.searchKey(c.search, key, action)
		} else if c.opts.Workspace != "" {
			return c.composerKey(key, action)
		} else if action == keys.Cancel || action == keys.Interrupt {
			c.stopBusy()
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
			if action == keys.Queue {
				c.enqueue(message)
			} else {
				c.submit(message)
			}
		}
	case keys.Newline:
		c.composer.Replace("", "\n")
	case keys.Cancel:
		c.stopBusy()
	case keys.Interrupt:
		c.interrupt()
	case keys.Exit:
		if c.composer.Empty() {
			c.stop()
		} else {
			c.composer.Key(tea.KeyPressMsg{Code: tea.KeyDelete})
		}
	case keys.Previous, keys.Next:
		c.move(direction[action])
	case keys.Search:
		return c.openSearch()
	case keys.Editor:
		return c.edit()
	case keys.PasteImage:
		return c.pasteImage()
	case keys.Model:
		c.submit("/model")
	case keys.Reasoning:
		c.submit("/reasoning next")
	case keys.Complete:
	default:
		c.composer.Key(key)
	}
	return c.complete()
}

// clearDraft empties the composer, and keeps what it held in the history.
func (c *Console) clearDraft() {
	if !c.composer.Empty() {
		c.history.Add(c.composer.Text())
		c.composer.Set("")
	}
}

// isComposing reports whether the user is in the middle of a message, or of a search for one.
func (c *Console) isComposing() bool { return !c.composer.Empty() || c.search != nil }

// move goes to the row above or below and, past the edge, to another message.
func (c *Console) move(by int) {
	takesBack := by < 0 && c.composer.Empty()
	last := len(c.queue) - 1
	if takesBack && len(c.steerer.steering.Waiting()) > 0 {
		c.composer.Set(strings.Join(c.steerer.steering.TakeBack(), "\n\n"))
	} else if takesBack && last >= 0 {
		c.composer.Set(c.queue[last])
		c.queue = c.queue[:last]
	} else if !c.composer.Move(by) {
		c.history.Step(c.composer, by)
	}
	c.completion.dismissed, _ = c.composer.Word() // or its menu would take these keys
}

func (c *Console) paste(text string) tea.Cmd {
	c.touched()
	field := c.composer
	if d := c.dialog; d != nil && d.armed {
		field, d.pasted = d.field, true
		defer d.filter()
	} else if s := c.search; s != nil {
		field = s.field
		defer s.filter()
	}
	if err := field.Paste(c.withDropped(field, text)); err != nil {
		c.flash = err.Error()
	}
	return c.complete()
}
