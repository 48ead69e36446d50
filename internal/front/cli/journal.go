package cli

import (
	"bufio"
	"cmp"
	"context"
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
	var request int
	cmd := &cobra.Command{
		Use:   "journal RUN",
		Short: "Print a line for each event of a run",
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("request") {
				return a.printRequest(cmd.Context(), args[0], request)
			}
			place, err := a.Lookup(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return a.listEvents(place.Path)
		},
	}
	a.jsonFlag(cmd, "print the events whole")
	cmd.Flags().IntVar(&request, "request", 0, "print all that was sent in the inference_request with this `seq`")
	a.takesRuns(cmd, 1, 1)
	return cmd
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
