package report

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A clock gives, for each seq, the microseconds for which the run had been
// going. It stands still while no process has the run, and between a chat's turns.
type clock []int64

func newClock(run *journal.Run) clock {
	c := make(clock, len(run.Events)+1)
	for i, e := range run.Events[1:] {
		c[i+2] = c[i+1]
		if e.Type != journal.TypeRunResumed {
			c[i+2] += max(0, e.Time.Sub(run.Events[i].Time).Microseconds())
		}
	}
	return c
}

// An outline is what the page must know before it reads any event.
type outline struct {
	ID       string         `json:"id"`
	Workflow string         `json:"workflow"`
	Title    string         `json:"title"`
	Status   journal.Status `json:"status"`
	Began    time.Time      `json:"began"`
	Fork     *journal.Fork  `json:"fork"`
	Torn     bool           `json:"torn"`
	Events   int            `json:"events"`
	PerBlock int            `json:"perBlock"`
	Spend    journal.Spend  `json:"spend"`
	Models   []*modelSpend  `json:"models"`
	// Steps are in the order of the tree, the run itself first.
	Steps []step `json:"steps"`
	// Spans holds five numbers for each bar of the timeline: its first event,
	// its start and end, its activity, and 1 if it went wrong.
	Spans []int64 `json:"spans"`

	clock   clock
	byModel map[string]*modelSpend
}

type modelSpend struct {
	Model string `json:"model"`
	journal.Spend
	Failed int `json:"failed"`
	// Time is in microseconds, summed over the calls.
	Time int64 `json:"time"`
}

type step struct {
	ID      string         `json:"id"`
	Kind    journal.Kind   `json:"kind"`
	Name    string         `json:"name"`
	Status  journal.Status `json:"status"`
	Stale   bool           `json:"stale,omitzero"`
	Start   int64          `json:"start"`
	End     int64          `json:"end"`
	Outcome int            `json:"outcome,omitzero"`
	// Tokens and Trouble are the step's own. Trouble counts refusals and failed calls.
	Tokens  int   `json:"tokens,omitzero"`
	Trouble int   `json:"trouble,omitzero"`
	Seqs    []int `json:"seqs"`
}

// An activity is what a bar of the timeline stands for.
type activity int64

const (
	modelCall activity = iota
	toolCall
	plainStep
)

func newOutline(run *journal.Run, c clock) (*outline, error) {
	o := &outline{
		ID: run.ID, Workflow: run.Start.Workflow, Title: run.Start.Title, Status: run.Status, Began: run.Events[0].Time,
		Fork: run.Start.Fork, Torn: run.Torn != nil, Events: len(run.Events), PerBlock: eventsPerBlock,
		clock: c, byModel: map[string]*modelSpend{},
	}
	steps := slices.AppendSeq([]*journal.Step{&run.Root}, run.Root.Descendants())
	o.Steps = make([]step, len(steps))
	for i, s := range steps {
		if err := o.fill(&o.Steps[i], s); err != nil {
			return nil, err
		}
	}
	o.Steps[0].Kind, o.Steps[0].Name, o.Steps[0].End = "run", run.Start.Workflow, c[len(run.Events)]
	o.Models = slices.SortedFunc(maps.Values(o.byModel), func(a, b *modelSpend) int {
		return cmp.Or(b.Usage.Total-a.Usage.Total, cmp.Compare(a.Model, b.Model))
	})
	return o, nil
}

func (o *outline) fill(row *step, s *journal.Step) error {
	first, last := s.Events[0], cmp.Or(s.Outcome, s.Events[len(s.Events)-1])
	*row = step{ID: s.ID, Kind: s.Kind, Name: s.Name, Status: s.Status(), Stale: s.Stale, Start: o.clock[first.Seq], End: o.clock[last.Seq], Seqs: make([]int, len(s.Events))}
	if s.Outcome == nil {
		row.End = o.clock[o.Events]
	} else {
		row.Outcome = s.Outcome.Seq
	}
	spans := len(o.Spans)
	for i, e := range s.Events {
		row.Seqs[i] = e.Seq
		switch e.Type {
		case journal.TypeInferenceRequest:
			if err := o.modelCall(row, e, answer(s.Events[i+1:], e.Type, journal.TypeInferenceResponse, journal.TypeInferenceError)); err != nil {
				return err
			}
		case journal.TypeToolCall:
			result := answer(s.Events[i+1:], e.Type, journal.TypeToolResult)
			o.span(row, e, result, toolCall, result != nil && isError(result))
		case journal.TypeToolBlocked:
			o.span(row, e, e, toolCall, true)
		}
	}
	if len(o.Spans) == spans && len(s.Children) == 0 && s.Parent != nil {
		o.span(row, first, last, plainStep, false)
	}
	// A step that failed shows on the timeline at the last thing that it did.
	if len(o.Spans) > spans && row.Status == journal.StatusFailed {
		o.Spans[len(o.Spans)-1] = 1
	}
	return nil
}

// answer returns the event that ends a call, or nil if another call or attempt comes first.
func answer(later []*journal.Event, call journal.Type, ends ...journal.Type) *journal.Event {
	for _, e := range later {
		if slices.Contains(ends, e.Type) {
			return e
		}
		if e.Type == call || e.Type == journal.TypeStepStart {
			break
		}
	}
	return nil
}

func isError(result *journal.Event) bool {
	if !bytes.Contains(result.Data, []byte(`"isError"`)) {
		return false
	}
	decoded, err := journal.Decode[journal.ToolResult](result)
	return err != nil || decoded.IsError
}

func (o *outline) span(row *step, begin, end *journal.Event, what activity, wrong bool) {
	var flag int64
	if wrong {
		flag = 1
		row.Trouble++
	}
	o.Spans = append(o.Spans, int64(begin.Seq), o.clock[begin.Seq], o.clock[cmp.Or(end, begin).Seq], int64(what), flag)
}

func (o *outline) modelCall(row *step, request, end *journal.Event) error {
	var call struct {
		Model string       `json:"model"`
		Usage *model.Usage `json:"usage"`
	}
	last := cmp.Or(end, request)
	if err := jsonx.Unmarshal(last.Data, &call); err != nil {
		return fmt.Errorf("event %d (%s) is damaged: %w", last.Seq, last.Type, err)
	}
	failed := last.Type == journal.TypeInferenceError
	o.span(row, request, end, modelCall, failed)
	if call.Usage != nil {
		row.Tokens += call.Usage.Total
	}
	if o.Fork != nil && request.Seq <= o.Fork.Events { // the other run paid for it
		return nil
	}
	m := o.byModel[call.Model]
	if m == nil {
		m = &modelSpend{Model: call.Model}
		o.byModel[call.Model] = m
	}
	for _, spend := range []*journal.Spend{&m.Spend, &o.Spend} {
		spend.Calls++
		spend.AddUsage(call.Usage)
	}
	m.Time += o.clock[last.Seq] - o.clock[request.Seq]
	if failed {
		m.Failed++
	}
	return nil
}
