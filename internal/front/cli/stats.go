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

func (a *app) statsCommand(cmd *cobra.Command) {
	var within time.Duration
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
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
	}
	a.jsonFlag(cmd, "print them as JSON")
	ageFlag(cmd, &within, "since", "only the calls made within this `age`, such as 30d or 12h")
	a.takesRuns(cmd, 0, 0)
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

func (a *app) traceCommand(cmd *cobra.Command) {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		store, err := trace.UserStore()
		if err != nil {
			return err
		}
		if len(args) == 0 {
			return a.listTraces(store)
		}
		summary, err := a.Trace(cmd.Context(), store, args[0])
		if err != nil {
			return err
		}
		return sayJSON(summary)
	}
	a.jsonFlag(cmd, "print the list as JSON")
	a.takesRuns(cmd, 0, 1)
}

func (a *app) listTraces(store trace.Store) error {
	files, err := store.List()
	if err != nil {
		return err
	}
	var list []*trace.Summary
	for _, file := range files {
		s, err := trace.Read(file.Path)
		if err != nil {
			note("warning: %v", err)
			continue
		}
		s.Calls = nil
		list = append(list, s)
	}
	slices.SortStableFunc(list, func(a, b *trace.Summary) int { return b.Began.Compare(a.Began) })
	rows := [][]string{{"RUN", "STATUS", "STARTED", "CALLS", "TOKENS", "COST", "TRACE"}}
	for _, s := range list {
		state := "complete"
		if !s.Complete {
			state = "incomplete"
		}
		t := s.Totals
		rows = append(rows, []string{s.RunID, string(s.Status), minute(s.Began), strconv.Itoa(t.Calls), tokens(t, t.Usage.Total), cost(t), state})
	}
	switch {
	case a.json:
		return sayJSON(list)
	case len(list) == 0:
		note("There are no traces. After `astralis settings set observability on`, each run leaves one.")
		return nil
	}
	note("The files are in %s.", store)
	return sayTable(rows)
}
