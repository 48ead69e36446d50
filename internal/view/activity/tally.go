package activity

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/journal"
)

// A Tally follows a workflow's events, to say in a line how far it has come. It
// holds only the steps that are running.
type Tally struct {
	Spend   journal.Spend
	running map[string]*running
}

type running struct {
	journal.StepStart
	began        time.Time
	done, failed int // workers, of a fan-out
	tool         string
}

// Add counts an event. If that ends a step at the top of the tree, it returns a line about it.
func (t *Tally) Add(e *journal.Event) (ended string) {
	t.Spend.Add(e)
	step := t.running[e.StepID]
	switch e.Type {
	case journal.TypeStepStart:
		if t.running == nil {
			t.running = map[string]*running{}
		}
		with(e, func(start journal.StepStart) {
			t.running[e.StepID] = &running{StepStart: start, began: e.Time, done: start.Finished}
		})
	case journal.TypeToolCall:
		if step != nil {
			with(e, func(call journal.ToolCall) { step.tool = call.Tool })
		}
	case journal.TypeToolResult:
		if step != nil {
			step.tool = ""
		}
	case journal.TypeStepEnd, journal.TypeStepError:
		delete(t.running, e.StepID)
		dot := strings.LastIndexByte(e.StepID, '.')
		if dot < 0 && step != nil {
			return sanitize.Line(fmt.Sprintf("%s%s  %s", stepLine(e), step.counts(), e.Time.Sub(step.began).Round(time.Millisecond)))
		}
		if parent := t.running[e.StepID[:max(0, dot)]]; parent != nil && e.Type == journal.TypeStepEnd {
			parent.done++
		} else if parent != nil {
			parent.failed++
		}
	}
	return ""
}

func (r *running) counts() string {
	switch {
	case r.Kind != journal.KindFanout:
		return ""
	case r.failed > 0:
		return fmt.Sprintf(" %d/%d, %d failed", r.done, r.Items, r.failed)
	}
	return fmt.Sprintf(" %d/%d", r.done, r.Items)
}

// Status returns the steps that are running, as far down as a fan-out, and the spend.
func (t *Tally) Status() string {
	var parts []string
	skip := "-"
	for _, id := range slices.SortedFunc(maps.Keys(t.running), journal.CompareIDs) {
		step := t.running[id]
		if strings.HasPrefix(id, skip) {
			continue
		}
		if step.Kind == journal.KindFanout {
			skip = id + "."
		}
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s %s%s %s", id, step.Name, step.counts(), step.tool)))
	}
	return sanitize.Line(strings.Join(append(parts[:min(3, len(parts))], t.Spend.String()), " · "))
}
