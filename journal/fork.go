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
	kept := r.eventsBefore(before)
	newSeqs := make(map[int]int, len(kept))
	for i, e := range kept {
		newSeqs[e.Seq] = i + 1
	}
	fork := &Fork{RunID: r.ID, Before: before, Events: len(kept)}
	for _, e := range kept {
		if err := r.copyEvent(w, *e, newSeqs, fork); err != nil {
			return fmt.Errorf("copying event %d: %w", e.Seq, err)
		}
	}
	var stale []string
	for step := range r.Root.Descendants() {
		if step.Stale && newSeqs[step.Events[0].Seq] > 0 {
			stale = append(stale, step.ID)
		}
	}
	if stale != nil {
		if _, err := w.Write("", RunResumed{Launch: r.Launch, Stale: stale}); err != nil {
			return err
		}
	}
	return w.Sync()
}

// copyEvent writes one event of a fork. Its run_start says where the fork comes from.
func (r *Run) copyEvent(w *Writer, e Event, newSeqs map[int]int, fork *Fork) (err error) {
	if e.Type == TypeRunStart {
		start := r.Start
		start.Fork, start.Launch = fork, r.Launch
		e.Time = time.Time{} // the new run starts now
		e.Data, err = jsonx.Marshal(start)
	} else {
		err = e.renumber(newSeqs)
	}
	if err != nil {
		return err
	}
	e.Seq = 0 // it is not to be renumbered again
	return w.Append([]Event{e})
}

// mayForkAt reports whether id is that of a step, or could be: its parent exists.
func (r *Run) mayForkAt(id string) bool {
	dot := strings.LastIndexByte(id, '.')
	n, err := strconv.Atoi(id[dot+1:])
	return err == nil && n > 0 && dot != 0 && r.Step(id[:max(0, dot)]) != nil
}

// eventsBefore returns those that a fork at the given step copies.
func (r *Run) eventsBefore(before string) []*Event {
	standing := map[*Event]bool{}
	for step := range r.Root.Descendants() {
		for _, action := range step.Actions {
			standing[action.Begin], standing[action.End] = true, true
		}
	}
	return slices.DeleteFunc(slices.Clone(r.Events), func(e *Event) bool { return !r.precedes(e, before, standing) })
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
		return step.Kind != KindApprove || standing[e]
	}
	return true
}
