package activity

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
)

// maxStatusSteps is how many running steps a status names.
const maxStatusSteps = 3

// A Tally follows a workflow's events, to say in a line how far it has come. The zero
// Tally is ready. It is safe for concurrent use.
type Tally struct {
	mu    sync.Mutex
	spend journal.Spend
	feed  feed.Feed
}

// Add counts an event. If that ends a step at the top of the tree, it returns a line about it.
func (t *Tally) Add(e *journal.Event) (ended string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spend.Add(e)
	end, ok := t.feed.Add(e).(feed.StepEnded)
	if !ok || feed.ParentID(e.StepID) != "" || end.Step.Began.IsZero() {
		return ""
	}
	took := e.Time.Sub(end.Step.Began).Round(time.Millisecond)
	return sanitize.Line(fmt.Sprintf("%s%s  %s", stepLine(end), workers(end.Step), took))
}

func stepLine(item feed.StepEnded) string {
	step := item.Decode()
	mark := "✓"
	switch {
	case item.Failed && errors.Is(step.Cause.Err(), context.Canceled):
		return fmt.Sprintf("- %s %s %s, called off", item.StepID, step.Kind, step.Name)
	case item.Failed:
		mark = "✗"
	}
	return fmt.Sprintf("%s %s %s %s", mark, item.StepID, step.Kind, step.Name)
}

// workers says how many of a fan-out's have ended. It is empty for any other step.
func workers(step *feed.Step) string {
	start := step.Start()
	if start.Kind != journal.KindFanout {
		return ""
	}
	text := fmt.Sprintf(" %d/%d", start.Finished+step.Succeeded, start.Items)
	if step.Failed > 0 {
		text += fmt.Sprintf(", %d failed", step.Failed)
	}
	return text
}

// Status returns the first steps that are running, as far down as a fan-out, and the spend.
func (t *Tally) Status() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var parts []string
	var fanout *feed.Step
	for _, step := range t.feed.Steps() {
		isWorker := fanout != nil && strings.HasPrefix(step.ID, fanout.ID+".")
		if isWorker || step.Began.IsZero() || len(parts) == maxStatusSteps {
			continue
		}
		if step.Start().Kind == journal.KindFanout {
			fanout = step
		}
		part := step.ID + " " + step.Start().Name + workers(step)
		if step.Tool != nil && !step.Tool.Interrupted {
			part += " " + step.Tool.Tool().Name
		}
		parts = append(parts, strings.TrimSpace(part))
	}
	return sanitize.Line(strings.Join(append(parts, t.spend.String()), " · "))
}
