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
	var kept []*Event
	renumbered := map[int]int{}
	standing := map[*Event]bool{}
	for step := range r.Root.Descendants() {
		for _, action := range step.Actions {
			standing[action.Begin], standing[action.End] = true, true
		}
	}
	for _, e := range r.Events {
		if r.precedes(e, before, standing) {
			kept = append(kept, e)
			renumbered[e.Seq] = len(kept)
		}
	}
	for _, e := range kept {
		copied := *e
		payload, err := r.forked(e, renumbered, Fork{RunID: r.ID, Before: before, Events: len(kept)})
		if err == nil && payload != nil {
			copied.Data, err = jsonx.Marshal(payload)
		}
		if e.Type == TypeRunStart {
			copied.Time = time.Time{} // the new run starts now
		}
		if err == nil {
			_, err = w.append(copied)
		}
		if err != nil {
			return fmt.Errorf("copying event %d: %w", e.Seq, err)
		}
	}
	var stale []string
	for step := range r.Root.Descendants() {
		if step.Stale && renumbered[step.Events[0].Seq] > 0 {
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

func (r *Run) mayForkAt(id string) bool {
	dot := strings.LastIndexByte(id, '.')
	n, err := strconv.Atoi(id[dot+1:])
	return err == nil && n > 0 && dot != 0 && r.Step(id[:max(0, dot)]) != nil
}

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
		// Of a step that stays open, only what it did before that child began.
		cut := r.Step(before)
		outcome := e.Type == TypeStepEnd || e.Type == TypeStepError || e.Type.RunStatus() != StatusRunning
		if outcome || cut != nil && e.Seq >= cut.Events[0].Seq {
			return false
		}
	}
	// The copy has no run_resumed to take back what was done over, so it leaves that out.
	switch e.Type {
	case TypeInferenceResponse, TypeToolCall, TypeToolResult, TypeToolBlocked, TypeContextCut, TypeAgentNotice:
		return standing[e]
	case TypeApproval:
		return step.Kind != KindApprove || standing[e]
	}
	return true
}

// forked returns the payload of an event that changes when copied, or nil.
func (r *Run) forked(e *Event, renumbered map[int]int, fork Fork) (Payload, error) {
	switch e.Type {
	case TypeRunStart:
		start := r.Start
		start.Fork, start.Launch = &fork, r.Launch
		return start, nil
	case TypeInferenceRequest:
		request, err := Decode[InferenceRequest](e)
		request.Context.Like = renumbered[request.Context.Like]
		for i, entry := range request.Context.Messages {
			request.Context.Messages[i].Seq = renumbered[entry.Seq]
		}
		return request, err
	case TypeStepStart:
		start, err := Decode[StepStart](e)
		start.RedoSeq = 0 // what it took back is not copied
		return start, err
	case TypeStepError:
		failure, err := Decode[StepError](e)
		failure.CauseSeq = renumbered[failure.CauseSeq]
		return failure, err
	case TypeContextCut:
		cut, err := Decode[ContextCut](e)
		cut.After = renumbered[cut.After]
		for i, item := range cut.Items {
			cut.Items[i].Seq = renumbered[item.Seq]
		}
		return cut, err
	}
	return nil, nil
}

func (e *Event) renumber(seqs map[int]int) error {
	payload, err := new(Run).forked(e, seqs, Fork{})
	if err == nil && payload != nil {
		e.Data, err = jsonx.Marshal(payload)
	}
	return err
}
