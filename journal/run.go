package journal

import (
	"cmp"
	"encoding/json"
	"fmt"
)

// A Status says how a run or a step stands.
type Status string

// The statuses. A step is only ever running, done or failed: one that is
// running in a run that is not was cut short.
const (
	StatusRunning     Status = "running"
	StatusDone        Status = "done"
	StatusFailed      Status = "failed"
	StatusParked      Status = "parked"
	StatusInterrupted Status = "interrupted"
	// StatusQueued is a run that waits for a worker.
	StatusQueued Status = "queued"
	// StatusCrashed is a run with no outcome and no process.
	StatusCrashed Status = "crashed"
)

// closingStatus has the types of event with which a process leaves a run.
var closingStatus = map[Type]Status{
	TypeRunEnd:         StatusDone,
	TypeRunError:       StatusFailed,
	TypeRunParked:      StatusParked,
	TypeRunInterrupted: StatusInterrupted,
	TypeRunQueued:      StatusQueued,
}

// RunStatus returns how a run stands whose last event is of this type.
func (t Type) RunStatus() Status { return cmp.Or(closingStatus[t], StatusRunning) }

// A Run is a journal arranged as a tree of steps. The zero Run is empty, and
// ready for [Run.Add].
type Run struct {
	ID     string
	Start  RunStart
	Status Status
	// Launch is that of the process that had the run last.
	Launch Launch
	// Events[i] has seq i+1.
	Events []*Event
	// Root stands for the workflow itself. Its outcome is run_end or run_error.
	Root Step
	// Turns has at least the first, once the run has begun.
	Turns []Turn
	// Torn is an unfinished last line, which was skipped.
	Torn []byte
	// Blobs is the folder beside the journal, for a run from [Load] or [Open]. It may be nil.
	Blobs Blobs

	steps map[string]*Step
	tally *tally
}

// Step returns the step with the given id, or nil. The empty id is the root's.
func (r *Run) Step(id string) *Step {
	if id == "" {
		return &r.Root
	}
	return r.steps[id]
}

// Last returns the newest event, or nil if the run is empty.
func (r *Run) Last() *Event {
	if len(r.Events) == 0 {
		return nil
	}
	return r.Events[len(r.Events)-1]
}

// Waiting returns the questions that the run is parked at, or was when it was queued.
func (r *Run) Waiting() []Question {
	if len(r.Events) == 0 {
		return nil
	}
	if queued, err := Decode[RunQueued](r.Last()); err == nil {
		return queued.Waiting
	}
	parked, _ := Decode[RunParked](r.Last()) // otherwise nothing waits
	return parked.Waiting
}

// Sleeping returns the sleeps that the run is parked at, if it is.
func (r *Run) Sleeping() []Sleeper {
	if len(r.Events) == 0 {
		return nil
	}
	parked, _ := Decode[RunParked](r.Last()) // otherwise nothing sleeps
	return parked.Sleeping
}

// Add takes in the next event of the journal.
func (r *Run) Add(e *Event) (err error) {
	if (e.Type == TypeRunStart) != (len(r.Events) == 0) {
		return fmt.Errorf("event %d is %s: a journal has one run_start, as its first event", e.Seq, e.Type)
	}
	r.Events = append(r.Events, e)
	r.Status = e.Type.RunStatus()
	switch e.Type {
	case TypeRunStart:
		r.tally = new(tally)
		r.Start, err = Decode[RunStart](e)
		r.ID = e.RunID
		r.Launch = r.Start.Launch
		r.Root.Start = e
		r.steps = map[string]*Step{}
		r.beginTurn(e, r.Start.Workflow, r.Start.Input)
	case TypeRunEnd, TypeRunError:
		r.LastTurn().Outcome = e
	case TypeRunResumed:
		err = r.resume(e)
	case TypeStepStart:
		err = r.startStep(e)
	}
	if err != nil {
		return err
	}
	step := r.Step(e.StepID)
	if step == nil {
		return fmt.Errorf("event %d belongs to step %s, which has not started", e.Seq, e.StepID)
	}
	step.add(e)
	return nil
}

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
