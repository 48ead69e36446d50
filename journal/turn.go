package journal

import "encoding/json"

// A Turn is one call of a workflow. A run has one, and another for each time that
// it was extended. A resume continues the last.
type Turn struct {
	Workflow string
	Input    json.RawMessage
	// Start is the event that holds the input. Outcome is run_end or run_error, or nil.
	Start, Outcome *Event
	// After is the id of the last top-level step of the turns before, if they have one.
	After string
}

// Holds reports whether a step comes after those of the turns before t.
func (t *Turn) Holds(stepID string) bool {
	earlier := Step{ID: t.After}
	return t.After == "" || CompareIDs(stepID, t.After) > 0 && !earlier.Holds(stepID)
}

// LastTurn returns the newest turn, or nil if the run is empty.
func (r *Run) LastTurn() *Turn {
	if len(r.Turns) == 0 {
		return nil
	}
	return &r.Turns[len(r.Turns)-1]
}

func (r *Run) beginTurn(start *Event, workflow string, input json.RawMessage) {
	turn := Turn{Workflow: workflow, Input: input, Start: start}
	if steps := r.Root.Children; len(steps) > 0 {
		turn.After = steps[len(steps)-1].ID
	}
	r.Turns = append(r.Turns, turn)
}
