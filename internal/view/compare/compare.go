// Package compare finds where two runs part ways. It looks at what stands in
// each, so a run that was resumed equals one that never stopped, and it ignores
// what no two runs share: timing, usage, the order in which parallel steps
// finished, and the ids that providers give to tool calls.
package compare

import (
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/internal/text/textdiff"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
)

// A Kind is a class of difference.
type Kind string

// The kinds of difference.
const (
	// Step is a position at which the runs started different steps, or only one did.
	Step Kind = "different_step"
	// Request is a change in what a model was sent.
	Request Kind = "different_request"
	// Response is a different reply to the same request.
	Response Kind = "different_response"
	// Outcome is a change in a tool call, an approval, or how a step ended.
	Outcome Kind = "different_outcome"
)

// A Difference is one place where the runs disagree.
type Difference struct {
	Kind Kind `json:"kind"`
	// StepID is empty for the run itself.
	StepID  string `json:"stepId"`
	Message string `json:"message"`
	// SeqA and SeqB are the events that disagree. A run that has none has zero.
	SeqA int `json:"seqA,omitempty"`
	SeqB int `json:"seqB,omitempty"`
}

// A Divergence is a difference, and the text that changed.
type Divergence struct {
	Difference
	// Diff holds the hunks of a unified diff from run A to run B.
	Diff string `json:"diff,omitempty"`
}

// A Result is a comparison of two runs.
type Result struct {
	RunA      string `json:"runA"`
	RunB      string `json:"runB"`
	Identical bool   `json:"identical"`
	// SamePath says that both runs took the same steps.
	SamePath bool `json:"samePath"`
	// Steps counts those that both took.
	Steps int         `json:"steps"`
	First *Divergence `json:"firstDivergence"`
	// Differences are in the order of the step tree, causes before their effects.
	Differences []Difference `json:"differences"`
}

type comparison struct {
	Result
	a, b *prompts
	feed feed.Feed
	err  error
}

// fail keeps the first error, and ignores nil.
func (c *comparison) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// Runs compares two runs. It fails if an event that it needs is damaged.
func Runs(a, b *journal.Run) (*Result, error) {
	for _, run := range []*journal.Run{a, b} {
		if err := checkHashVersion(run); err != nil {
			return nil, err
		}
	}
	c := comparison{Result: Result{RunA: a.ID, RunB: b.ID, SamePath: true}}
	c.a = &prompts{a, map[int]prompt{}, c.fail}
	c.b = &prompts{b, map[int]prompt{}, c.fail}
	c.step(&a.Root, &b.Root)
	c.Identical = c.First == nil
	c.fail(c.feed.Err())
	return &c.Result, c.err
}

func checkHashVersion(run *journal.Run) error {
	i := slices.IndexFunc(run.Events, func(e *journal.Event) bool { return e.Type == journal.TypeInferenceRequest })
	if i < 0 {
		return nil
	}
	request, err := journal.Decode[journal.InferenceRequest](run.Events[i])
	if err == nil && request.HashVersion != journal.HashVersion {
		err = fmt.Errorf("run %s has hashVersion %d, and this astralis compares version %d: run it again for a journal that can be compared", run.ID, request.HashVersion, journal.HashVersion)
	}
	return err
}

// A finding is a difference within a step. Its diff is worked out only if it comes first.
type finding struct {
	kind Kind
	what string
	a, b *journal.Event
	diff func() string
}

func (c *comparison) add(stepID string, f *finding) {
	d := Difference{Kind: f.kind, StepID: stepID, Message: "Step " + stepID + f.what + ".", SeqA: seq(f.a), SeqB: seq(f.b)}
	if stepID == "" {
		d.Message = "The run" + f.what + "."
	}
	if c.First == nil {
		c.First = &Divergence{Difference: d}
		if f.diff != nil {
			c.First.Diff = f.diff()
		}
	}
	c.SamePath = c.SamePath && f.kind != Step
	c.Differences = append(c.Differences, d)
}

func seq(e *journal.Event) int {
	if e == nil {
		return 0
	}
	return e.Seq
}

// step compares a step that both runs took. Of its actions only the first that
// differs is listed, since the rest follow from it.
func (c *comparison) step(a, b *journal.Step) {
	before := len(c.Differences)
	own := c.actions(a, b)
	left, right := without(a.Children, isStale), without(b.Children, isStale)
	for len(left)+len(right) > 0 {
		x, y := takeFirst(&left, &right)
		// The step's own difference goes before the children that started after it.
		if own != nil && (x != nil && seq(own.a) < x.Start.Seq || y != nil && seq(own.b) < y.Start.Seq) {
			c.add(a.ID, own)
			own = nil
		}
		c.child(x, y)
	}
	if own != nil {
		c.add(a.ID, own)
	}
	if f := c.outcome(a, b, len(c.Differences) > before); f != nil {
		c.add(a.ID, f)
	}
}

// isStale reports whether a resumed run never came back to a step.
func isStale(s *journal.Step) bool { return s.Stale }

// takeFirst removes the step with the lowest id from each list that has it.
func takeFirst(left, right *[]*journal.Step) (a, b *journal.Step) {
	order := len(*right) - len(*left) // if one is empty, the other goes first
	if len(*left) > 0 && len(*right) > 0 {
		order = journal.CompareIDs((*left)[0].ID, (*right)[0].ID)
	}
	if order <= 0 {
		a, *left = (*left)[0], (*left)[1:]
	}
	if order >= 0 {
		b, *right = (*right)[0], (*right)[1:]
	}
	return a, b
}

func (c *comparison) child(a, b *journal.Step) {
	switch {
	case b == nil:
		c.add(a.ID, &finding{kind: Step, what: ": only run A has " + label(a), a: a.Start})
	case a == nil:
		c.add(b.ID, &finding{kind: Step, what: ": only run B has " + label(b), b: b.Start})
	case a.Kind != b.Kind || a.Name != b.Name:
		c.add(a.ID, &finding{kind: Step, what: ": " + label(a) + " in run A, " + label(b) + " in run B", a: a.Start, b: b.Start})
	default:
		c.Steps++
		c.step(a, b)
	}
}

func label(s *journal.Step) string { return fmt.Sprintf("%s %q", s.Kind, s.Name) }

// outcome compares how two steps ended. A result or an error that differs is
// listed only if nothing within the step explains it.
func (c *comparison) outcome(a, b *journal.Step, explained bool) *finding {
	what := ": different results"
	switch status := a.Status(); {
	case a.Parent == nil && (explained || status == journal.StatusDone && b.Status() == status):
		return nil
	case status != b.Status():
		what = fmt.Sprintf(" %s in run A and %s in run B", ended(a), ended(b))
	case explained || a.Outcome == nil || sameData(a.Outcome, b.Outcome):
		return nil
	case a.Kind == journal.KindTool && status == journal.StatusDone:
		return nil // its result is that of its call, with counters such as a duration
	case c.ending(a) == c.ending(b):
		return nil
	case status == journal.StatusFailed:
		what = ": different errors"
	}
	return &finding{Outcome, what, a.Outcome, b.Outcome, func() string { return textdiff.Text(c.ending(a), c.ending(b)) }}
}

func ended(s *journal.Step) string {
	switch s.Status() {
	case journal.StatusDone:
		return "succeeded"
	case journal.StatusFailed:
		return "failed"
	}
	return "did not finish"
}

// ending lays out the result or the error of a step.
func (c *comparison) ending(s *journal.Step) string {
	switch {
	case s.Status() == journal.StatusFailed:
		failure, err := s.Failure()
		c.fail(err)
		return "error: " + failure.Error
	case s.Status() == journal.StatusDone && s.Parent != nil:
		end, err := journal.Decode[journal.StepEnd](s.Outcome)
		c.fail(err)
		return layOutJSON(end.Output)
	}
	return "(" + ended(s) + ")"
}
