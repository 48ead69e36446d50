package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/view/trace"
)

func (a *app) traceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace [RUN]",
		Short: "List traces, or print a run's times and usage as JSON with no content",
		RunE: func(cmd *cobra.Command, args []string) error {
			store, err := trace.UserStore()
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return a.listTraces(store)
			}
			summary, err := a.findTrace(cmd.Context(), store, args[0])
			if err != nil {
				return err
			}
			return sayJSON(summary)
		},
	}
	a.jsonFlag(cmd, "print the list as JSON")
	a.takesRuns(cmd, 0, 1)
	return cmd
}

// findTrace sums up a trace's file, a run, or a run of which only the trace is left.
func (a *app) findTrace(ctx context.Context, store trace.Store, ref string) (*trace.Summary, error) {
	if info, err := os.Stat(ref); err == nil && info.Mode().IsRegular() {
		if summary, err := trace.Read(ref); !errors.Is(err, trace.ErrNotTrace) {
			return summary, err
		}
	}
	run, noJournal := a.Summary(ctx, ref)
	if noJournal == nil {
		return store.Of(run)
	}
	files, err := store.List()
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(f trace.File) bool { return ref == "" || !strings.HasPrefix(f.RunID, ref) })
	switch len(files) {
	case 0:
		return nil, noJournal
	case 1:
		return trace.Read(files[0].Path)
	}
	return nil, fmt.Errorf("%d traces start with %q: give more of the id", len(files), ref)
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
