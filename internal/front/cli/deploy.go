package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis/internal/deploy"
	"github.com/astralis-go/astralis/internal/text/clip"
)

// keepRepliesFlag adds --keep-replies, to a command that takes runs further.
func (a *app) keepRepliesFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.Engine.KeepReplies, "keep-replies", false, "let the recorded replies stand, although a prompt has been edited since")
}

// rehearse lists the waiting runs that would stop on the workflow at source. Its statuses are those of diff.
func (a *app) rehearse(ctx context.Context, source string) error {
	if err := a.refuse("does not go with --waiting", "from", "workflow", "detach", "park", "model", "input", "input-file"); err != nil {
		return notCompared(err)
	}
	if isWorkflow, _ := a.NamesWorkflow(source); !isWorkflow {
		return notCompared(fmt.Errorf("there is no workflow at %s: --waiting takes the .go file or the folder of the new code", source))
	}
	workflow, report, err := a.Rehearse(ctx, source)
	if err == nil && (a.json || len(report.Stops) > 0) {
		err = a.sayResult(report, listStops(report.Stops))
	}
	if err != nil {
		return notCompared(err)
	}
	if len(report.Partial) > 0 {
		note("note: these runs are inside a tool call or a Do, whose own steps were not tried: %s", clip.Line(strings.Join(report.Partial, ", "), 500))
	}
	note("Waiting runs of %q: %d, of which %d would stop.", workflow, report.Runs, len(report.Stops))
	if len(report.Stops) > 0 {
		return exitStatus(statusDifferent)
	}
	return nil
}

// listStops gives each run a line. One edit may stop thousands, so only the first that stops in each way has the difference too.
func listStops(stops []deploy.Stop) string {
	var list strings.Builder
	shown := map[string]bool{}
	for _, stop := range stops {
		why, difference, _ := strings.Cut(stop.Why, "\n")
		fmt.Fprintf(&list, "%s: %s\n", stop.RunID, why)
		if !shown[why] {
			for line := range strings.Lines(difference) {
				fmt.Fprintf(&list, "    %s\n", strings.TrimSuffix(line, "\n"))
			}
		}
		shown[why] = true
	}
	return list.String()
}
