package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/sys/browser"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/internal/view/compare"
	"github.com/astralis-go/astralis/internal/view/report"
	"github.com/astralis-go/astralis/internal/view/trace"
	"github.com/astralis-go/astralis/journal"
)

func (a *app) journalCommand(cmd *cobra.Command) {
	var request int
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("request") {
			run, _, err := a.Load(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return sayJSONUnless(run.Request(request))
		}
		place, err := a.Locate(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return a.listEvents(place.Path)
	}
	a.jsonFlag(cmd, "print the events whole")
	cmd.Flags().IntVar(&request, "request", 0, "print all that was sent in the inference_request with this `seq`")
	a.takesRuns(cmd, 1, 1)
}

// listEvents prints a journal as it reads it, so that one which is damaged shows what comes before the fault.
func (a *app) listEvents(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	events, out := journal.NewReader(f), bufio.NewWriterSize(os.Stdout, 64<<10)
	for count := 0; ; count++ {
		e, err := events.Next()
		switch {
		case errors.Is(err, io.EOF) && count == 0:
			return fmt.Errorf("%s is not a journal: it holds no event", path)
		case errors.Is(err, io.EOF):
			defer a.NoteTorn(path, events.Torn())
			return out.Flush()
		case err != nil:
			return errors.Join(out.Flush(), fmt.Errorf("%s: %w", path, err))
		case a.json:
			_, err = out.Write(e.AppendLine(out.AvailableBuffer()))
		default:
			_, err = fmt.Fprintf(out, "%4d  %-7s %-20s %s\n", e.Seq, sanitize.Line(cmp.Or(e.StepID, "-")), sanitize.Line(string(e.Type)), activity.Summary(e))
		}
		if err != nil {
			return err
		}
	}
}

func (a *app) reportCommand(cmd *cobra.Command) {
	var out string
	var open bool
	var at int
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if out == "-" && open {
			return errors.New("--open needs a file, and --out - writes none")
		}
		run, _, err := a.Load(cmd.Context(), args[0])
		switch {
		case err != nil:
			return err
		case at < 0 || at > len(run.Events):
			return fmt.Errorf("--at %d: run %s has the events 1 to %d", at, run.ID, len(run.Events))
		case out == "-":
			return report.Write(os.Stdout, run, at)
		case out == "":
			out = "run-" + filepath.Base(run.ID) + ".html"
		}
		if err := report.Save(out, run, at); err != nil {
			return err
		}
		if open {
			openInBrowser(out)
		}
		return say(out)
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "the `file` to write, or - for stdout (default run-ID.html)")
	cmd.Flags().BoolVar(&open, "open", false, "open it in your browser")
	cmd.Flags().IntVar(&at, "at", 0, "have the page open at the event with this `seq`")
	a.takesRuns(cmd, 1, 1)
}

func openInBrowser(path string) {
	if err := browser.Open(path); err != nil {
		note("warning: the report is written, but you will have to open it yourself: %v", err)
	}
}

// As with diff(1), 1 is a difference and 2 is trouble.
const (
	statusDifferent   = 1
	statusNotCompared = 2
)

func (a *app) diffCommand(cmd *cobra.Command) {
	cmd.Long = "Show where two runs first differ. The exit status is 0 if they are identical, 1 if they differ, and 2 if they could not be compared."
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		result, err := a.compare(cmd.Context(), args)
		if err == nil {
			err = a.sayResult(result, result.String())
		}
		if err == nil && !result.Identical {
			return exitStatus(statusDifferent)
		}
		return notCompared(err)
	}
	a.jsonFlag(cmd, "print the whole comparison as JSON")
	a.takesRuns(cmd, 2, 2)
	cmd.Args = func(cmd *cobra.Command, args []string) error { return notCompared(needs(2, 2)(cmd, args)) }
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return notCompared(cmd.Root().FlagErrorFunc()(cmd, err)) })
}

// notCompared reports an error, if there is one, with the status for trouble.
func notCompared(err error) error {
	if err == nil {
		return nil
	}
	printError(err)
	return exitStatus(statusNotCompared)
}

// compare reads two runs at once, and compares them.
func (a *app) compare(ctx context.Context, refs []string) (*compare.Result, error) {
	var runs [2]*journal.Run
	var errs [2]error
	var loading sync.WaitGroup
	for i, ref := range refs {
		loading.Go(func() { runs[i], _, errs[i] = a.Load(ctx, ref) })
	}
	loading.Wait()
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return compare.Runs(runs[0], runs[1])
}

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
		if err != nil || a.json {
			return sayJSONUnless(stats, err)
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
	return sayTable(stats.Table())
}

func (a *app) traceCommand(cmd *cobra.Command) {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		store, err := trace.UserStore()
		if err != nil {
			return err
		}
		if len(args) > 0 {
			return sayJSONUnless(store.Find(cmd.Context(), args[0], a.Summary))
		}
		list, err := store.Summaries(func(err error) { note("warning: %v", err) })
		if err != nil || a.json {
			return sayJSONUnless(list, err)
		}
		if len(list) == 0 {
			note("There are no traces. After `astralis settings set observability on`, each run leaves one.")
			return nil
		}
		note("The files are in %s.", store)
		return sayTable(trace.Table(list))
	}
	a.jsonFlag(cmd, "print the list as JSON")
	a.takesRuns(cmd, 0, 1)
}
