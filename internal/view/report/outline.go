package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
)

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
	// At is the event that the page opens at, if any.
	At int `json:"at,omitzero"`
	// Steps are in the order of the tree, the run itself first.
	Steps []step `json:"steps"`
	// Spans holds five numbers for each bar of the timeline: its first event,
	// its start and end, its activity, and 1 if it went wrong.
	Spans []int64 `json:"spans"`

	// clock gives, for each seq, the microseconds for which the run had been running.
	clock []int64
	feed  feed.Feed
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

// newOutline fails if an event that it needs is damaged.
func newOutline(run *journal.Run) (*outline, error) {
	o := &outline{
		ID: run.ID, Workflow: run.Start.Workflow, Title: run.Start.Title, Status: run.Status, Began: run.Events[0].Time,
		Fork: run.Start.Fork, Torn: run.Torn != nil, Events: len(run.Events), PerBlock: eventsPerBlock,
		clock: make([]int64, len(run.Events)+1),
	}
	var running feed.Clock
	for i, e := range run.Events {
		running.Add(e)
		o.clock[i+1] = running.Elapsed.Microseconds()
	}
	steps := slices.AppendSeq([]*journal.Step{&run.Root}, run.Root.Descendants())
	o.Steps = make([]step, len(steps))
	for i, s := range steps {
		o.fill(&o.Steps[i], s)
	}
	root := &o.Steps[0]
	root.Kind = "run"
	root.Name = run.Start.Workflow
	root.End = o.clock[o.Events]
	slices.SortFunc(o.Models, func(a, b *modelSpend) int {
		return cmp.Or(b.Usage.Total-a.Usage.Total, cmp.Compare(a.Model, b.Model))
	})
	return o, o.feed.Err()
}

// fill writes the row of a step, and adds its bars to the timeline.
func (o *outline) fill(row *step, s *journal.Step) {
	first := s.Events[0]
	*row = step{
		ID: s.ID, Kind: s.Kind, Name: s.Name, Status: s.Status(), Stale: s.Stale,
		Start: o.clock[first.Seq], End: o.clock[o.Events], Seqs: make([]int, len(s.Events)),
	}
	if s.Outcome != nil {
		row.Outcome = s.Outcome.Seq
		row.End = o.clock[s.Outcome.Seq]
	}
	var calls []*feed.Call
	for i, e := range s.Events {
		row.Seqs[i] = e.Seq
		switch item := o.feed.Add(e).(type) {
		case feed.Requested:
			calls = append(calls, item.Call)
		case feed.ToolStarted:
			calls = append(calls, &item.Call.Call)
		case feed.ToolRefused:
			calls = append(calls, &item.Call.Call)
		}
	}
	for _, call := range calls {
		o.addCall(row, call)
	}
	if len(calls) == 0 {
		if len(s.Children) > 0 || s.Parent == nil {
			return
		}
		o.addSpan(first, cmp.Or(s.Outcome, s.Events[len(s.Events)-1]), plainStep)
	}
	if row.Status == journal.StatusFailed { // it shows at the last thing that it did
		o.markLastSpanWrong()
	}
}

func (o *outline) addSpan(begin, end *journal.Event, what activity) {
	o.Spans = append(o.Spans, int64(begin.Seq), o.clock[begin.Seq], o.clock[end.Seq], int64(what), 0)
}

func (o *outline) markLastSpanWrong() { o.Spans[len(o.Spans)-1] = 1 }

// addCall adds the bar of a call. One that did not end in its own attempt has no length.
func (o *outline) addCall(row *step, call *feed.Call) {
	if call.Interrupted {
		call.End = nil
	}
	last := cmp.Or(call.End, call.Begin)
	if call.Begin.Type == journal.TypeInferenceRequest {
		o.addSpan(call.Begin, last, modelCall)
		o.addSpend(row, call, last)
	} else {
		o.addSpan(call.Begin, last, toolCall)
	}
	if call.Failed() {
		row.Trouble++
		o.markLastSpanWrong()
	}
}

// addSpend counts a model call for its step, and for the run unless a fork copied it.
func (o *outline) addSpend(row *step, call *feed.Call, last *journal.Event) {
	facts := o.feed.Facts(last)
	if facts.Usage != nil {
		row.Tokens += facts.Usage.Total
	}
	if o.Fork != nil && call.Begin.Seq <= o.Fork.Events {
		return
	}
	i := slices.IndexFunc(o.Models, func(m *modelSpend) bool { return m.Model == facts.Model })
	if i < 0 {
		i = len(o.Models)
		o.Models = append(o.Models, &modelSpend{Model: facts.Model})
	}
	m := o.Models[i]
	cached := facts.CachedFrom != ""
	for _, spend := range []*journal.Spend{&m.Spend, &o.Spend} {
		if cached {
			spend.Cached++
			continue
		}
		spend.Calls++
		spend.AddUsage(facts.Usage)
	}
	m.Time += o.clock[last.Seq] - o.clock[call.Begin.Seq]
	if call.Failed() {
		m.Failed++
	}
}
