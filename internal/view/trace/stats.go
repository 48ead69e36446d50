package trace

import (
	"errors"
	"io/fs"
	"math"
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
