package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/view/trace"
)

func (a *app) statsCommand() *cobra.Command {
	var within time.Duration
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Add up tokens, cache hits and cost, by model and by day",
		RunE: func(cmd *cobra.Command, _ []string) error {
			var since time.Time
			if cmd.Flags().Changed("since") {
				since = time.Now().Add(-within)
			}
			store, err := trace.UserStore()
			if err != nil {
				return err
			}
			journals, err := a.Journals(cmd.Context())
			if err != nil {
				return err
			}
			stats, err := store.Stats(journals, since)
			switch {
			case err != nil:
				return err
			case a.json:
				return sayJSON(stats)
			}
			return printStats(stats)
		},
	}
	a.jsonFlag(cmd, "print them as JSON")
	cmd.Flags().Var((*age)(&within), "since", "only the calls made within this `age`, such as 30d or 12h")
	a.takesRuns(cmd, 0, 0)
	return cmd
}

func printStats(stats *trace.Stats) error {
	for _, problem := range stats.Unreadable {
		note("warning: %s", problem)
	}
	all := stats.Totals
	err := say(fmt.Sprintf("Runs: %d, of which %d incomplete; %d more unreadable.\nModel calls: %d, of which %d reported usage and %d have a price.",
		stats.Runs, stats.Incomplete, len(stats.Unreadable), all.Calls, all.Reported, all.Priced))
	if err != nil || all.Calls == 0 {
		return err
	}
	var rows [][]string
	add := func(name string, t trace.Totals) {
		hits := tokens(t, t.Usage.CacheRead)
		if t.Usage.Input > 0 {
			hits += fmt.Sprintf(" (%.0f%%)", 100*float64(t.Usage.CacheRead)/float64(t.Usage.Input))
		}
		rows = append(rows, []string{name, strconv.Itoa(t.Calls), strconv.Itoa(t.Failed), tokens(t, t.Usage.Input), hits, tokens(t, t.Usage.Output), cost(t)})
	}
	section := func(heading string, groups map[string]*trace.Totals) {
		head := []string{heading, "CALLS", "FAILED", "INPUT", "CACHE HITS", "OUTPUT", "COST"}
		rows = append(rows, make([]string, len(head)), head) // empty cells keep the sections' columns in line
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			add(name, *groups[name])
		}
	}
	section("MODEL", stats.ByModel)
	section("DAY", stats.ByDay)
	add("total", all)
	return sayTable(rows)
}

func tokens(t trace.Totals, n int) string { return sumOver(t.Reported, t.Calls, strconv.Itoa(n)) }

func cost(t trace.Totals) string { return sumOver(t.Priced, t.Calls, fmt.Sprintf("$%.4f", t.USD())) }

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
