package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/activity"
	"github.com/astralis-go/astralis/journal"
)

func (a *app) journalCommand() *cobra.Command {
	var asJSON bool
	var request int
	cmd := &cobra.Command{
		Use:               "journal RUN",
		Short:             "Print a line for each event of a run",
		Args:              needs(1, 1),
		ValidArgsFunction: a.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("request") {
				return a.printRequest(args[0], request)
			}
			path, err := a.shelf().Find(args[0])
			if err != nil {
				return err
			}
			return listEvents(path, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the events whole")
	cmd.Flags().IntVar(&request, "request", 0, "print all that was sent in the inference_request with this `seq`")
	return cmd
}

func (a *app) printRequest(ref string, seq int) error {
	run, _, err := a.load(ref)
	if err != nil {
		return err
	}
	request, err := run.Request(seq)
	if err != nil {
		return err
	}
	return sayJSON(request)
}

func listEvents(path string, asJSON bool) error {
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
			defer noteTorn(path, events.Torn())
			return out.Flush()
		case err != nil:
			return errors.Join(out.Flush(), fmt.Errorf("%s: %w", path, err))
		case asJSON:
			_, err = out.Write(e.AppendLine(out.AvailableBuffer()))
		default:
			_, err = fmt.Fprintf(out, "%4d  %-7s %-20s %s\n", e.Seq, sanitize.Line(cmp.Or(e.StepID, "-")), sanitize.Line(string(e.Type)), activity.Summary(e))
		}
		if err != nil {
			return err
		}
	}
}

// printEvent is for a run that goes on whether or not anyone is reading.
func (a *app) printEvent(e journal.Event) {
	if a.unprinted == nil {
		_, a.unprinted = os.Stdout.Write(e.AppendLine(nil))
	}
}
