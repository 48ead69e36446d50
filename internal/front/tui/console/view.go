package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/settings/keys"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/view/activity"
)

const (
	// spinAfter keeps work that takes no time from flickering.
	spinAfter = activity.SpinEvery

	maxLiveRows   = 14
	maxMenuRows   = 9
	maxQueuedRows = 3
)

// live returns the region that is redrawn, and the cursor's place in it.
func (c *Console) live() ([]string, *tea.Position) {
	input, cursor := c.input()
	between := slices.Concat(c.progress(), c.steerer.rows(c.page), c.queued(), []string{""})
	output := c.transcript.Live()
	if c.steps != nil {
		output = c.page.Paragraphs(c.page.Accent.Render("○ "), "", c.steps.Status())
	}
	if c.screen.Unsteady() {
		output = nil
	}
	room := min(maxLiveRows, c.screen.Room()-len(between)-len(input))
	above := append(theme.Tail(output, room), between...)
	if cursor != nil {
		cursor.Y += len(above)
	}
	return append(above, input...), cursor
}

func (c *Console) input() ([]string, *tea.Position) {
	if d := c.dialog; d != nil && d.armed {
		return c.dialogView(d)
	}
	if s := c.search; s != nil {
		return c.menuView("Search your messages", s.field, s.menu)
	}
	if c.opts.Workspace == "" {
		return nil, nil
	}
	bar, hint := c.page.Accent, "Ask anything. / for commands, @ for files"
	if c.isVisiblyBusy() {
		bar, hint = c.page.Muted, c.steerer.hint(c.opts.Keys)
	}
	rows, cursor := c.composer.View(c.screen.Height/3, bar, hint)
	if len(rows) == 1 {
		rows = append(rows, bar.Render("┃"))
	}
	if m := c.completion.menu; m != nil {
		return append(rows, m.View(c.page, c.menuRows(len(rows)))...), &cursor
	}
	return append(rows, c.footer()...), &cursor
}

func (c *Console) menuRows(taken int) int { return max(2, min(maxMenuRows, c.screen.Room()-taken-3)) }

func (c *Console) progress() []string {
	p := c.page
	if d := c.dialog; d != nil && !d.armed && c.isComposing() {
		return []string{"", p.Warn.Render("? A question is waiting, until you pause")}
	}
	if !c.isVisiblyBusy() || c.dialog != nil {
		return nil
	}
	elapsed := time.Since(c.busy.began)
	doing := p.Accent.Render(activity.Spinner(elapsed)) + " " + cmp.Or(c.transcript.Activity(), theme.OneLine(c.busy.label))
	detail := fmt.Sprintf("  %s · %s to stop", elapsed.Truncate(time.Second), cmp.Or(c.opts.Keys.Key(keys.Cancel), c.opts.Keys.Key(keys.Interrupt)))
	return []string{"", p.CutBefore(doing, p.Muted.Render(detail))}
}

func (c *Console) queued() (rows []string) {
	if c.busy == nil {
		return nil // they are about to be taken
	}
	for _, message := range c.queue[:min(len(c.queue), maxQueuedRows)] {
		rows = append(rows, c.page.Muted.Render(transcript.Margin+"queued: ")+theme.OneLine(clip.Line(message, 400)))
	}
	if more := len(c.queue) - len(rows); more > 0 {
		rows = append(rows, c.page.Muted.Render(fmt.Sprintf("%sand %d more", transcript.Margin, more)))
	}
	return rows
}
