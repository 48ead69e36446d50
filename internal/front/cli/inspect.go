package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/internal/view/compare"
	"github.com/astralis-go/astralis/internal/view/report"
	"github.com/astralis-go/astralis/journal"
)

func (a *app) journalCommand(cmd *cobra.Command) {
	var request int
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("request") {
			return a.printRequest(cmd.Context(), args[0], request)
		}
		place, err := a.Lookup(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return a.listEvents(place.Path)
	}
	a.jsonFlag(cmd, "print the events whole")
	cmd.Flags().IntVar(&request, "request", 0, "print all that was sent in the inference_request with this `seq`")
	a.takesRuns(cmd, 1, 1)
}

func (a *app) printRequest(ctx context.Context, ref string, seq int) error {
	run, _, err := a.Load(ctx, ref)
	if err != nil {
		return err
	}
	request, err := run.Request(seq)
	if err != nil {
		return err
	}
	return sayJSON(request)
}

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
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if out == "-" && open {
			return errors.New("--open needs a file, and --out - writes none")
		}
		run, _, err := a.Load(cmd.Context(), args[0])
		switch {
		case err != nil:
			return err
		case out == "-":
			return report.Write(os.Stdout, run)
		case out == "":
			out = "run-" + filepath.Base(run.ID) + ".html"
		}
		if err := saveReport(out, run); err != nil {
			return err
		}
		if open {
			openInBrowser(out)
		}
		return say(out)
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "the `file` to write, or - for stdout (default run-ID.html)")
	cmd.Flags().BoolVar(&open, "open", false, "open it in your browser")
	a.takesRuns(cmd, 1, 1)
}

func saveReport(path string, run *journal.Run) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		if _, err := journal.Peek(path); err == nil {
			return fmt.Errorf("%s is a journal, and the report would replace it: give --out another file", path)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600) // as private as the journal
	if err != nil {
		return err
	}
	return errors.Join(report.Write(f, run), f.Close())
}

// openInBrowser does not wait, since the opener may last as long as the browser.
func openInBrowser(path string) {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if err := exec.Command(opener, path).Start(); err != nil {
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
		result, err := a.compare(cmd.Context(), args...)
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
func (a *app) compare(ctx context.Context, refs ...string) (*compare.Result, error) {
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
