package journal

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// ForkTo starts another journal with a copy of all that comes before the step
// with the given id, in the order of ids. That step need not exist, so the id
// after the last copies them all. Resuming the copy goes live at that step.
func (r *Run) ForkTo(w *Writer, before string) error {
	if !r.mayForkAt(before) {
		return fmt.Errorf("run %s has no step %q: its journal lists the ids", r.ID, before)
	}
	standing := map[*Event]bool{}
	var stale []string
	for step := range r.Root.Descendants() {
		if step.Stale && r.precedes(step.Events[0], before, standing) {
			stale = append(stale, step.ID)
		}
		for _, action := range step.Actions {
			standing[action.Begin], standing[action.End] = true, true
		}
	}
	var kept []Event
	for _, e := range r.Events {
		if r.precedes(e, before, standing) {
			kept = append(kept, *e)
		}
	}
	start := r.Start
	start.Fork = &Fork{RunID: r.ID, Before: before, Events: len(kept)}
	start.Launch = r.Launch
	data, err := jsonx.Marshal(start)
	if err != nil {
		return err
	}
	kept[0].Data = data
	kept[0].Time = time.Time{} // the new run starts now
	if err := r.copyBlobs(w, kept); err != nil {
		return err
	}
	if err := w.Append(kept); err != nil {
		return err
	}
	if stale != nil {
		if _, err := w.Write("", RunResumed{Launch: r.Launch, Stale: stale}); err != nil {
			return err
		}
	}
	return w.Sync()
}

// mayForkAt reports whether id is that of a step, or could be: its parent exists.
func (r *Run) mayForkAt(id string) bool {
	dot := strings.LastIndexByte(id, '.')
	n, err := strconv.Atoi(id[dot+1:])
	return err == nil && n > 0 && dot != 0 && len(r.Events) > 0 && r.Step(id[:max(0, dot)]) != nil
}

// precedes reports whether a fork copies e. Standing holds the events of the actions that no resume has taken back.
func (r *Run) precedes(e *Event, before string, standing map[*Event]bool) bool {
	step := r.Step(e.StepID)
	switch {
	case CompareIDs(step.ID, before) >= 0:
		return false
	case e.Type == TypeRunResumed:
		// Only one that begins a turn is copied, for its input.
		i, found := slices.BinarySearchFunc(r.Turns, e.Seq, func(t Turn, seq int) int { return t.Start.Seq - seq })
		return found && r.Turns[i].Holds(before)
	case step.Holds(before):
		// A step above the fork stays open, and keeps only what it did before that step began.
		cut := r.Step(before)
		outcome := e.Type == TypeStepEnd || e.Type == TypeStepError || e.Type.RunStatus() != StatusRunning
		if outcome || cut != nil && e.Seq >= cut.Events[0].Seq {
			return false
		}
	}
	// The copy has no run_resumed that would take actions back, so it leaves those actions out.
	switch e.Type {
	case TypeInferenceResponse, TypeToolCall, TypeToolResult, TypeToolBlocked, TypeContextCut, TypeAgentNotice:
		return standing[e]
	case TypeApproval:
		return !step.Kind.Asks() || standing[e]
	}
	return true
}
