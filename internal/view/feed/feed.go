// Package feed turns the events of a run, and its live deltas, into typed items.
// Every view of a run reads it. It keeps the state of each open step by the step's
// id, so an item names the call that it belongs to, however many are open at once.
//
// To add a view, make a package beside this one, with a type that holds a [Feed]
// and switches on the items that it shows (item.go lists them all):
//
//	func (v *View) Event(e journal.Event) {
//		switch item := v.feed.Add(&e).(type) {
//		case feed.ToolStarted:
//			fmt.Println(item.StepID, item.Call.Tool().Subject)
//		}
//	}
//
// For a live run, give that method to astralis.Options.Observe, and pass the deltas
// of Options.OnDelta to [Feed.Delta]. For a stored run, call it with each event of
// the journal. The Log of package activity is a small view to start from.
//
// An event's data is decoded only when a view asks for it, so a view pays for what it
// shows. An item's text is as it was recorded: make it safe with package sanitize.
package feed

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A Feed follows one run. The zero Feed is ready. It is not safe for concurrent use.
type Feed struct {
	// steps has only those that have not ended, so a long run takes no more memory.
	steps map[string]*Step
	err   error
}

// A Step is what a feed knows of a step. That of the run itself has an empty ID.
type Step struct {
	ID string
	// Began is when the attempt started. It is zero if the feed began after that.
	Began time.Time
	// Tool is the tool call that the step has open, or nil.
	Tool *ToolCall
	// Succeeded and Failed count the children that have ended in this attempt.
	Succeeded, Failed int

	start     journal.StepStart
	undecoded *journal.Event // the step_start, until a view asks for it
	latest    time.Time      // of its last item
	modelCall *Call
	streamed  Streamed
}

// Start returns the step's kind, name and attempt, or zeros if the feed began after it.
func (s *Step) Start() journal.StepStart {
	if s.undecoded != nil {
		s.start, _ = journal.Decode[journal.StepStart](s.undecoded) // a damaged one has no name
		s.undecoded = nil
	}
	return s.start
}

// beginAttempt forgets the attempt before, except for a tool call that this one may give its result.
func (s *Step) beginAttempt(start *journal.Event) {
	open := s.Tool
	*s = Step{ID: s.ID, Began: start.Time, undecoded: start}
	if open != nil && s.Start().Attempt > 1 {
		open.Interrupted = true
		s.Tool = open
	}
}

// endModelCall gives the open model call its outcome, and returns what was streamed of it.
func (s *Step) endModelCall(end *journal.Event) Streamed {
	if s.modelCall != nil {
		s.modelCall.End = end
	}
	streamed := s.streamed
	s.modelCall, s.streamed = nil, Streamed{}
	return streamed
}

// ParentID returns the id of the step that holds the given one. That of the run is empty.
func ParentID(stepID string) string { return stepID[:max(0, strings.LastIndexByte(stepID, '.'))] }

// Steps returns the steps that have not ended, in the order of the tree.
func (f *Feed) Steps() []*Step {
	return slices.SortedFunc(maps.Values(f.steps), func(a, b *Step) int { return journal.CompareIDs(a.ID, b.ID) })
}

// ToolCalls returns those that are open, in the order of their steps.
func (f *Feed) ToolCalls() (calls []*ToolCall) {
	for _, step := range f.Steps() {
		if step.Tool != nil {
			calls = append(calls, step.Tool)
		}
	}
	return calls
}

// Err returns the first event whose data a view asked for and that could not be
// decoded. The view got zeros for it.
func (f *Feed) Err() error { return f.err }

func (f *Feed) decode(e *journal.Event, into any) {
	if err := jsonx.Unmarshal(e.Data, into); err != nil && f.err == nil {
		f.err = fmt.Errorf("event %d (%s) is damaged: %w", e.Seq, e.Type, err)
	}
}

// step returns the open step with the given id, or a new one.
func (f *Feed) step(id string) *Step {
	if f.steps == nil {
		f.steps = map[string]*Step{}
	}
	if step := f.steps[id]; step != nil {
		return step
	}
	return &Step{ID: id}
}

// Add takes the next event, and returns its item. The event must not change afterwards.
func (f *Feed) Add(e *journal.Event) Item {
	step := f.step(e.StepID)
	waited := max(0, e.Time.Sub(cmp.Or(step.latest, e.Time)))
	item := read(Source{Event: e, Step: step, Waited: waited, feed: f})
	switch item := item.(type) {
	case Other:
	case StepEnded:
		delete(f.steps, step.ID)
		parent := f.step(ParentID(step.ID))
		if item.Failed {
			parent.Failed++
		} else {
			parent.Succeeded++
		}
	default:
		step.latest = e.Time
		f.steps[step.ID] = step
	}
	return item
}

// Conversation is [Feed.Add] for a view of what a user and an agent said and did. A
// step that summarizes the context is no part of that, so its events are [Summarizing],
// except for a model call that fails.
func (f *Feed) Conversation(e *journal.Event) Item {
	step := f.steps[e.StepID] // before Add, which forgets a step that ends
	item := f.Add(e)
	step = cmp.Or(f.steps[e.StepID], step)
	if step != nil && step.Start().Kind == journal.KindSummary && e.Type != journal.TypeInferenceError {
		return Summarizing{}
	}
	return item
}

// Delta takes a live delta. It returns [Text], [Withdrawn] or [ToolOutput]. It returns nil for
// a recorded reply, which its event shows, and for output of a step that has no tool call open.
func (f *Feed) Delta(d model.Delta) Item {
	if d.Recorded {
		return nil
	}
	step := f.step(d.StepID)
	f.steps[step.ID] = step
	switch d.Kind {
	case model.DeltaStdout, model.DeltaStderr:
		if step.Tool == nil {
			return nil
		}
		step.Tool.write(d.Text)
		return ToolOutput{Call: step.Tool, Text: d.Text}
	case model.DeltaWithdrawn:
		return step.streamed.withdraw(d)
	case model.DeltaText, model.DeltaAnswer:
		step.streamed.Text = true
	case model.DeltaThinking:
		step.streamed.Thinking = true
	}
	return Text(d)
}

// A Clock measures how long a run has been running. It stands still while no process
// has the run, and between turns. The zero Clock is ready.
type Clock struct {
	Elapsed time.Duration
	latest  time.Time
}

// Add moves the clock on to the run's next event.
func (c *Clock) Add(e *journal.Event) {
	if !c.latest.IsZero() && e.Type != journal.TypeRunResumed {
		c.Elapsed += max(0, e.Time.Sub(c.latest))
	}
	c.latest = e.Time
}
