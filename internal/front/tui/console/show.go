package console

import (
	"github.com/charmbracelet/x/ansi"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

func (c *Console) renderDelta() {
	if c.deltaText.Len() > 0 {
		joined := c.delta
		joined.Text = c.deltaText.String()
		c.deltaText.Reset()
		c.transcript.Delta(joined)
	}
}

// maxDelta is the most text that waits for a frame, and so the most that a key waits for.
const maxDelta = 2 << 10

// Delta shows a part of a reply, or of a command's output.
func (c *Console) Delta(d astralis.Delta) {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := d.Text
	d.Text = ""
	if d != c.delta || c.deltaText.Len() > maxDelta {
		c.renderDelta()
	}
	c.delta = d
	c.deltaText.WriteString(text)
	if d.Kind == model.DeltaWithdrawn { // which has no text to wait with
		c.transcript.Delta(d)
	}
	c.redraw()
}

// Event shows an event of the agent.
func (c *Console) Event(e journal.Event) {
	c.change(func() {
		c.transcript.Event(&e)
		c.status.Usage.Add(&e)
	})
	if e.Type == journal.TypeToolResult {
		nudge(c.branchStale)
	}
}

// Follow returns the function that shows the events of a workflow, until the console stops being busy.
func (c *Console) Follow() func(journal.Event) {
	steps := new(activity.Tally)
	c.change(func() { c.steps = steps })
	return func(e journal.Event) {
		c.change(func() {
			if ended := steps.Add(&e); ended != "" {
				c.transcript.Note(ended)
			}
		})
	}
}

// SetClipboard asks the terminal to put text on the clipboard, and reports whether it could ask.
func (c *Console) SetClipboard(text string) bool {
	if !c.isPlain() {
		c.write(ansi.SetSystemClipboard(text))
	}
	return !c.isPlain()
}

// Show lets f print. F must not call the console.
func (c *Console) Show(f func(*transcript.Transcript)) { c.change(func() { f(c.transcript) }) }

// Note prints a remark.
func (c *Console) Note(text string) { c.change(func() { c.transcript.Note(text) }) }

// Done prints news of a success.
func (c *Console) Done(text string) { c.change(func() { c.transcript.Done(text) }) }

// Warn prints what is wrong, but does not stop the work.
func (c *Console) Warn(err error) { c.change(func() { c.transcript.Warning(err.Error()) }) }
