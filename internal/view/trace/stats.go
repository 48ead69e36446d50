package trace

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// Totals add up model calls.
type Totals struct {
	journal.Spend
	// Failed counts those that gave no usable reply.
	Failed int
}

func (t *Totals) addOutcome(call *Call) {
	t.AddUsage(call.Usage)
	if call.Outcome == outcomeError {
		t.Failed++
	}
}

// MarshalJSON gives null, and not zero, for a sum that no call reported.
func (t Totals) MarshalJSON() ([]byte, error) {
	known := func(n int) *int {
		if t.Reported == 0 {
			return nil
		}
		return &n
	}
	cost := t.Usage.Cost
	if cost != nil {
		cost = new(math.Round(*cost*1e12) / 1e12) // drops what adding floats has left
	}
	return jsonx.Marshal(struct {
		Calls      int      `json:"calls"`
		Failed     int      `json:"failed"`
		Reported   int      `json:"callsWithUsage"`
		Priced     int      `json:"callsWithCost"`
		Input      *int     `json:"inputTokens"`
		CacheRead  *int     `json:"cacheReadTokens"`
		CacheWrite *int     `json:"cacheWriteTokens"`
		Output     *int     `json:"outputTokens"`
		Cost       *float64 `json:"costUsd"`
	}{t.Calls, t.Failed, t.Reported, t.Priced, known(t.Usage.Input), known(t.Usage.CacheRead), known(t.Usage.CacheWrite), known(t.Usage.Output), cost})
}

// Stats add up the model calls of many runs.
type Stats struct {
	// Runs counts those that were added up. Incomplete ones are among them, for what they hold.
	Runs       int `json:"runs"`
	Incomplete int `json:"incomplete"`
	// Unreadable says what is wrong with each run that is left out.
	Unreadable []string           `json:"unreadable"`
	Totals     Totals             `json:"totals"`
	ByModel    map[string]*Totals `json:"byModel"`
	// ByDay goes by the local date of each call.
	ByDay map[string]*Totals `json:"byDay"`
}

// Stats adds up the calls since a time: those of the given journals, and of any
// other run that the store has a trace of.
func (s Store) Stats(journals []string, since time.Time) (*Stats, error) {
	files, err := s.List()
	if err != nil {
		return nil, err
	}
	stats := &Stats{ByModel: map[string]*Totals{}, ByDay: map[string]*Totals{}}
	seen := map[string]bool{}
	add := func(summary *Summary, err error) {
		if err != nil {
			stats.Unreadable = append(stats.Unreadable, err.Error())
		} else if !summary.Updated.Before(since) {
			stats.add(summary, since)
		}
	}
	for _, path := range journals {
		switch run, err := journal.Peek(path); {
		case errors.Is(err, fs.ErrNotExist) || seen[run.ID]:
		case err != nil:
			add(nil, err)
		case !run.Updated.Before(since):
			seen[run.ID] = true
			add(s.Of(run))
		}
	}
	for _, file := range files {
		if !seen[file.RunID] {
			seen[file.RunID] = true
			add(Read(file.Path))
		}
	}
	return stats, nil
}

func (s *Stats) add(run *Summary, since time.Time) {
	s.Runs++
	if !run.Complete {
		s.Incomplete++
	}
	for _, call := range run.Calls {
		if call.Began.Before(since) {
			continue
		}
		day := call.Began.Local().Format(time.DateOnly)
		for _, totals := range []*Totals{&s.Totals, entry(s.ByModel, call.Model), entry(s.ByDay, day)} {
			totals.Calls++
			totals.addOutcome(call)
		}
	}
}

// Table returns rows of the totals by model and by day, each section under its headings.
func (s *Stats) Table() [][]string {
	var rows [][]string
	add := func(name string, t Totals) {
		hits := tokens(t, t.Usage.CacheRead)
		if t.Usage.Input > 0 {
			hits += fmt.Sprintf(" (%.0f%%)", 100*float64(t.Usage.CacheRead)/float64(t.Usage.Input))
		}
		rows = append(rows, []string{name, strconv.Itoa(t.Calls), strconv.Itoa(t.Failed), tokens(t, t.Usage.Input), hits, tokens(t, t.Usage.Output), cost(t)})
	}
	section := func(heading string, groups map[string]*Totals) {
		head := []string{heading, "CALLS", "FAILED", "INPUT", "CACHE HITS", "OUTPUT", "COST"}
		rows = append(rows, make([]string, len(head)), head) // empty cells keep the sections' columns in line
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			add(name, *groups[name])
		}
	}
	section("MODEL", s.ByModel)
	section("DAY", s.ByDay)
	add("total", s.Totals)
	return rows
}

// Table returns a row of headings, and then one for each run.
func Table(list []*Summary) [][]string {
	rows := [][]string{{"RUN", "STATUS", "STARTED", "CALLS", "TOKENS", "COST", "TRACE"}}
	for _, s := range list {
		state := "complete"
		if !s.Complete {
			state = "incomplete"
		}
		t := s.Totals
		began := s.Began.Local().Format("2006-01-02 15:04")
		rows = append(rows, []string{s.RunID, string(s.Status), began, strconv.Itoa(t.Calls), tokens(t, t.Usage.Total), cost(t), state})
	}
	return rows
}

func tokens(t Totals, n int) string { return sumOver(t.Reported, t.Calls, strconv.Itoa(n)) }

func cost(t Totals) string { return sumOver(t.Priced, t.Calls, fmt.Sprintf("$%.4f", t.USD())) }

// sumOver marks a sum that covers only some of the calls.
func sumOver(covered, calls int, sum string) string {
	switch covered {
	case calls:
		return sum
	case 0:
		return "unknown"
	}
	return "≥" + sum
}
