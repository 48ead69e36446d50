package transcript

import (
	"fmt"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/journal"
)

// StepRow describes a step of a run that is over.
func (t *Transcript) StepRow(step *journal.Step) string {
	mark, state := t.Warn.Render("!"), "unfinished"
	if step.Outcome != nil {
		mark, state = t.Good.Render("●"), roughly(step.Outcome.Time.Sub(step.Start.Time))
	}
	if step.Status() == journal.StatusFailed {
		mark, state = t.Bad.Render("✗"), "failed after "+state
	}
	indent := strings.Repeat(Margin, min(strings.Count(step.ID, "."), 6))
	head := indent + mark + " " + t.Muted.Render(theme.OneLine(step.ID)) + " " + t.Bold.Render(theme.OneLine(step.Name))
	return t.CutBefore(head, t.Muted.Render("  "+theme.OneLine(string(step.Kind))+", "+state))
}

// roughly returns a length of time, about as exactly as a person cares for.
func roughly(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < 10*time.Second:
		return d.Round(time.Second / 10).String()
	}
	return d.Round(time.Second).String()
}

// Count returns a number of things, such as "1 line" or "2 lines".
func Count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}
