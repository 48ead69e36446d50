package eval

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/journal"
)

// A Report is how an evaluation stands.
type Report struct {
	// Dir holds the journals.
	Dir    string  `json:"dir"`
	Models []Score `json:"models"`
	// Judge is the model that graded outputs, if the cases need one.
	Judge  string  `json:"judge,omitempty"`
	Trials []Trial `json:"runs"`
}

// A Score is how one model did. A figure is nil if there is nothing to base it on.
type Score struct {
	Model  string `json:"model"`
	Passed int    `json:"passed"`
	Failed int    `json:"failed"`
	// Unjudged counts the runs with no verdict, which only Costs include.
	Unjudged int      `json:"unjudged"`
	PassRate *float64 `json:"passRate"`
	// Agreement is the share of repeated cases whose repeats all gave one answer.
	Agreement     *float64 `json:"agreement"`
	MedianSeconds *float64 `json:"medianSeconds"`
	P95Seconds    *float64 `json:"p95Seconds"`
	Costs
}

func (e *evaluation) report() *Report {
	r := &Report{Dir: e.dir}
	if e.judgeFacts != "" {
		r.Judge = e.Judge
	}
	for _, model := range e.Models {
		r.Models = append(r.Models, e.scoreOf(model))
	}
	for _, t := range e.trials {
		shown := t.Trial
		if !t.begun {
			shown.Journal = ""
		}
		r.Trials = append(r.Trials, shown)
	}
	return r
}

func (e *evaluation) scoreOf(model string) Score {
	s := Score{Model: model}
	var seconds []float64
	answers := map[*Case][]string{}
	for _, t := range e.trials {
		if t.Model != model {
			continue
		}
		s.add(t.Costs)
		switch t.Status {
		case Passed:
			s.Passed++
		case Failed:
			s.Failed++
		default:
			s.Unjudged++
			continue
		}
		seconds = append(seconds, t.Seconds)
		answers[t.input] = append(answers[t.input], t.answer)
	}
	var repeated, agreed int
	for _, given := range answers {
		if len(given) > 1 {
			repeated++
			if len(slices.Compact(given)) == 1 {
				agreed++
			}
		}
	}
	slices.Sort(seconds)
	s.PassRate = share(s.Passed, s.Passed+s.Failed)
	s.Agreement = share(agreed, repeated)
	s.MedianSeconds = percentile(seconds, 50)
	s.P95Seconds = percentile(seconds, 95)
	return s
}

// Below returns the scores of the models that passed less than a share of their runs.
func (r *Report) Below(minPass float64) []Score {
	return slices.DeleteFunc(slices.Clone(r.Models), func(s Score) bool { return s.PassRate != nil && *s.PassRate >= minPass-1e-9 })
}

func share(part, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}

// percentile goes by the nearest rank.
func percentile(sorted []float64, p int) *float64 {
	if len(sorted) == 0 {
		return nil
	}
	return &sorted[(len(sorted)*p+99)/100-1]
}

// String lists each run that failed or met an error, and then a table of the models.
func (r *Report) String() string {
	var text strings.Builder
	repeats := slices.ContainsFunc(r.Trials, func(t Trial) bool { return t.Repeat > 1 })
	for _, t := range r.Trials {
		if t.Status != Failed && t.Status != Errored {
			continue
		}
		title := fmt.Sprintf("%s: %s, on %s", t.Status, clip.Line(t.Case, 80), t.Model)
		if repeats {
			title += fmt.Sprint(", repeat ", t.Repeat)
		}
		fmt.Fprintf(&text, "%s\n  %s\n", sanitize.Line(title), sanitize.Line(clip.Line(t.Reason, 300)))
		for _, path := range []string{t.Journal, t.JudgeJournal} {
			if path != "" {
				fmt.Fprintf(&text, "  %s\n", sanitize.Line(path))
			}
		}
	}
	if text.Len() > 0 {
		text.WriteString("\n")
	}

	rows := []string{"MODEL\tPASSED\tRATE\tAGREEMENT\tMEDIAN\tP95\tCALLS\tTOKENS\tCOST"}
	var all Costs
	for _, s := range r.Models {
		all.add(s.Costs)
		passed := fmt.Sprintf("%d/%d", s.Passed, s.Passed+s.Failed)
		if s.Unjudged > 0 {
			passed += fmt.Sprintf(" (%d left)", s.Unjudged)
		}
		cells := []string{sanitize.Line(s.Model), passed, Percent(s.PassRate), Percent(s.Agreement), duration(s.MedianSeconds), duration(s.P95Seconds), spendCells(s.Spend)}
		rows = append(rows, strings.Join(cells, "\t"))
	}
	const noScore = "\t\t\t\t\t\t"
	if all.OtherSpend.Calls > 0 {
		rows = append(rows, "(steps with their own model)"+noScore+spendCells(all.OtherSpend))
	}
	if all.JudgeSpend.Calls > 0 {
		rows = append(rows, "(judge: "+sanitize.Line(r.Judge)+")"+noScore+spendCells(all.JudgeSpend))
	}
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, strings.Join(rows, "\n")) // a builder takes anything
	_ = table.Flush()
	return text.String()
}

// spendCells returns the calls, the tokens and the cost, with tabs between them.
func spendCells(s journal.Spend) string {
	tokens := known(fmt.Sprint(s.Usage.Total), s.Reported, s.Calls)
	cost := known(fmt.Sprintf("$%.4f", s.USD()), s.Priced, s.Calls)
	return fmt.Sprintf("%d\t%s\t%s", s.Calls, tokens, cost)
}

// Percent rounds down, so that only a perfect score shows as 100%.
func Percent(share *float64) string {
	if share == nil {
		return "-"
	}
	return fmt.Sprintf("%g%%", math.Floor(*share*1000+1e-9)/10)
}

func duration(seconds *float64) string {
	if seconds == nil {
		return "-"
	}
	return time.Duration(*seconds * float64(time.Second)).Round(time.Millisecond).String()
}

// known marks a total that covers only some of the calls.
func known(total string, covered, calls int) string {
	switch covered {
	case calls:
		return total
	case 0:
		return "-"
	}
	return total + "+"
}
