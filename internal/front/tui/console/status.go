package console

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/settings/keys"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

const (
	maxWidgetRows = 8
	maxJobRows    = 3
	maxBranch     = 30
	// minLeft is what the first figure leaves of a narrow line, for the mode and the model.
	minLeft = 22
)

// Status is what is shown beneath the composer.
type Status struct {
	Permissions      mode.Permissions
	Model, Reasoning string
	Usage            Usage
	// Jobs are the commands that run in the background.
	Jobs []tool.Job
	// Planning says that plan mode is on.
	Planning bool
	// Todos is the agent's list.
	Todos tool.TodoList
	// Items and Widgets come from mods.
	Items, Widgets []string
}

// Usage is what a conversation has spent, and how full its context is.
type Usage struct {
	journal.Spend
	Context journal.ContextSize

	feed feed.Feed
}

// Add counts an event.
func (u *Usage) Add(e *journal.Event) {
	before := u.Usage.Total
	u.Spend.Add(e)
	item := u.feed.Conversation(e)
	if strings.Count(e.StepID, ".") > 1 { // a sub-agent has a context of its own
		return
	}
	switch item := item.(type) {
	case feed.ContextCut:
		u.Context = *cmp.Or(item.Decode().Size, &u.Context)
	case feed.Requested:
		u.Context = *cmp.Or(u.feed.Facts(e).Size, &u.Context)
	case feed.Replied:
		u.Context.Tokens = cmp.Or(u.Usage.Total-before, u.Context.Tokens)
	}
}

// Percent returns how much of the context is used, rounded up.
func (u Usage) Percent() int {
	return int(math.Ceil(100 * float64(u.Context.Tokens) / float64(max(1, u.Context.TokenLimit))))
}

// ModeStyle returns the style for the name of a mode.
func ModeStyle(t theme.Theme, p mode.Permissions) theme.Style {
	if p.Unbound {
		return t.Bad + t.Bold
	}
	return t.Accent
}

func (c *Console) footer() []string {
	p, s := c.page, c.status
	rows := []string{c.statusLine()}
	if c.flash != "" {
		rows = p.Paragraphs(transcript.Margin, p.Warn, c.flash)
	}
	rows = append(rows, transcript.TodoStatus(p, s.Todos)...)
	rows = append(rows, c.jobRows()...)
	if len(s.Items) > 0 {
		rows = append(rows, transcript.Margin+p.Muted.Render(theme.OneLine(strings.Join(s.Items, " · "))))
	}
	for _, line := range s.Widgets[:min(len(s.Widgets), maxWidgetRows)] {
		rows = append(rows, transcript.Margin+theme.Clean(line)[0])
	}
	return rows
}

// jobRows show what is running. A URL stays in view, however long the command.
func (c *Console) jobRows() (rows []string) {
	p, jobs := c.page, c.status.Jobs
	for _, job := range jobs[:min(len(jobs), maxJobRows)] {
		row := transcript.Margin + p.Good.Render("▸") + p.Muted.Render(fmt.Sprintf(" job %d · %s", job.ID, theme.OneLine(clip.Line(job.Command, 200))))
		url := ""
		if len(job.URLs) > 0 {
			url = "  " + p.Accent.Render(job.URLs[0])
		}
		rows = append(rows, p.CutBefore(row, url))
	}
	if more := len(jobs) - len(rows); more > 0 {
		rows = append(rows, transcript.Margin+p.Muted.Render(fmt.Sprintf("and %d more; /jobs lists them", more)))
	}
	return rows
}

func (c *Console) statusLine() string {
	p, s := c.page, c.status
	left := transcript.Margin
	if s.Planning {
		left += p.Accent.Render("plan") + p.Muted.Render(", then ")
	}
	left += ModeStyle(p.Theme, s.Permissions).Render(s.Permissions.Name())
	for _, part := range []string{s.Model, s.Reasoning} {
		if part != "" {
			left += p.Muted.Render(" · " + theme.OneLine(part))
		}
	}
	if c.branch != "" {
		left += p.Muted.Render(" · on " + ansi.Truncate(theme.OneLine(c.branch), maxBranch, "…"))
	}
	right := ""
	for i, part := range s.Usage.figures(p) {
		room := p.Width - minLeft
		if i > 0 {
			part = p.Muted.Render(" · ") + part
			room = p.Width - ansi.StringWidth(left) - 3
		}
		if ansi.StringWidth(right+part) <= room {
			right += part
		}
	}
	if key := c.opts.Keys.Key(keys.Newline); right == "" && key != "" {
		right = p.Muted.Render(key + " new line · /hotkeys")
		if ansi.StringWidth(left+right)+3 > p.Width {
			return left
		}
	}
	return p.CutBefore(theme.Pad(left, p.Width-ansi.StringWidth(right)-3), "  "+right)
}

// figures returns what is known of the context, the tokens and the cost, the most useful first.
func (u Usage) figures(p *theme.Page) (parts []string) {
	if u.Context.TokenLimit > 0 {
		style := p.Muted
		if u.Percent() >= 80 {
			style = p.Warn
		}
		parts = append(parts, style.Render(fmt.Sprintf("%d%% context", u.Percent())))
	}
	if u.Reported > 0 {
		parts = append(parts, p.Muted.Render(Short(u.Usage.Total)+" tokens"))
	}
	if usd := u.USD(); usd >= 0.01 {
		parts = append(parts, p.Muted.Render(fmt.Sprintf("$%.2f", usd)))
	} else if usd > 0 {
		parts = append(parts, p.Muted.Render(fmt.Sprintf("$%.4f", usd)))
	}
	return parts
}

// title heads the fixed viewport.
func (c *Console) title() string {
	return (c.page.Accent + c.page.Bold).Render("✦ astralis") + "  " + c.page.Muted.Render(theme.OneLine(c.opts.Workspace))
}

// Short returns a number in a few characters, such as 12.3k.
func Short(n int) string {
	switch {
	case n >= 999_950:
		return strings.Replace(fmt.Sprintf("%.1fM", float64(n)/1e6), ".0", "", 1)
	case n >= 1000:
		return strings.Replace(fmt.Sprintf("%.1fk", float64(n)/1e3), ".0", "", 1)
	}
	return fmt.Sprint(n)
}
